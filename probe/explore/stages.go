package explore

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/usage"
)

func named(pattern string, in *input) *input {
	in.pattern = pattern
	return in
}

// readDocs learns from help, docs and source, and runs the probes that the
// evidence has and the examples that the docs show.
func (x *explorer) readDocs(ctx context.Context) error {
	examples, err := x.readHelp(ctx)
	if err != nil {
		return err
	}
	for i, doc := range x.Docs {
		// Other docs also mention the flags of other programs.
		if page := usage.Parse(doc.Plain()); i < 3 || strings.Contains(doc.Name, x.Name+".") {
			page.Flags = slices.DeleteFunc(page.Flags, func(f *usage.Flag) bool { return f.Help == "" && len(x.flags) > 3 })
			x.learnPage(x.commands[0], page)
		}
		x.learnText(doc.Text)
		examples = append(examples, x.learnBlocks(doc.Blocks(), x.Name)...)
	}
	if x.Guide != nil {
		for _, src := range x.Guide.Sources {
			x.learnSource(src)
		}
	}
	var known []*input
	for _, p := range x.Known {
		known = append(known, named("known", inputOf(p)))
	}
	err = x.runAll(ctx, "replaying what is known", 0.5, known, func(t *trial, e *entry) {
		for _, f := range x.features(t) {
			x.stored[f] = true
		}
		if e != nil {
			e.stored = true
		}
	})
	if err != nil {
		return err
	}
	x.rand.Shuffle(len(examples), func(i, j int) { examples[i], examples[j] = examples[j], examples[i] })
	return x.runAll(ctx, "running examples", 0.5, examples, nil)
}

// readHelp asks the program and each subcommand for help, and returns the
// examples in it.
func (x *explorer) readHelp(ctx context.Context) (examples []*input, err error) {
	const mostCommands, deepest = 150, 3
	var times []time.Duration
	for done := 0; done < len(x.commands) && err == nil; {
		var inputs []*input
		about, pages := map[*input]*command{}, map[*command]int{}
		for _, c := range x.commands[done:] {
			asks := [][]string{slices.Concat(c.path, []string{"--help"}), slices.Concat(c.path, []string{"-h"}), c.path}
			if done == 0 {
				asks = append(asks, []string{"help"}, []string{"--version"})
			}
			for _, args := range asks {
				inputs = append(inputs, named("help", call(slices.Clone(args)...)))
				about[inputs[len(inputs)-1]] = c
			}
		}
		done = len(x.commands)
		err = x.runAll(ctx, "reading help", 0.4, inputs, func(t *trial, e *entry) {
			c, text := about[t.in], (t.got.Stdout + t.got.Stderr).Expand(nil)
			page := usage.Parse(text)
			if !t.got.Status.Stopped() {
				times = append(times, t.took)
			}
			if len(lines(text)) < 3 && len(page.Flags) < 3 || pages[c] >= len(text) {
				return
			}
			pages[c] = len(text)
			if e == nil {
				e = &entry{in: t.in, ok: true}
				x.entries = append(x.entries, e)
			}
			e.pinned = true
			c.synopses = page.Synopses
			x.learnPage(c, page)
			x.learnText(text)
			for _, word := range letters.FindAllString(strings.ToLower(text), -1) {
				x.helpWords[word]++
			}
			examples = append(examples, x.learnBlocks([]usage.Block{{Language: "text", Text: text}}, x.Name)...)
			for _, name := range page.Commands {
				// A subcommand that repeats its parent's list has none of its own.
				repeats := slices.ContainsFunc(page.Commands, func(s string) bool { return slices.Contains(c.path, s) })
				if sub := slices.Concat(c.path, []string{name}); !repeats && name != x.Name && len(sub) <= deepest && len(x.commands) < mostCommands &&
					len(x.commandOf(sub).path) < len(sub) && !slices.Contains(c.path, "help") {
					x.commands = append(x.commands, &command{path: sub})
				}
			}
		})
	}
	// Most hangs are cut short, at many times what a call normally takes. That
	// depends on the machine, so a repeatable search does without it.
	slices.Sort(times)
	if len(times) > 0 && x.Runs == 0 {
		x.timeout = min(HangLimit, 60*time.Millisecond+6*times[len(times)/2])
	}
	return examples, err
}

// tryCalls looks for the forms of call, and the formats, that the program takes.
func (x *explorer) tryCalls(ctx context.Context) error {
	var first, later []*input
	for i, c := range x.commands {
		with := func(args ...string) *input { return named("sample", call(slices.Concat(c.path, args)...)) }
		for _, operand := range [][]string{nil, {"."}, {"a"}, {"1"}} {
			tree := with(operand...)
			tree.args = append(tree.args, x.addTree(tree))
			first = append(first, with(operand...), tree)
			for j, s := range x.samples {
				piped, filed := with(operand...), with(append(operand, s.Name)...)
				piped.stdin, filed.files[s.Name] = &s.Data, plain(s.Data)
				switch {
				case i == 0 && len(operand) == 0 || i == 0 && operand[0] == "." || j < len(x.Samples)+5 && len(operand) == 0:
					first = append(first, piped, filed)
				case len(operand) == 0 || j < len(x.Samples)+5:
					later = append(later, piped, filed)
				}
			}
		}
		two := with("a.txt", "b.txt")
		two.files["a.txt"], two.files["b.txt"] = plain("a\nb\nc\n"), plain("a\nc\nd\n")
		first = append(first, two, with("a", "b"))
	}
	for _, expression := range x.expressions.list {
		for _, s := range x.samples[:len(x.Samples)+5] {
			in := named("sample", call(expression))
			in.stdin, later = &s.Data, append(later, in)
		}
	}
	x.rand.Shuffle(len(later), func(i, j int) { later[i], later[j] = later[j], later[i] })
	return x.runAll(ctx, "trying samples", 0.4, append(first, later[:min(len(later), 250)]...), func(t *trial, _ *entry) {
		// The call with an operand whose output shows the most of varied data.
		score := len(ofClass(string(t.got.Stdout), bracketClass, markClass)) * len(lines(pick(x.rand, t.in.dataSlots()).text)) / (t.in.size() + 200)
		if t.got.Status == probe.Exit(0) && len(x.operands(t.in)) == 1 && len(t.in.files) < 2 && score >= x.hostScore &&
			t.got.Stdout != "" && len(t.in.dataSlots()) > 0 && shape(string(t.got.Stdout)) != "" && x.isVaried(t.in) {
			x.host, x.hostScore = t.in, score
		}
	})
}

// isVaried reports whether the input's data may replace the host's: values of
// every type, which show the most of a function, replace anything.
func (x *explorer) isVaried(in *input) bool {
	values, _ := x.sampleFor("a.jsonl")
	if in.contains(values) {
		x.hostScore = 0
		return true
	}
	return x.host == nil || !x.host.contains(values)
}

// bases returns a few working calls of a command without flags, the plainest
// and the richest.
func (x *explorer) bases(c *command) []*input {
	found := slices.DeleteFunc(slices.Clone(x.working), func(e *entry) bool {
		return x.commandOf(e.in.args) != c || len(x.uses(e.in)) > 0 || e.in.pattern == "help" && len(e.in.args) > len(c.path)
	})
	if len(found) == 0 {
		return []*input{call(slices.Clone(c.path)...)}
	}
	slices.SortStableFunc(found, func(a, b *entry) int { return cmp.Compare(len(b.features), len(a.features)) })
	bases := []*input{found[0].in, found[len(found)/4].in}
	if i := slices.IndexFunc(found, func(e *entry) bool { return len(e.in.files) > 0 != (len(bases[0].files) > 0) }); i >= 0 {
		bases[1] = found[i].in
	}
	return bases
}

// tryFlags tries each flag, with each value that is known for it, and with none.
func (x *explorer) tryFlags(ctx context.Context) error {
	var inputs, values []*input
	for _, c := range x.commands {
		bases := x.bases(c)
		for _, f := range c.flags {
			for _, base := range bases {
				in := named(flagCombinations.name, base.clone())
				x.addFlag(in, f)
				inputs = append(inputs, in)
			}
			if len(c.path) > 0 && slices.ContainsFunc(x.commands[0].flags, func(g *usage.Flag) bool { return g.Name() == f.Name() }) || f.Arity == 0 {
				continue
			}
			unfinished := named(errorPaths.name, call(slices.Concat(c.path, []string{f.Name()})...))
			values = append(values, unfinished)
			// A flag may name a file that the program cannot do without.
			for _, s := range x.Samples[:min(len(x.Samples), 6)] {
				in := named("sample", bases[0].clone())
				in.files[s.Name], in.stdin = plain(s.Data), cmp.Or(in.stdin, new("Some text, 123.\n"))
				x.addFlag(in, f, s.Name)
				values = append(values, in)
			}
			// A wrong value often makes the program list the right ones.
			for _, value := range append([]string{"bogus"}, f.Values...) {
				in := named(outputFormats.name, bases[0].clone())
				if value == "bogus" {
					in.pattern = errorPaths.name
				}
				if data, ok := x.sampleFor("a." + value); ok && strings.Contains(f.Name()+f.Help, "input") {
					dataSlot(x, in).set(data)
				}
				x.addFlag(in, f, value)
				values = append(values, in)
			}
		}
	}
	return x.runAll(ctx, "trying flags", 0.6, append(inputs, values...), nil)
}

// An arm is an operator, with how well it has done lately.
type arm struct {
	pattern    string
	apply      operator
	gain, cost float64
}

// chooseArm picks an operator in proportion to its recent yield.
func (x *explorer) chooseArm() int {
	weights, total := make([]float64, len(x.operators)), 0.0
	for i, a := range x.operators {
		weights[i] = (a.gain + 0.3) / (a.cost + 10)
		total += weights[i]
	}
	n := x.rand.Float64() * total
	for i, w := range weights {
		n -= w
		if n < 0 {
			return i
		}
	}
	return 0
}

// search mutates what has been found until the allowance is spent.
func (x *explorer) search(ctx context.Context) error {
	return x.pipeline(ctx, func() *input {
		for misses := 0; misses < 10000 && len(x.live) > 0 && x.spent() < 1; misses++ {
			parent := x.choose(x.rand, x.lead)
			in, i := parent.in.clone(), x.chooseArm()
			for more := true; more; more = x.rand.IntN(6) == 0 {
				x.operators[i].apply(x, in)
			}
			if x.rand.IntN(8) == 0 {
				x.operators[x.chooseArm()].apply(x, in)
			}
			in.pattern, in.operator, in.parent = x.operators[i].pattern, i, parent
			if x.isNew(in) {
				return in
			}
		}
		return nil
	}, func(t *trial) {
		x.report("exploring")
		const memory = 0.997
		_, gain := x.observe(t)
		cost := 1.0
		if t.got.Status.Stopped() {
			cost = 15
			t.in.parent.tried += 15
		}
		a := x.operators[t.in.operator]
		a.gain, a.cost = a.gain*memory+gain, a.cost*memory+cost
		if gain >= 1 {
			t.in.parent.found++
		}
	})
}
