package export

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/sys/unix"
	"golang.org/x/tools/txtar"

	"github.com/specfirst/specfirst/probe"
)

// standIn marks where a placeholder or mask goes while text is encoded.
const standIn = "/specfirst-9f4e1c7a/"

var (
	maskPattern    = regexp.MustCompile(`\{\{([a-z]+)(?: ([1-9][0-9]{0,2}))?\}\}`)
	bindingPattern = regexp.MustCompile(`\{\{(?:[a-z]+(?: [0-9]+)? as )?v[0-9]+\}\}`)
	markPattern    = regexp.MustCompile(standIn + `([a-z]+)([0-9]*)/`)
)

// compile returns p as a script of stock commands, or why it cannot be one.
func compile(p *probe.Probe) ([]byte, error) {
	switch {
	case p.Quarantine != "":
		return nil, errors.New("quarantined")
	case len(p.Ignore) > 0:
		return nil, errors.New("has a relaxed comparison")
	case bindingPattern.Match(probe.Format(p)):
		return nil, errors.New("binds a random value")
	}
	c := compiler{probe: p}
	c.script.WriteString("# " + marker + "\n")
	for i := range p.Steps {
		switch s := &p.Steps[i]; {
		case s.Terminal != probe.Size{}:
			return nil, errors.New("needs a terminal")
		case s.Want.Status == probe.CutOff:
			return nil, errors.New("its output never ends")
		case slices.ContainsFunc(s.Want.Changes, func(f probe.File) bool { return probe.Text(f.Path).Masked() }):
			return nil, errors.New("the name of a file varies")
		default:
			c.prefix = strconv.Itoa(i+1) + "."
			c.call(&s.Call, i == 0)
			c.expect(&s.Want)
		}
	}
	return txtar.Format(&txtar.Archive{Comment: []byte(c.script.String()), Files: c.sections}), c.err
}

type compiler struct {
	probe    *probe.Probe
	script   strings.Builder
	sections []txtar.File
	prefix   string
	err      error
}

func (c *compiler) section(name, data string) string {
	c.sections = append(c.sections, txtar.File{Name: c.prefix + name, Data: []byte(data)})
	return c.prefix + name
}

func (c *compiler) call(call *probe.Call, first bool) {
	words := []string{"exec", "call"}
	option := func(name, value string) { words = append(words, quote("-"+name+"="+value)) }
	for i, f := range call.Files {
		data, date := strings.ReplaceAll(word(f.Data), ",", "%2C"), ""
		if f.Kind == probe.Plain {
			data = c.section("file"+strconv.Itoa(i+1), lines(f.Data))
		}
		if f.Age != 0 {
			date = f.Age.String()
		} else if first || !f.ModTime.IsZero() {
			date = cmp.Or(f.ModTime, probe.Epoch).Format(time.RFC3339Nano)
		}
		option("file", fmt.Sprintf("%s,%04o,%s,%s,%s", f.Kind, uint32(f.Mode), date, data, word(probe.Quote(f.Path))))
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

// expect writes the check of what the test's call command prints.
func (c *compiler) expect(o *probe.Outcome) {
	status := string(o.Status)
	if name, ok := strings.CutPrefix(status, "signal "); ok {
		status = "signal " + strings.TrimPrefix(name, "SIG")
		if n := unix.SignalNum(name); n != 0 {
			status = "signal " + strconv.Itoa(int(n))
		}
	}
	text := status + "\nstdout\n" + lines(o.Stdout) + "stderr\n" + lines(o.Stderr)
	for _, f := range o.Changes {
		text += fmt.Sprintf("%+q %s", probe.Text(f.Path).Expand(nil), f.Kind)
		if f.Kind == probe.Plain || f.Kind == probe.Folder {
			text += fmt.Sprintf(" %04o", uint32(f.Mode))
		}
		text += "\n" + lines(f.Data)
	}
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

func quote(s string) string {
	if probe.ShellWord(s) == s {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", "''") + "'"
}

// encode agrees with the function of that name in the exported test.
func encode(t probe.Text) string {
	vars := probe.Vars{"path": standIn + "PATH"}
	for _, area := range probe.Areas {
		vars[area] = standIn + strings.ToUpper(area)
	}
	s := probe.Text(maskPattern.ReplaceAllStringFunc(string(t), func(mask string) string {
		if m := maskPattern.FindStringSubmatch(mask); probe.Masks[m[1]] != "" {
			return standIn + m[1] + m[2] + "/"
		}
		return mask
	})).Expand(vars)
	var b strings.Builder
	for i, r := range s {
		switch {
		case r == '\n' || r == '\t' || r != '%' && r != unicode.ReplacementChar && unicode.IsPrint(r) && !strings.HasPrefix(s[i:], "{{"):
			b.WriteRune(r)
		case r == unicode.ReplacementChar && !strings.HasPrefix(s[i:], string(r)):
			fmt.Fprintf(&b, "%%%02X", s[i])
		default:
			b.WriteString(url.QueryEscape(string(r)))
		}
	}
	text := b.String()
	for name, value := range vars {
		text = strings.ReplaceAll(text, value, "{{"+name+"}}")
	}
	return text
}

func word(t probe.Text) string { return strings.ReplaceAll(encode(t), "\n", "%0A") }

func lines(t probe.Text) string {
	text := encode(t)
	if text == "" {
		return ""
	}
	if !strings.HasSuffix(text, "\n") {
		text += "%\n"
	}
	return ">" + strings.ReplaceAll(text[:len(text)-1], "\n", "\n>") + "\n"
}
