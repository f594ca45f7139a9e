package probe

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A stepReader builds one step of a probe.
type stepReader struct {
	Step
	given, after fileSet
	screens      map[string]Text
}

// before reads a command that prepares the step's call.
func (s *stepReader) before(verb string, args []string) error {
	switch {
	case verb == "given":
		return s.given.command(args, Folder, Link, HardLink, Absent)
	case verb == "chdir" && len(args) == 1:
		if args[0] != "work" {
			s.Dir = args[0]
		}
		return CheckPath(args[0])
	case verb == "setenv" && len(args) > 0:
		for _, arg := range args {
			name, value, ok := strings.Cut(arg, "=")
			if !ok || name == "" || strings.ContainsRune(arg, 0) {
				return fmt.Errorf("%q is not NAME=VALUE", arg)
			}
			if s.Env == nil {
				s.Env = map[string]Text{}
			}
			s.Env[name] = Text(value)
		}
		return nil
	case verb == "unsetenv" && len(args) > 0:
		s.Unset = append(s.Unset, args...)
		return nil
	case verb == "umask" && len(args) == 1:
		s.Umask = args[0]
		_, err := parseMode(args[0])
		return err
	case verb == "merge" && len(args) == 0:
		s.Merge = true
		return nil
	case verb == "wait" && len(args) == 0:
		s.Wait = true
		return nil
	case verb == "clock" && len(args) == 1:
		at, err := parseDate(args[0])
		s.Clock = at.Truncate(time.Second)
		return err
	case verb == "terminal" && len(args) == 2:
		s.Terminal.Cols, _ = strconv.Atoi(args[0])
		s.Terminal.Rows, _ = strconv.Atoi(args[1])
		if min(s.Terminal.Cols, s.Terminal.Rows) < 1 || max(s.Terminal.Cols, s.Terminal.Rows) > 1000 {
			return errors.New("terminal takes columns and rows, each from 1 to 1000")
		}
		return nil
	case verb == "attach" && len(args) >= 2:
		return s.attach(args[0], Device(args[1]), args[2:])
	}
	return fmt.Errorf("wrong number of words after %s", verb)
}

func (s *stepReader) attach(stream string, d Device, amount []string) error {
	switch {
	case stream == "stdout" && d == Closed && len(amount) == 2:
		n, err := strconv.Atoi(amount[0])
		take, known := map[string]Amount{"lines": {Lines: n}, "bytes": {Bytes: n}}[amount[1]]
		if err != nil || n < 0 || n > MaxStream || !known {
			return errors.New(`after "closed" comes an amount such as "10 lines" or "4096 bytes"`)
		}
		s.Stdout, s.Take = d, take
	case stream == "stdin" && len(amount) == 0 && (d == Regular || d == TTY):
		s.Stdin.Device = d
	case stream == "stdout" && len(amount) == 0 && (d == Full || d == TTY || d == Closed):
		s.Stdout, s.Take = d, Amount{}
	case stream == "stderr" && len(amount) == 0 && (d == Full || d == TTY):
		s.Stderr = d
	default:
		return errors.New("attach takes stdin file|tty, stdout full|tty|closed or stderr full|tty")
	}
	return nil
}

var statusPattern = regexp.MustCompile(`^(exit (0|[1-9][0-9]?|1[0-9][0-9]|2[0-4][0-9]|25[0-5])|signal SIG[A-Z0-9]+|cut-off|stopped [a-z-]+)$`)

// behind reads a command that follows the step's run line.
func (s *stepReader) behind(verb string, args []string) error {
	switch o := &s.Want; {
	case verb == "after":
		return s.after.command(args, Folder, Link, HardLink, Absent, Special, Private)
	case verb == string(Line) || verb == string(Hidden) || verb == string(Raw):
		if len(args) != 1 || args[0] == "" || len(s.Keys) == MaxKeys {
			return fmt.Errorf("%s takes one word, at most %d times", verb, MaxKeys)
		}
		s.Keys = append(s.Keys, Key{KeyMode(verb), Text(args[0])})
	case verb == "exit" || verb == "signal" || verb == string(CutOff) || verb == "stopped":
		return s.status(strings.Join(append([]string{verb}, args...), " "))
	case verb == "unread" && len(args) == 1:
		var err error
		if o.Unread, err = strconv.Atoi(args[0]); err != nil {
			return fmt.Errorf("%q is not a number of bytes", args[0])
		}
	case verb == "left-running" && len(args) == 0:
		o.Running = true
	case verb == "exact" && len(args) == 1:
		o.Exact = append(o.Exact, args[0])
		return CheckPath(args[0])
	case verb == "unordered" && len(args) == 1:
		o.Unordered = append(o.Unordered, args[0])
	case verb == "unsteady" && len(args) == 2:
		o.Unsteady = append(o.Unsteady, Unsteady{args[0], args[1]})
	default:
		return fmt.Errorf("wrong number of words after %s", verb)
	}
	return nil
}

func (s *stepReader) status(status string) error {
	if s.Want.Status != "" {
		return errors.New("a step has one status")
	}
	if !statusPattern.MatchString(status) {
		return fmt.Errorf("%q is not a status such as \"exit 0\" or \"signal SIGTERM\"", status)
	}
	s.Want.Status = Status(status)
	return nil
}

func (s *stepReader) finish(p *Probe) (err error) {
	oracle, hasTerminal := p.Quarantine == "", s.Terminal != Size{}
	switch {
	case s.Want.Status == "":
		return errors.New(`no status; add a line such as "exit 0" after run`)
	case oracle && s.Want.Status.Stopped():
		return errors.New("only a quarantined probe can be stopped")
	case s.Want.Status == CutOff && !p.Format1:
		return errors.New(`cut-off belongs to format 1; write "attach stdout closed 10 lines" before run, and how the program ends`)
	case s.Merge && s.Stdout+s.Stderr != "" || !s.Merge && s.Want.Merged != "":
		return errors.New(`the section "merged" needs a line "merge", and that needs pipes on stdout and stderr`)
	case oracle && s.Want.Status == CutOff && s.Want.Stdout == "":
		return errors.New("cut-off needs the start of stdout")
	case oracle && s.Want.Status == CutOff && (s.Want.Stderr != "" || len(s.after.files) > 0):
		return errors.New("cut-off checks stdout alone; remove the step's stderr and changes")
	case !hasTerminal && (len(s.Keys) > 0 || s.Stdin.Device == TTY || s.Stdout == TTY || s.Stderr == TTY):
		return errors.New(`a terminal is used; add a line such as "terminal 80 24"`)
	}
	if hasTerminal && (oracle || len(s.screens) > 0) {
		for i := range len(s.Keys) + 1 {
			name := ScreenName(i, len(s.Keys)+1)
			screen, ok := s.screens[name]
			if !ok {
				return fmt.Errorf("section %q is missing", name)
			}
			s.Want.Screens = append(s.Want.Screens, screen)
			delete(s.screens, name)
		}
	}
	if len(s.screens) > 0 {
		return fmt.Errorf("no keys or terminal for the sections %q", slices.Sorted(maps.Keys(s.screens)))
	}
	if s.Files, err = s.given.finish(false); err != nil {
		return err
	}
	if s.Want.Changes, err = s.after.finish(true); err != nil {
		return err
	}
	return s.checkTexts(p.Format1)
}

func (s *stepReader) checkTexts(format1 bool) error {
	if format1 {
		// That format had no such mask, and so did not quote it.
		quote := func(t Text) Text { return Text(strings.ReplaceAll(string(t), AnyLines, "{{open}}"+AnyLines[2:])) }
		s.MapText(quote)
		for _, t := range s.Want.Texts() {
			*t = quote(*t)
		}
		for i, f := range s.Want.Changes {
			s.Want.Changes[i].Path = string(quote(Text(f.Path)))
		}
	}
	names := s.Want.Names()
	for i, t := range s.Want.Texts() {
		if err := t.checkMasks(); err != nil {
			return fmt.Errorf("%s: %w", names[i], err)
		}
	}
	for _, name := range s.Want.Unordered {
		if !slices.Contains(names, name) {
			return fmt.Errorf("unordered %s: the step has no such text; choose from %q", name, names)
		}
	}
	for _, u := range s.Want.Unsteady {
		if parts := append(names, PartExit, PartFiles, PartUnread); !slices.Contains(parts, u.Part) {
			return fmt.Errorf("unsteady %s: the step has no such part; choose from %q", u.Part, parts)
		}
	}
	return nil
}
