//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
)

func workerCommand(config) (*exec.Cmd, error) {
	return nil, errors.New("running probes needs Linux")
}
