//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"

	"github.com/specfirst/specfirst/probe"
)

func workerCommand(config) (*exec.Cmd, error) {
	return nil, errors.New("running probes needs Linux")
}

// LayOut needs Linux.
func LayOut(string, *probe.Call, probe.Vars) error {
	return errors.New("laying out a probe needs Linux")
}
