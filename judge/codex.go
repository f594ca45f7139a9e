package judge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

type codexCall struct {
	Cmd, Workdir, Chars, Input string
	Command                    json.RawMessage // a string, or argv
}

func (c codexCall) command() string {
	var text string
	var argv []string
	lenient(c.Command, &text)
	lenient(c.Command, &argv)
	for _, word := range argv {
		text += "'" + strings.ReplaceAll(word, "'", `'\''`) + "' "
	}
	return cmp.Or(c.Cmd, text, c.Chars)
}

var (
	execInScript = regexp.MustCompile(`(?s)\bcmd["']?\s*:\s*(?:String\.raw)?("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`(?:[^`\\\\]|\\\\.)*`)")
	scriptString = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|` + "`(?:[^`\\\\]|\\\\.)*`")
)

func readCodex(records []json.RawMessage) (*History, error) {
	h := &History{Format: "Codex"}
	for i, record := range records {
		var line struct {
			Type    string
			Item    struct{ Type, Command string } // of "codex exec --json"
			Payload struct {
				Name, Input, Cwd string
				Arguments        json.RawMessage
				Action           codexCall
			}
		}
		lenient(record, &line)
		p := line.Payload
		h.Dir = cmp.Or(h.Dir, p.Cwd)
		call := p.Action
		decodeArguments(p.Arguments, &call)
		switch script := cmp.Or(p.Input, call.Input); {
		case line.Type == "item.completed" && line.Item.Type == "command_execution":
			h.add(Step{Command: line.Item.Command})
		case line.Type != "response_item":
		case p.Name == "apply_patch":
			h.Steps = append(h.Steps, patchSteps(script, len(h.Steps)+1)...)
		case call.command() != "":
			h.add(Step{Command: call.command(), Dir: call.Workdir})
		case p.Name == "exec":
			if !h.addScript(script) {
				return nil, fmt.Errorf("record %d runs a command that its JavaScript computes, which cannot be read", i+1)
			}
		}
	}
	return h, nil
}

// addScript adds the commands of JavaScript that calls tools.exec_command, and
// reports whether it found them.
func (h *History) addScript(script string) bool {
	literals := execInScript.FindAllStringSubmatch(script, -1)
	for _, m := range literals {
		h.add(Step{Command: unquote(m[1])})
	}
	calls, found := strings.Count(script, "exec_command("), len(literals)
	for _, literal := range scriptString.FindAllString(script, -1) {
		// A command may be held in a variable or a list, so any string may be one.
		if text := unquote(literal); strings.HasPrefix(text, "*** Begin Patch") {
			h.Steps = append(h.Steps, patchSteps(text, len(h.Steps)+1)...)
		} else if calls > len(literals) {
			h.add(Step{Command: text})
			found++
		}
	}
	return calls == 0 || found > 0
}

// unquote reads a string literal of JavaScript or Python, keeping unknown escapes.
func unquote(literal string) string { return unescape(literal[1 : len(literal)-1]) }

func unescape(s string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(s, `\`)
		b.WriteString(before)
		if !found || after == "" {
			return b.String()
		}
		r, _, rest, err := strconv.UnquoteChar(`\`+after, 0)
		switch {
		case err == nil:
			b.WriteRune(r)
			s = rest
		case strings.ContainsRune("\"'`$", rune(after[0])):
			b.WriteByte(after[0])
			s = after[1:]
		default:
			b.WriteByte('\\')
			s = after
		}
	}
}

// patchSteps returns the writes of a patch in the format of apply_patch.
func patchSteps(patch string, number int) []Step {
	var steps []Step
	var texts []*strings.Builder
	for line := range strings.Lines(patch) {
		header, name, _ := strings.Cut(strings.TrimSpace(line), " File: ")
		if header == "*** Add" || header == "*** Update" {
			steps, texts = append(steps, Step{Number: number, Write: name, Append: header != "*** Add"}), append(texts, &strings.Builder{})
		} else if added, ok := strings.CutPrefix(line, "+"); ok && len(steps) > 0 {
			texts[len(texts)-1].WriteString(added)
		}
	}
	for i := range steps {
		steps[i].Text = texts[i].String()
	}
	return steps
}
