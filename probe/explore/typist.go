package explore

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/keyboard"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// keysPattern is that of a probe in which the explorer types.
const keysPattern = "keys"

// A typist explores a program that wants a terminal: a full-screen one, or one that prompts.
type typist struct {
	*explorer
	going   []*session // that can be continued; the first are openings
	opened  int
	known   []string       // keys
	used    map[string]int // how many kept sessions end with each key
	screens map[string]bool
	signals map[sandbox.Signal]bool
}

// play runs sessions, several at once.
func (t *typist) play(ctx context.Context, sessions []*session) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(runtime.GOMAXPROCS(0))
	for _, s := range sessions {
		g.Go(func() (err error) {
			s.run, err = t.Runner.Run(ctx, s.probe(t.Name, append(s.typed(), probe.Key{})), HangLimit)
			return err
		})
	}
	return g.Wait()
}

// open finds the calls that wait for keys, and for each the way to leave it.
func (t *typist) open(ctx context.Context) error {
	const mostCommands, mostOpenings = 12, 4
	var tries []*session
	for _, c := range t.model.Commands[:min(len(t.model.Commands), mostCommands)] {
		for _, more := range []string{typedFile, ""} {
			tries = append(tries, &session{args: strings.Fields(c.Name + " " + more), size: terminalSizes[0]})
		}
	}
	if err := t.play(ctx, tries); err != nil {
		return err
	}
	for _, s := range tries {
		if !s.waits() || len(t.going) == mostOpenings {
			continue
		}
		exits := keyboard.Exits
		if s.run.Modes[0] != probe.Raw {
			exits = []string{keyboard.EndOfInput, "quit\r", "q\r", keyboard.Interrupt}
		}
		for _, exit := range exits {
			try := &session{args: s.args, size: s.size, exit: []string{exit, exit}}
			if err := t.play(ctx, []*session{try}); err != nil {
				return err
			} else if try.ended() {
				// Later it may first have to refuse to save, or to leave a prompt.
				try.exit = []string{exit, "n", keyboard.Enter, exit, exit, "n", keyboard.Interrupt, exit, "n", "y"}
				t.going = append(t.going, try)
				break
			}
		}
	}
	t.opened, t.typedIn = len(t.going), map[string]bool{}
	for _, s := range t.going {
		t.typedIn[strings.TrimSpace(strings.TrimSuffix(strings.Join(s.args, " "), typedFile))] = true
	}
	return nil
}

var screenWord = regexp.MustCompile(`[\pL\d.][\w.-]*`)

// next returns a session that goes one key further than an earlier one.
func (t *typist) next() *session {
	r := t.model.Rand
	one := func(of []string) string { return of[r.IntN(len(of))] }
	from := t.going[r.IntN(len(t.going))]
	if r.IntN(3) == 0 {
		from = t.going[r.IntN(t.opened)]
	}
	s := &session{args: from.args, size: from.size, exit: from.exit}
	if r.IntN(5) == 0 {
		s.size = terminalSizes[r.IntN(len(terminalSizes))]
	}
	if flags := t.model.Commands[0].Flags; len(flags) > 0 && r.IntN(6) == 0 {
		if f := flags[r.IntN(len(flags))]; f.Arity == 0 {
			s.args = append([]string{f.Name()}, s.args...)
		}
	}
	words := append(screenWord.FindAllString(keyboard.Plain(from.screen()), -1), "apple", "12", "y", "n", "help", "")
	key, shown := one(words[max(0, len(words)-6-r.IntN(len(words))):])+keyboard.Enter, keyboard.Named(from.screen())
	switch n := r.IntN(10); {
	case from.run.Modes[len(from.keys)] != probe.Raw || n < 2:
	case n < 5 && len(shown) > 0:
		key = one(shown)
	case n < 8 && len(t.known) > 0:
		key = one(t.known)
	default:
		key = one(keyboard.Common)
	}
	s.keys = append(slices.Clip(from.keys), key)
	return s
}

// isNew notes what a session has shown, and reports whether that is worth a probe. An editor shows
// a new screen for any letter, so without new code a key counts only a few times.
func (t *typist) isNew(s *session) bool {
	const mostUses, mostKeys = 3, 5
	if !s.ended() || len(s.run.Modes) < max(len(s.keys), 1) {
		return false
	}
	key, code := "", len(t.signals)
	if n := len(s.keys); n > 0 {
		key = s.keys[n-1]
	}
	for _, signal := range s.run.Signals {
		t.signals[signal-sandbox.Signal(signal.Level())] = true
	}
	if len(t.signals) == code && (t.screens[s.screen()] || t.used[key] >= mostUses) {
		return false
	}
	t.screens[s.screen()] = true
	t.used[key]++
	t.learn(s.screen())
	if s.waits() && len(s.keys) > 0 && len(s.keys) < mostKeys {
		t.going = append(t.going, s)
	}
	return true
}

func (t *typist) learn(text string) {
	for _, key := range keyboard.Named(text) {
		if !slices.Contains(t.known, key) {
			t.known = append(t.known, key)
		}
	}
}

// typeKeys finds out whether the program wants a terminal. If so it spends a large part of the
// budget there, and the other stages share the rest.
func (x *explorer) typeKeys(ctx context.Context) error {
	const runsForEach, patience = 10, 25 // the second in batches that show nothing new
	batch := 3 * runtime.GOMAXPROCS(0)
	if x.Runs > 0 {
		batch = 6 // a repeatable search may not depend on the machine
	}
	if !x.Types || x.stopped() {
		return nil
	}
	t := &typist{explorer: x, used: map[string]int{}, screens: map[string]bool{}, signals: map[sandbox.Signal]bool{}}
	start := time.Now()
	defer func() {
		x.start, x.Budget = x.start.Add(time.Since(start)), max(x.Budget-time.Since(start), x.Budget/10)
	}()
	if err := t.open(ctx); err != nil || t.opened == 0 {
		return err
	}
	t.learn(x.helpText)
	for _, doc := range x.Docs {
		t.learn(doc.Text)
	}
	allowed := x.Budget / 5 // for prompts, which mostly do what a pipe would
	if slices.ContainsFunc(t.going, func(s *session) bool { return s.run.Modes[0] == probe.Raw }) {
		allowed = x.Budget * 3 / 5
	}
	account := x.accountOf("type-keys", keysPattern)
	for sessions, idle := slices.Clone(t.going), 0; idle < patience; idle++ {
		var found []Found
		for _, s := range sessions {
			if t.isNew(s) && x.typed+len(found) < cmp.Or(x.Limit, MaxSuite)/2 {
				found = append(found, Found{Probe: s.probe(x.Name, s.typed()), Pattern: keysPattern, Run: s.run})
			}
		}
		if account.Runs, account.Found, x.typed = account.Runs+len(sessions), account.Found+len(found), x.typed+len(found); len(found) > 0 {
			if err := x.keepBriefly(ctx, found); err != nil {
				return err
			}
			idle = 0
		}
		if x.stopped() || x.Runs == 0 && time.Since(start) > allowed || x.Runs > 0 && account.Runs*runsForEach > x.Runs {
			break
		}
		x.report("typing keys", account.Runs)
		for sessions = nil; len(sessions) < batch; {
			sessions = append(sessions, t.next())
		}
		if err := t.play(ctx, sessions); err != nil {
			return err
		}
	}
	x.Limit = cmp.Or(x.Limit, MaxSuite) - x.typed
	return nil
}

// keepBriefly hands over a batch of sessions. It gives up on one whose screens vary, as each of
// its many runs would wait long for the screen that it expects.
func (x *explorer) keepBriefly(ctx context.Context, found []Found) error {
	if x.Runs > 0 {
		return x.Keep(ctx, found)
	}
	brief, cancel := context.WithTimeout(ctx, 2*HangLimit)
	defer cancel()
	if err := x.Keep(brief, found); ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil
}
