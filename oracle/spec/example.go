package spec

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/show"
)

// Lines of an example that are not output.
const (
	stderrMark    = "[stderr]"
	noNewlineMark = "[no final newline]"
	cutMark       = "..."
)

var markLike = regexp.MustCompile(`(?m)^(\$ |> |\[(stderr|no final newline|exit [0-9]+)\]$|\.\.\.$)`)

// ticks returns a run of backticks longer than any in text.
func ticks(text string, least int) string {
	fence := strings.Repeat("`", least)
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence
}

// code returns text as a Markdown code span.
func code(text string) string {
	text = strings.ReplaceAll(show.Visible(text), "\n", " ")
	if fence := ticks(text, 1); len(fence) > 1 || text == "" {
		return fence + " " + text + " " + fence
	}
	return "`" + text + "`"
}

// showable reports whether a few lines of shell can stand for a call exactly.
func showable(c *call) bool {
	if c.index > 0 && !showable(c.before()) {
		return false
	}
	exact := true
	inputs := c.Clone()
	inputs.MapText(func(t probe.Text) probe.Text {
		exact = exact && !strings.Contains(string(t), "{{")
		return t
	})
	for name := range c.Env {
		exact = exact && shellName.MatchString(name)
	}
	// The shell that runs an example adds to the environment.
	exact = exact && !strings.Contains(string(c.Want.Stdout+c.Want.Stderr), "{{path}}")
	return exact && !oracle.HasDigest(c.of.Probe) && len(data(c)) < 4<<10 && !c.of.Pinned() && !c.Wait && len(c.Want.Unordered)+len(c.Want.Unsteady) == 0 && strings.HasPrefix(string(c.Want.Status), "exit ") && len(c.Files) <= 4 &&
		c.Dir+c.Umask+string(c.Stdout)+string(c.Stderr) == "" && len(c.Unset)+len(c.Extra) == 0 && c.Terminal == probe.Size{} &&
		c.Stdin.Device != probe.Regular && !markLike.MatchString(string(c.Want.Stdout+"\n"+c.Want.Stderr)) &&
		!slices.ContainsFunc(c.Files, func(f probe.File) bool {
			return f.Kind != probe.Plain || f.Mode != probe.FileMode || !f.ModTime.IsZero() || f.Age != 0 || !strings.HasPrefix(f.Path, "work/") || strings.HasPrefix(f.Path, "work/-")
		})
}

// before returns the call before c in its probe.
func (c *call) before() *call {
	return &call{Step: &c.of.Steps[c.index-1], of: c.of, index: c.index - 1}
}

var shellName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// producer returns a command that writes exactly text.
func producer(text string) string {
	if line, ok := strings.CutSuffix(text, "\n"); ok && !strings.HasPrefix(line, "-") && !strings.HasPrefix(show.ShellWord(line), "$") {
		return "echo " + show.ShellWord(line)
	}
	format := strings.NewReplacer(`\`, `\\`, "%", "%%", "\n", `\n`, "\t", `\t`).Replace(text)
	if strings.HasPrefix(format, "-") {
		format = `\x2d` + format[1:]
	}
	return "printf " + show.ShellWord(show.Visible(format))
}

// example returns a call as a console session, with each stream cut near most bytes.
func example(c *call, most int) string {
	var b strings.Builder
	if c.index > 0 {
		b.WriteString(example(c.before(), most))
	}
	for _, f := range c.Files {
		name := strings.TrimPrefix(f.Path, "work/")
		b.WriteString("$ ")
		if dir := path.Dir(name); dir != "." {
			b.WriteString("mkdir -p " + show.ShellWord(dir) + "; ")
		}
		b.WriteString(producer(string(f.Data)) + " >" + show.ShellWord(name) + "\n")
	}
	b.WriteString("$ ")
	if c.Stdin.Device == probe.Pipe {
		b.WriteString(producer(string(c.Stdin.Data)) + " | ")
	}
	b.WriteString(c.Command(c.of.Program) + "  # probe " + c.of.ID + "\n" + shown(c.Want.Stdout, most))
	if c.Want.Stderr != "" {
		b.WriteString(stderrMark + "\n" + shown(c.Want.Stderr, most))
	}
	if !c.ok() {
		b.WriteString("[" + string(c.Want.Status) + "]\n")
	}
	for _, f := range c.Want.Changes[:min(2, len(c.Want.Changes))] {
		if name, ok := strings.CutPrefix(f.Path, "work/"); ok && f.Kind == probe.Plain && !probe.Text(name).Masked() && !strings.ContainsRune(string(f.Data), 0) && f.Mode&0o400 != 0 && !markLike.MatchString(string(f.Data)) {
			b.WriteString("$ cat " + show.ShellWord("./"+probe.Text(name).Expand(nil)) + "\n" + shown(f.Data, most))
		}
	}
	return b.String()
}

func shown(output probe.Text, most int) string {
	text := show.Visible(string(output))
	if len(text) > most {
		return text[:strings.LastIndex(text[:most], "\n")+1] + cutMark + "\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n" + noNewlineMark + "\n"
	}
	return text
}

// examples writes calls as console blocks. Calls share a block, and so a folder,
// only while no files are in it or the next has the same.
func (w *writer) examples(most int, calls ...*call) {
	var block string
	flush := func() {
		if fence := ticks(block, 3); block != "" {
			w.printf("\n%sconsole\n%s%[1]s\n", fence, block)
		}
		block = ""
	}
	for i, c := range calls {
		if !showable(c) {
			flush()
			w.printf("\n%s\n", w.mention(c))
			continue
		}
		again := *c
		if i > 0 && (!slices.Equal(calls[i-1].Files, c.Files) || c.index > 0 || calls[i-1].index > 0) {
			flush()
		} else if block != "" {
			step := *c.Step
			step.Files, again.Step = nil, &step
		}
		block += example(&again, most)
		if w.shown[c] = true; len(c.Want.Changes) > 0 {
			flush()
			w.printf("\nAfterwards %s.\n", fileEffects(c))
		}
	}
	flush()
}

// mention returns a sentence on a call that cannot be shown as an example.
func (w *writer) mention(c *call) string {
	text := code(show.Clip(c.Command(w.name), 100)) + " ends with " + code(string(c.Want.Status))
	if c.index > 0 {
		text = "After " + code(show.Clip(c.before().Command(w.name), 80)) + ", " + text
	}
	if first, _, _ := strings.Cut(string(c.Want.Stdout), "\n"); first != "" {
		text += ", and its output starts with " + code(show.Clip(first, 60))
	}
	if len(c.Want.Changes) > 0 {
		text += ". Afterwards " + fileEffects(c)
	}
	return text + " " + cite(c) + "."
}

// fileEffects says what a call has done to files.
func fileEffects(c *call) string {
	const most = 4
	var parts []string
	for _, f := range c.Want.Changes[:min(most, len(c.Want.Changes))] {
		part := code(strings.TrimPrefix(f.Path, "work/")) + " is "
		switch f.Kind {
		case probe.Absent:
			part += "gone"
		case probe.Link:
			part += "a link to " + code(string(f.Data))
		case probe.HardLink:
			part += "a hard link to " + code(strings.TrimPrefix(string(f.Data), "work/"))
		case probe.Folder:
			part += fmt.Sprintf("a folder with mode %o", f.Mode.Perm())
		case probe.Plain:
			part += fmt.Sprintf("a file with mode %o", f.Mode.Perm())
		default:
			part += "a " + string(f.Kind)
		}
		if f.Modified != "" {
			part += ", dated " + code(f.Modified)
		}
		parts = append(parts, part)
	}
	if more := len(c.Want.Changes) - most; more > 0 {
		parts = append(parts, "with "+show.Plural(more, "more change"))
	}
	return strings.Join(parts, "; ")
}
