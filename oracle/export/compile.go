package export

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/tools/txtar"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

// standIn marks where a placeholder or mask goes while text is encoded.
const standIn = "/specfirst-9f4e1c7a/"

var (
	maskPattern    = regexp.MustCompile(`\{\{([a-z]+)(?: ([1-9][0-9]{0,2}))?\}\}`)
	bindingPattern = regexp.MustCompile(`\{\{(?:[a-z]+(?: [0-9]+)? as )?v[0-9]+\}\}`)
	markPattern    = regexp.MustCompile(standIn + `([a-z]+)([0-9]*)/`)
)

// obstacle returns why stock commands cannot check a step exactly, or "".
func obstacle(s *probe.Step) string {
	changes := func(is func(probe.File) bool) bool { return slices.ContainsFunc(s.Want.Changes, is) }
	told := slices.ContainsFunc(s.Args, func(arg probe.Text) bool { return strings.Contains(string(arg), "{{tmp}}") })
	switch {
	case s.Terminal != probe.Size{}:
		return "needs a terminal"
	case s.Want.Status == probe.CutOff || s.Stdout == probe.Closed:
		return "its reader leaves early"
	case changes(func(f probe.File) bool { return probe.Text(f.Path).Masked() }):
		return "the name of a file varies"
	case len(s.Want.Unordered) > 0:
		return "its lines come in any order"
	case len(s.Want.Unsteady) > 0 || slices.ContainsFunc(s.Want.Texts(), func(t *probe.Text) bool { return strings.Contains(string(*t), probe.AnyLines) }):
		return "a part of it is unsteady"
	case len(s.Want.Exact) > 0:
		return "compares a part of a private file"
	case s.Wait:
		return "waits for a process in the background"
	case changes(func(f probe.File) bool { return f.Kind == probe.Folder && f.Modified == probe.Now }):
		return "touches a folder"
	case slices.ContainsFunc(slices.Concat(s.Files, s.Want.Changes), func(f probe.File) bool {
		return files.Within(f.Path, probe.Shared) || files.Within(f.Path, probe.Above) || files.Within(f.Path, "tmp") && !told
	}):
		return "may use /tmp, which only the sandbox keeps private"
	}
	return ""
}

// compile returns p as a script of stock commands, or why it cannot be one.
func compile(p *probe.Probe) ([]byte, error) {
	switch {
	case p.Quarantine != "":
		return nil, errors.New("quarantined")
	case len(p.Ignore) > 0:
		return nil, errors.New("has a relaxed comparison")
	case p.Pinned():
		return nil, errors.New("pins the clock, the user or the disk")
	case oracle.HasDigest(p):
		return nil, errors.New("has only the digest of a long output")
	case bindingPattern.Match(probe.Format(p)):
		return nil, errors.New("binds a random value")
	}
	c := compiler{probe: p}
	c.script.WriteString("# " + marker + "\n")
	for i := range p.Steps {
		s := &p.Steps[i]
		if why := obstacle(s); why != "" {
			return nil, errors.New(why)
		}
		c.prefix = strconv.Itoa(i+1) + "."
		c.call(s, i == 0)
		c.expect(outcome(&s.Want))
	}
	// The order of stdout and stderr takes a second pass, in a folder of its own.
	for i := 0; i < len(p.Steps) && slices.ContainsFunc(p.Steps[i:], func(s probe.Step) bool { return s.Merge }); i++ {
		c.prefix, c.merged = "merged"+strconv.Itoa(i+1)+".", true
		if c.call(&p.Steps[i], i == 0); p.Steps[i].Merge {
			c.expect(lines(p.Steps[i].Want.Merged))
		}
	}
	return txtar.Format(&txtar.Archive{Comment: []byte(c.script.String()), Files: c.sections}), c.err
}

type compiler struct {
	probe    *probe.Probe
	script   strings.Builder
	sections []txtar.File
	prefix   string
	merged   bool // in the second pass
	err      error
}

func (c *compiler) section(name, data string) string {
	c.sections = append(c.sections, txtar.File{Name: c.prefix + name, Data: []byte(data)})
	return c.prefix + name
}

// withFolders returns the files and the folders above them, which the first step dates too.
func withFolders(files []probe.File) []probe.File {
	all := map[string]probe.File{}
	for _, f := range files {
		all[f.Path] = f
		for dir := path.Dir(f.Path); dir != "." && f.Kind != probe.Absent && all[dir].Kind == ""; dir = path.Dir(dir) {
			all[dir] = probe.File{Path: dir, Kind: probe.Folder, Mode: probe.FolderMode}
		}
	}
	files = slices.Collect(maps.Values(all))
	probe.SortFiles(files)
	return files
}

func (c *compiler) call(call *probe.Step, first bool) {
	words := []string{"exec", "call"}
	option := func(name, value string) { words = append(words, quote("-"+name+"="+value)) }
	for _, on := range []struct {
		name string
		is   bool
	}{{"second", c.merged}, {"merge", c.merged && call.Merge}, {"format1", c.probe.Format1}, {"lingers", call.Want.Running}} {
		if on.is {
			option(on.name, "true")
		}
	}
	given := call.Files
	if first {
		given = withFolders(given)
	}
	for i, f := range given {
		data, date := strings.ReplaceAll(word(f.Data), ",", "%2C"), ""
		if f.Kind == probe.Plain {
			data = c.section("file"+strconv.Itoa(i+1), lines(f.Data))
		}
		if f.Age != 0 {
			date = f.Age.String()
		} else if first || !f.ModTime.IsZero() {
			date = cmp.Or(f.ModTime, probe.Epoch).Format(time.RFC3339Nano)
		}
		option("file", fmt.Sprintf("%s,%04o,%s,%s,%s", f.Kind, f.UnixMode(), date, data, word(probe.Quote(f.Path))))
	}
	for _, path := range c.probe.Private {
		option("private", word(probe.Quote(path)))
	}
	for _, name := range call.Unset {
		option("unset", word(probe.Quote(name)))
	}
	for _, name := range slices.Sorted(maps.Keys(call.Env)) {
		option("env", word(probe.Quote(name)+"="+call.Env[name]))
	}
	if call.Dir != "" {
		option("dir", word(probe.Quote(call.Dir)))
	}
	if call.Umask != "" {
		option("umask", "0"+call.Umask)
	}
	if c.probe.Timeout != 0 {
		option("timeout", c.probe.Timeout.String())
	}
	switch call.Stdin.Device {
	case probe.Pipe:
		option("pipe", c.section("stdin", lines(call.Stdin.Data)))
	case probe.Regular:
		option("stdin-file", c.section("stdin", lines(call.Stdin.Data)))
	}
	for _, fd := range slices.Sorted(maps.Keys(call.Extra)) {
		option("pipe", c.section("fd"+strconv.Itoa(fd), lines(call.Extra[fd])))
	}
	for i, device := range []probe.Device{call.Stdout, call.Stderr} {
		if device == probe.Full {
			option("full", strconv.Itoa(i+1))
		}
	}
	words = append(words, "--", quote(word(probe.Quote(c.probe.Program))))
	for _, arg := range call.Args {
		// testscript takes a last "&" or "&name&" as "run in the background".
		text := word(arg)
		if strings.HasPrefix(text, "&") {
			text = "%26" + text[1:]
		}
		words = append(words, quote(text))
	}
	c.script.WriteString("\n" + strings.Join(words, " ") + "\n")
}

// outcome returns what the test's call command prints for an outcome.
func outcome(o *probe.Outcome) string {
	status := string(o.Status)
	if name, ok := strings.CutPrefix(status, "signal "); ok {
		status = "signal " + strings.TrimPrefix(name, "SIG")
		if n := unix.SignalNum(name); n != 0 {
			status = "signal " + strconv.Itoa(int(n))
		}
	}
	text := status + "\nstdout\n" + lines(o.Stdout) + "stderr\n" + lines(o.Stderr)
	if o.Unread != 0 {
		text += fmt.Sprintf("unread %d\n", o.Unread)
	}
	for _, f := range o.Changes {
		text += fmt.Sprintf("%+q %s", probe.Text(f.Path).Expand(nil), f.Kind)
		if f.Kind == probe.Plain || f.Kind == probe.Folder {
			text += fmt.Sprintf(" %04o", f.UnixMode())
		}
		text += "\n" + lines(f.Data)
		if f.Modified+f.Accessed != "" {
			text += "times " + f.Modified + "," + f.Accessed + "\n"
		}
	}
	return text
}

// expect writes the check that the last call command printed the text.
func (c *compiler) expect(text string) {
	if !markPattern.MatchString(text) {
		c.script.WriteString("cmp stdout " + c.section("want", text) + "\n")
		return
	}
	pattern := markPattern.ReplaceAllStringFunc(regexp.QuoteMeta(text), func(mark string) string {
		m := markPattern.FindStringSubmatch(mark)
		expr := probe.Masks[m[1]]
		if m[2] != "" && !strings.HasSuffix(expr, "]+") {
			c.err = errors.New("has a mask that cannot be exported")
		} else if m[2] != "" {
			expr = strings.ReplaceAll(expr, "]+", "]{"+m[2]+"}")
		}
		return "(?:" + expr + ")"
	})
	c.script.WriteString("stdout " + quote(`\A`+strings.ReplaceAll(pattern, "\n", `\n`)+`\z`) + "\n")
}
