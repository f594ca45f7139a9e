package agent

import (
	"embed"
	"io/fs"
	"strings"
	"text/template"
)

// Prompts are templates, by the name of their file.
type Prompts struct{ *template.Template }

// ParsePrompts reads the embedded folder "prompts".
func ParsePrompts(dir fs.FS) Prompts {
	return Prompts{template.Must(template.ParseFS(dir, "prompts/*"))}
}

// Text fills in a prompt. It panics if the prompt does not fit the data.
func (p Prompts) Text(name string, data any) string {
	var b strings.Builder
	if err := p.ExecuteTemplate(&b, name+".md", data); err != nil {
		panic(err)
	}
	return strings.TrimSpace(b.String())
}

//go:embed prompts
var promptFiles embed.FS

var prompts = ParsePrompts(promptFiles)
