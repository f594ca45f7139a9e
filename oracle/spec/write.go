package spec

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/message"
	"github.com/specfirst/specfirst/probe/show"
)

// budget is the size that examples may bring a specification to. Every flag and
// every error is listed, whatever that takes.
const budget = 48 << 10

// helpBytes is how much of the help is shown.
const helpBytes = 6000

const signature = "<!-- Written by specfirst spec. Once edited, it is never overwritten. "

// Generated reports whether a file is as [Evidence.Markdown] wrote it.
func Generated(file []byte) bool {
	body, _, _ := bytes.Cut(files.Clean(file), []byte(signature))
	return bytes.Equal(sign(body), files.Clean(file))
}

func sign(body []byte) []byte {
	return fmt.Appendf(slices.Clip(body), "%s%.8x -->\n", signature, sha256.Sum256(body))
}

// A writer builds one section.
type writer struct {
	*Evidence
	strings.Builder
	shown map[*call]bool // by any section
}

func (w *writer) printf(format string, args ...any) { fmt.Fprintf(w, format, args...) }

// Markdown returns the specification.
func (e *Evidence) Markdown() []byte {
	shown := map[*call]bool{}
	section := func(write func(*writer)) string {
		w := &writer{Evidence: e, shown: shown}
		write(w)
		if w.Len() == 0 {
			return "No probe shows any.\n"
		}
		return strings.TrimSpace(w.String()) + "\n"
	}
	overview, errors := section((*writer).overview), section((*writer).errorPatterns)
	room := max(budget-len(overview)-len(errors), 12<<10)
	flags := section(func(w *writer) { w.flagEffects(room / 2) })
	room = max(room-len(flags), 6<<10)
	input := section(func(w *writer) { w.input(room / 6); w.grammar(room * 2 / 3) })
	edges := section(func(w *writer) { w.edgeCases(room / 6) })
	output := section(func(w *writer) { w.output(max(room-len(input)-len(edges), room/6)) })
	body := "# " + code(e.name) + "\n\n"
	for i, text := range []string{overview, flags, input, output, errors, edges} {
		body += "## " + Headings[i] + "\n\n" + text + "\n"
	}
	return sign([]byte(body))
}

func cite(c *call) string { return "[probe " + c.of.ID + "]" }

func (w *writer) overview() {
	w.printf("This is what %s was seen to do, and nothing more. A cited probe is the file `probes/ID.txtar`. ", code(w.name))
	w.printf("In an example, output is stdout up to a line `[stderr]`, the exit code is 0 unless given, ")
	w.printf("`\\e` and `\\xNN` are control bytes, `{{…}}` varies between runs, and a line `...` marks a cut.\n\n")
	byStatus := map[probe.Status][]*call{}
	for _, c := range w.calls {
		byStatus[c.Want.Status] = append(byStatus[c.Want.Status], c)
	}
	for _, status := range slices.Sorted(maps.Keys(byStatus)) {
		c := byStatus[status][0]
		w.printf("- `%s` in %d of %d calls, as in %s %s\n", status, len(byStatus[status]), len(w.calls), code(show.Clip(c.Command(w.name), 80)), cite(c))
	}
	if len(w.helps) > 1 {
		w.printf("\nSubcommands, each with its help:")
		for i, c := range w.helps[1:] {
			w.printf(" %s %s", code(w.commands[i+1]), cite(c))
		}
		w.printf("\n")
	}
	if len(w.helps) > 0 {
		w.examples(helpBytes, w.helps[0])
	}
}

// A topic is a kind of call that deserves an example.
type topic struct {
	title string
	is    func(*call) bool
}

func (w *writer) topics(room int, topics []topic) {
	for _, t := range topics {
		found := slices.DeleteFunc(slices.Clone(w.calls), func(c *call) bool { return !t.is(c) || isHelp(c) || c.ends && c.ok() && len(c.Args) > 0 })
		if len(found) == 0 {
			continue
		}
		// One that works and prints something says the most.
		i := slices.IndexFunc(found, func(c *call) bool {
			return showable(c) && c.ok() && !w.shown[c] && (len(c.Want.Stdout) > 3 || len(c.Want.Changes) > 0) && c.size < 500
		})
		if c := found[max(i, 0)]; showable(c) && !w.shown[c] && w.Len()+c.size < room {
			w.printf("\n%s:\n", t.title)
			w.examples(300, c)
		} else {
			w.printf("\n%s: %s\n", t.title, w.mention(c))
		}
	}
}

func data(c *call) string {
	text := string(c.Stdin.Data)
	for _, f := range c.Files {
		text += string(f.Data)
	}
	return text
}

func (w *writer) input(room int) {
	named := func(c *call, suffix string) (n int) {
		for _, arg := range c.Args {
			if slices.ContainsFunc(c.Files, func(f probe.File) bool { return strings.HasPrefix(f.Path+"\n", "work/"+string(arg)+suffix) }) {
				n++
			}
		}
		return n
	}
	w.topics(room, []topic{
		{"No arguments and no input", func(c *call) bool { return len(c.Args) == 0 && data(c) == "" }},
		{"Input on stdin", func(c *call) bool { return len(c.Stdin.Data) > 8 && len(c.Files) == 0 && !c.Merge }},
		{"A file as an argument", func(c *call) bool { return named(c, "\n") == 1 && c.Stdin.Data == "" && len(data(c)) > 8 }},
		{"Several files", func(c *call) bool { return named(c, "\n") > 1 }},
		{"A folder", func(c *call) bool { return named(c, "/") > 0 }},
		{"`-` as an argument", func(c *call) bool { return slices.Contains(c.Args, "-") && c.Stdin.Data != "" }},
		{"Calls that share state", func(c *call) bool { return c.index > 0 && c.ok() }},
		{"Keys typed on a terminal", func(c *call) bool { return len(c.Keys) > 0 }},
	})
	seen := map[string]bool{}
	for _, c := range w.calls {
		for name := range c.Env {
			// Any variable can be set; only one that changes the outcome is an input.
			plain := c.Clone()
			plain.Env = nil
			other := w.byInputs[c.idWith(plain)]
			if len(c.Env) == 1 && !seen[name] && other != nil && other.Want.Stdout+other.Want.Stderr != c.Want.Stdout+c.Want.Stderr {
				seen[name] = true
				w.printf("\nThe variable %s has an effect: compare %s with %s.\n", code(name), cite(c), cite(other))
			}
		}
	}
}

func (w *writer) errorPatterns() {
	if len(w.errors) == 0 {
		return
	}
	w.printf("Each is the first line on stderr, with `%s` for what varies. After `^` is the message beside a caret on a later line.\n", message.Hole)
	for i, t := range w.errors {
		if i == 0 || t.status != w.errors[i-1].status {
			w.printf("\nWith `%s`:\n", t.status)
			if j := slices.IndexFunc(t.calls, showable); j >= 0 {
				w.examples(300, t.calls[j])
			}
			w.printf("\n")
		}
		w.printf("- %s %s\n", code(t.String()), cite(t.calls[0]))
	}
}

func (w *writer) edgeCases(room int) {
	has := func(text string) func(*call) bool {
		return func(c *call) bool { return strings.Contains(data(c), text) }
	}
	w.topics(room, []topic{
		{"Empty input", func(c *call) bool {
			return data(c) == "" && len(c.Args) > 0 && (c.Stdin.Device != "" && c.Want.Status == probe.Exit(0) || len(c.Files) == 1)
		}},
		{"An empty argument", func(c *call) bool { return slices.Contains(c.Args, "") }},
		{"No final newline in the input", func(c *call) bool { return len(data(c)) > 3 && !strings.HasSuffix(data(c), "\n") }},
		{"CRLF line ends", has("\r\n")},
		{"A byte order mark", has("\ufeff")},
		{"Invalid UTF-8", has("\xff")},
		{"A NUL byte", has("\x00")},
		{"Text beyond ASCII", has("é")},
		{"A very large number", func(c *call) bool { return strings.Contains(data(c)+strings.Join(c.args(), " "), "0000000000000") }},
		{"A full disk on stdout", func(c *call) bool { return c.Stdout == probe.Full }},
		{"Death by a signal", func(c *call) bool { return c.Want.Status.Signaled() }},
		{"Output that does not end", func(c *call) bool { return c.Want.Status == probe.CutOff }},
		{"A reader that leaves early", func(c *call) bool { return c.Stdout == probe.Closed }},
	})
	listed := 0
	for _, p := range w.probes {
		if p.Quarantine == "" || listed == 5 {
			continue
		}
		listed++
		if listed == 1 {
			w.printf("\nCalls without a steady outcome:\n\n")
		}
		w.printf("- %s: %s [probe %s]\n", code(show.Clip(p.Command(), 100)), code(p.Quarantine), p.ID)
	}
}
