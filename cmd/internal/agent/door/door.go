// Package door lets an agent in a sandbox call a reference that it cannot read.
//
// The agent runs a stub, which passes its arguments, environment and descriptors
// over a socket. A server beside the sandbox runs the reference with them, under
// the recorder, and passes back its status. Both are the current executable
// started again.
package door

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/record"
	"github.com/specfirst/specfirst/probe/sandbox"
)

const (
	serverWord = "specfirst-door"
	// A stub ends with its socket's path, padded with NULs, and the mark.
	stubMark    = "\x00specfirst stub\x00"
	trailerSize = 128
)

// A Door leads to one reference, for one agent.
type Door struct {
	dir    string
	helper sandbox.Helper
}

// New makes a door whose calls are recorded in the journal.
func New(target record.Target, journal record.Journal, agent string) (*Door, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(sandbox.ShortTemp(), "sfd")
	if err != nil {
		return nil, err
	}
	// The copy has a path that tells nothing, and nothing beside it.
	inner, reference := filepath.Join(dir, "t"), filepath.Join(dir, "r", target.Name)
	d := &Door{dir: dir}
	d.helper = sandbox.Helper{
		Argv: []string{self, serverWord, d.socket(), inner, reference, string(journal), agent},
		Read: []string{filepath.Dir(reference)}, Write: []string{inner, string(journal)}, Share: []string{filepath.Dir(d.socket())},
	}
	for _, path := range []string{inner, filepath.Dir(reference), filepath.Dir(d.socket()), string(journal)} {
		err = errors.Join(err, os.MkdirAll(path, 0o700))
	}
	if err = errors.Join(err, source.Copy(target.Path, reference), d.WriteStub(d.Stub())); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Door) socket() string { return filepath.Join(d.dir, "s", "socket") }

// Helper returns the server, for a shell to start.
func (d *Door) Helper() sandbox.Helper { return d.helper }

// Stub returns the path of a stub that the agent cannot change.
func (d *Door) Stub() string { return filepath.Join(d.dir, "s", "reference") }

// WriteStub writes a stub to path. It is a whole executable rather than a script,
// as "go build" refuses to replace anything else.
func (d *Door) WriteStub(path string) error {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer self.Close()
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	trailer := make([]byte, trailerSize)
	copy(trailer, d.socket())
	copy(trailer[trailerSize-len(stubMark):], stubMark)
	_, err = io.Copy(f, self)
	_, err2 := f.Write(trailer)
	return errors.Join(err, err2, f.Close())
}

// Close removes the door.
func (d *Door) Close() error { return files.RemoveAll(d.dir) }

// SocketOf returns the socket of the stub at path, or "" if that is no stub.
func SocketOf(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	trailer := make([]byte, trailerSize)
	_, _ = f.ReadAt(trailer, info.Size()-trailerSize)
	if socket, ok := strings.CutSuffix(string(trailer), stubMark); ok {
		return strings.TrimRight(socket, "\x00")
	}
	return ""
}
