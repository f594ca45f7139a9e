package stophook

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
	"github.com/tidwall/sjson"

	"github.com/specfirst/specfirst/probe/files"
)

//go:embed *.md
var instructions embed.FS

// layouts says where each agent reads its hooks and its instructions.
var layouts = map[string]struct{ settings, instructions, flag string }{
	Claude: {".claude/settings.json", "CLAUDE.md", "--stop-hook"},
	Codex:  {".codex/hooks.json", "AGENTS.md", "--stop-hook=codex"},
}

// A Loop is a check that an agent must pass.
type Loop struct {
	Name     string // of its instructions, such as "porting"
	Check    string // the command, which starts with Verb
	Verb     string // such as "specfirst gate"; an earlier hook that starts so is replaced
	Evidence string // the folder
	Dir      string // the flag that names that folder, with a space before it, or ""
}

// Install sets up the hook and the instructions of each loop in the present folder, and returns
// the files. Whatever else they hold stays. If one cannot be read, nothing is written.
func Install(agent string, loops ...Loop) (paths []string, err error) {
	layout, known := layouts[strings.ToLower(agent)]
	if !known {
		return nil, fmt.Errorf("unknown agent %q; choose %s or %s", agent, Claude, Codex)
	}
	paths = []string{layout.settings, layout.instructions}
	texts := make([]string, len(paths))
	for i, path := range paths {
		data, err := files.Read(path, files.MaxText)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		texts[i] = string(data)
	}
	for _, loop := range loops {
		if texts[0], err = withHook(texts[0], loop.Verb, loop.Check+" "+layout.flag); err != nil {
			return nil, fmt.Errorf("%s %w", layout.settings, err)
		}
		if texts[1], err = withInstructions(texts[1], loop); err != nil {
			return nil, err
		}
	}
	for i, path := range paths {
		// Written in place, as the file may be a link, or be kept from other users.
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(texts[i]), 0o666)); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// withHook returns settings with a Stop hook that runs command.
func withHook(settings, verb, command string) (string, error) {
	const seconds = 600
	settings = cmp.Or(strings.TrimSpace(string(files.Clean([]byte(settings)))), "{}")
	hooks, stop := gjson.Get(settings, "hooks"), gjson.Get(settings, "hooks.Stop")
	if !gjson.Valid(settings) || !gjson.Parse(settings).IsObject() || hooks.Exists() && !hooks.IsObject() || stop.Exists() && !stop.IsArray() {
		return "", errors.New("is not a JSON object with a list at hooks.Stop; mend it first")
	}
	path, value := "hooks.Stop.-1", any(map[string]any{"hooks": []any{map[string]any{"type": "command", "command": command, "timeout": seconds}}})
	for i, group := range stop.Array() {
		for j, hook := range group.Get("hooks").Array() {
			if old := hook.Get("command").String(); strings.HasPrefix(old, verb+" ") && strings.Contains(old, "--stop-hook") {
				path, value = fmt.Sprintf("hooks.Stop.%d.hooks.%d.command", i, j), command
			}
		}
	}
	settings, err := sjson.Set(settings, path, value)
	return string(pretty.Pretty([]byte(settings))), err
}

// withInstructions returns a text with a loop's section at its end, or in place of an earlier one.
func withInstructions(text string, loop Loop) (string, error) {
	start, end := "<!-- specfirst: "+loop.Name+" -->", "<!-- specfirst: end of "+loop.Name+" -->"
	var body strings.Builder
	if err := template.Must(template.ParseFS(instructions, loop.Name+".md")).Execute(&body, loop); err != nil {
		return "", err
	}
	section, newline := start+"\n"+body.String()+end, "\n"
	if strings.Contains(text, "\r\n") {
		section, newline = strings.ReplaceAll(section, "\n", "\r\n"), "\r\n"
	}
	if i, j := strings.Index(text, start), strings.Index(text, end); i >= 0 && j > i {
		return text[:i] + section + text[j+len(end):], nil
	} else if text != "" {
		text = strings.TrimSuffix(text, newline) + newline + newline
	}
	return text + section + newline, nil
}
