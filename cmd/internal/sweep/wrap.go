package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/probe/files"
)

// wrapped returns the command that runs a cell inside the plan's wrapper.
func (p *Plan) wrapped(c Cell) (argv []string, err error) {
	self, err := os.Executable()
	fill := strings.NewReplacer(
		"{task}", c.Task.Name, "{out}", p.Out, "{bin}", filepath.Dir(self),
		"{image}", "programbench/"+strings.ReplaceAll(c.Task.Name, "__", "_1776_")+":task_cleanroom_v6")
	for _, word := range p.Wrap {
		argv = append(argv, fill.Replace(word))
	}
	return append(argv, self, "cell", p.Out, c.ID()), err
}

// runWrapped runs a cell in another process, which leaves its outcome or its error in the cell's folder.
func (p *Plan) runWrapped(ctx context.Context, c Cell) error {
	const grace, mostSaid = 30 * time.Second, 2000
	argv, err := p.wrapped(c)
	if err := errors.Join(err, p.checkBudget(), os.RemoveAll(filepath.Join(p.Dir(c), ErrorFile))); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	// A container's client passes this signal on. Were it killed, the cell would keep running.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, grace
	said, err := cmd.CombinedOutput()
	if p.Finished(c) {
		cli.Notef("%s: finished", c.ID())
		return nil
	} else if err := cmp.Or(ctx.Err(), p.checkBudget()); err != nil {
		return err
	}
	err = fmt.Errorf("%s left no result (%w): %s", argv[0], cmp.Or(err, errors.New("does it share the sweep's folder?")), said[max(0, len(said)-mostSaid):])
	cli.Notef("%s: %v", c.ID(), err)
	return errors.Join(err, p.NoteFailure(c, err))
}

// NoteFailure gives an unfinished cell an error, unless it has written one itself.
func (p *Plan) NoteFailure(c Cell, err error) error {
	if file := filepath.Join(p.Dir(c), ErrorFile); !p.Finished(c) && !files.Exists(file) {
		return files.Write(file, []byte(err.Error()+"\n"))
	}
	return nil
}
