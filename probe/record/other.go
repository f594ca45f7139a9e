//go:build !linux

package record

import (
	"errors"
	"os/exec"
)

func tracerCommand() (*exec.Cmd, error) { return nil, errors.New("recording needs Linux") }
