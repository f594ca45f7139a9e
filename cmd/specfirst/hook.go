package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/oracle/suite"
)

// runStopHook follows the contract of Claude Code's Stop hook: exit 2 keeps the
// model working and shows it stderr, while exit 1 shows stderr to the user.
func runStopHook(check func() (*gate.Result, string, error)) error {
	const block, warn = cli.Exit(2), cli.Exit(1)
	var event struct {
		Cwd    string `json:"cwd"`
		Active bool   `json:"stop_hook_active"` // it is already going on because of a hook
	}
	err := json.NewDecoder(os.Stdin).Decode(&event)
	if err == nil {
		err = os.Chdir(cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), event.Cwd, "."))
	}
	if err != nil {
		cli.Notef("specfirst: reading the hook's event: %v", err)
		return warn
	}
	result, feedback, err := check()
	switch {
	case errors.Is(err, suite.ErrFrozenChanged) && !event.Active:
		cli.Notef("specfirst: %v", suite.ErrFrozenChanged.Error()+"; restore the oracles")
		return block
	case err != nil:
		cli.Notef("specfirst: %s", cli.Explain(err))
		return warn
	case result.OK():
		return nil
	case !result.Fails():
		cli.Notef("specfirst: %s", feedback)
		return warn
	case event.Active && !result.Moved:
		cli.Notef("specfirst: the gate still fails and the last turn changed nothing, so the model may stop.\n%s", feedback)
		return warn
	}
	cli.Notef("%s", feedback)
	return block
}
