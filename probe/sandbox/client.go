package sandbox

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/specfirst/specfirst/probe/files"
)

// workerName is the argv[0] that makes this executable a worker.
const workerName = "specfirst-sandbox"

// config is the first message to a worker.
type config struct {
	ShellOptions
	Shell   bool   // it runs commands, not jobs
	Scratch string // an empty folder that belongs to the worker
	Path    string // $PATH

	also []string // readable, even where hidden
}

type request struct {
	Job     *Job
	Command *Command
}

type reply struct {
	Result Result
	Output Output
	Error  string
}

// A worker is the pool's end of a worker process. The process ends all that it
// started, and then itself, when its stdin is closed.
type worker struct {
	config config
	cmd    *exec.Cmd
	stdin  io.Closer
	enc    *gob.Encoder
	dec    *gob.Decoder
	once   sync.Once
}

// searchPath returns $PATH without the folders that this user may not enter, as after su.
// With one of those, a command that does not exist is reported as forbidden.
func searchPath() string {
	return strings.Join(slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		_, err := os.Stat(dir + "/.")
		return errors.Is(err, fs.ErrPermission)
	}), ":")
}

func startWorker(c config) (*worker, error) {
	cmd, err := workerCommand(c)
	if err != nil {
		return nil, err
	}
	if c.Scratch, err = os.MkdirTemp(ShortTemp(), "sf"); err != nil {
		return nil, err
	}
	c.Path = searchPath()
	w := &worker{config: c, cmd: cmd}
	cmd.Stderr = os.Stderr
	stdin, err1 := cmd.StdinPipe()
	stdout, err2 := cmd.StdoutPipe()
	if err = errors.Join(err1, err2); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(c.Scratch))
	}
	w.stdin, w.enc, w.dec = stdin, gob.NewEncoder(stdin), gob.NewDecoder(bufio.NewReaderSize(stdout, 64<<10))
	ready, err := w.call(context.Background(), c)
	if err == nil && ready.Error != "" {
		err = errors.New(ready.Error)
	}
	if err != nil {
		w.stop()
		return nil, err
	}
	return w, nil
}

func (w *worker) call(ctx context.Context, message any) (r reply, err error) {
	defer context.AfterFunc(ctx, func() { _ = w.stdin.Close() })()
	if err = w.enc.Encode(message); err == nil {
		err = w.dec.Decode(&r)
	}
	if ctx.Err() != nil {
		return reply{}, ctx.Err()
	}
	if err != nil {
		return reply{}, fmt.Errorf("the sandbox ended unexpectedly: %w", err)
	}
	return r, nil
}

func (w *worker) stop() {
	w.once.Do(func() {
		_ = w.stdin.Close()
		_ = w.cmd.Wait()
		_ = files.RemoveAll(w.config.Scratch)
	})
}

// ShortTemp returns a place for temporary folders whose path is plain, free of
// links, and short enough for a Unix socket below it.
func ShortTemp() string {
	parent, err := filepath.EvalSymlinks(os.TempDir())
	if err != nil || len(parent) > 24 || !filepath.IsAbs(parent) || !isPlain(parent) {
		return "/tmp"
	}
	return parent
}

func isPlain(path string) bool {
	for _, c := range []byte(path) {
		if c < '-' || c > 'z' || c == ':' || c == '\\' {
			return false
		}
	}
	return true
}
