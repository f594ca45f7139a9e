// Package stophook lets a check act as the Stop hook of a coding agent, and sets that hook up.
//
// Claude Code and Codex run such a hook when the model wants to end its turn, with an event as
// JSON on stdin. For both, exit 2 keeps the model working and shows it stderr. They differ in
// how a hook speaks to the user: Claude Code shows stderr after exit 1, while Codex wants exit 0
// and JSON on stdout.
package stophook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/probe/files"
)

// The agents.
const (
	Claude = "claude"
	Codex  = "codex"
)

// A Hook is the flag --stop-hook.
type Hook struct{ agent string }

// Register adds the flag to a command.
func (h *Hook) Register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&h.agent, "stop-hook", "", "act as a Stop hook of Claude Code, or with --stop-hook=codex of that `agent`")
	cmd.Flags().Lookup("stop-hook").NoOptDefVal = Claude
}

// On reports whether the flag was given.
func (h *Hook) On() bool { return h.agent != "" && h.agent != "false" }

// An Answer is the outcome of a check. One that neither passes nor fails has no verdict.
type Answer struct {
	Passes, Fails bool
	Moved         bool // the failures are not the very same as last time
	Feedback      string
}

// Run runs a check in the project's folder, and answers the agent.
func (h *Hook) Run(check func() (Answer, error)) error {
	const block = cli.Exit(2)
	if !slices.Contains([]string{Claude, Codex, "true"}, h.agent) {
		return fmt.Errorf("--stop-hook takes %s or %s, not %q", Claude, Codex, h.agent)
	}
	var event struct {
		Cwd    string `json:"cwd"`
		Active bool   `json:"stop_hook_active"` // it is already going on because of a hook
	}
	err := json.NewDecoder(os.Stdin).Decode(&event)
	if err == nil {
		err = os.Chdir(h.projectDir(cmp.Or(event.Cwd, ".")))
	}
	if err != nil {
		return h.tell("specfirst: reading the hook's event: " + err.Error())
	}
	answer, err := check()
	switch {
	case err != nil:
		return h.tell("specfirst: " + cli.Explain(err))
	case answer.Passes:
		return h.tell("")
	case !answer.Fails:
		return h.tell("specfirst: " + answer.Feedback)
	case event.Active && !answer.Moved:
		return h.tell("specfirst: the check still fails and the last turn changed nothing, so the model may stop.\n" + answer.Feedback)
	}
	cli.Notef("%s", answer.Feedback)
	return block
}

// projectDir returns the folder in which the hook was set up. The agent may work in one below it.
func (h *Hook) projectDir(cwd string) string {
	if h.agent != Codex {
		return cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), cwd)
	}
	home, _ := os.UserHomeDir()
	for dir := cwd; dir != filepath.Dir(dir) && dir != home; dir = filepath.Dir(dir) {
		if files.Exists(dir, layouts[Codex].settings) {
			return dir
		}
	}
	return cwd
}

// tell lets the model stop, with a message for the user if there is any.
func (h *Hook) tell(message string) error {
	if h.agent == Codex {
		return json.NewEncoder(os.Stdout).Encode(struct {
			Message string `json:"systemMessage,omitempty"`
		}{message})
	} else if message == "" {
		return nil
	}
	cli.Notef("%s", message)
	return cli.Exit(1)
}
