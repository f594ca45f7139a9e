package record

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"
	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

// A Journal is the path of a folder where calls wait until they are verified.
// It holds paths and files of the user's machine, so it is private and apart
// from the evidence:
//
//	AGENT/RUN/N.call   a finished call
//	AGENT/RUN/N.kept   one that is in the evidence, and that later calls may join
//	AGENT/chains       which of those belong together
type Journal string

const (
	callSuffix = ".call"
	keptSuffix = ".kept"
)

// lock keeps others from collecting until unlock is called.
func (j Journal) lock() (unlock func(), err error) {
	if err := os.MkdirAll(string(j), 0o700); err != nil {
		return nil, err
	}
	return lockedfile.MutexAt(filepath.Join(string(j), ".lock")).Lock()
}

// begin makes the folder of a session, which is live until the file is closed.
func (j Journal) begin(agent string) (string, *os.File, error) {
	if err := os.MkdirAll(filepath.Join(string(j), agent), 0o700); err != nil {
		return "", nil, err
	}
	// It is locked before it gets a name that Collect looks at.
	hidden, err := os.MkdirTemp(filepath.Join(string(j), agent), ".new")
	if err != nil {
		return "", nil, err
	}
	f, err := os.Open(hidden)
	if err != nil {
		return "", nil, err
	}
	dir := filepath.Join(string(j), agent, probe.NewRun())
	if err := errors.Join(unix.Flock(int(f.Fd()), unix.LOCK_EX), os.Rename(hidden, dir)); err != nil {
		return "", nil, errors.Join(err, f.Close())
	}
	return dir, f, nil
}

func isLive(dir string) bool {
	f, err := os.Open(dir)
	if err != nil {
		return true
	}
	defer f.Close()
	return unix.Flock(int(f.Fd()), unix.LOCK_SH|unix.LOCK_NB) != nil
}

// A Pending is a probe that waits in the journal.
type Pending struct {
	// Replaces holds the IDs of stored probes whose calls this one continues.
	Replaces []string
	// Stored is for the caller to set to the IDs under which it stored the probe.
	Stored []string

	chain *chain
}

// Draft reads the probe.
func (p *Pending) Draft() (probe.Draft, error) {
	calls := make([]*call, len(p.chain.Calls))
	for i, name := range p.chain.Calls {
		calls[i] = &call{}
		err := files.LoadGob(name+callSuffix, calls[i])
		if errors.Is(err, fs.ErrNotExist) {
			err = files.LoadGob(name+keptSuffix, calls[i])
		}
		if err != nil {
			return probe.Draft{}, err
		}
	}
	if p.chain.tooLong {
		calls[0].tooLarge("it depends on 1000 earlier calls")
		calls[0].Files = nil
	}
	return newDraft(calls), nil
}

// Collect hands store the probes of each agent's ended sessions, in the order
// of their calls. They leave the journal only if store returns nil, so a call
// survives whatever happens to the process that verifies it.
func (j Journal) Collect(store func(agent string, probes []*Pending) error) error {
	if _, err := os.Stat(string(j)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	unlock, err := j.lock()
	if err != nil {
		return err
	}
	defer unlock()
	for _, dir := range subfolders(string(j)) {
		if err := collectAgent(dir, store); err != nil {
			return err
		}
	}
	return nil
}

func subfolders(dir string) []string {
	var dirs []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() && entry.Name()[0] != '.' {
			dirs = append(dirs, filepath.Join(dir, entry.Name()))
		}
	}
	return dirs
}

func collectAgent(dir string, store func(string, []*Pending) error) error {
	sessions := slices.DeleteFunc(subfolders(dir), isLive)
	var open []*chain
	if err := files.LoadGob(filepath.Join(dir, "chains"), &open); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	inChain := callsOf(open)
	joiner := newJoiner(slices.DeleteFunc(open, func(ch *chain) bool { return !ch.open() }))
	var list []string
	for _, session := range sessions {
		entries, _ := os.ReadDir(session)
		for _, entry := range entries {
			file := filepath.Join(session, entry.Name())
			if entry.Name()[0] != '.' {
				list = append(list, file)
			}
			if name, isNew := strings.CutSuffix(file, callSuffix); isNew && !inChain[name] {
				var c call
				if err := files.LoadGob(file, &c); err != nil {
					return err
				}
				joiner.add(name, &c)
			}
		}
	}
	var pending []*Pending
	for _, ch := range joiner.chains {
		if ch.fresh {
			pending = append(pending, &Pending{Replaces: ch.Stored, chain: ch})
		}
	}
	if len(pending) > 0 {
		if err := store(filepath.Base(dir), pending); err != nil {
			return err
		}
	}
	for _, p := range pending {
		p.chain.Stored = p.Stored
	}
	if len(list) == 0 && len(sessions) == 0 {
		return nil
	}
	return tidy(dir, sessions, list, slices.DeleteFunc(joiner.chains, func(ch *chain) bool { return !ch.open() }))
}

func callsOf(chains []*chain) map[string]bool {
	names := map[string]bool{}
	for _, ch := range chains {
		for _, name := range ch.Calls {
			names[name] = true
		}
	}
	return names
}

// tidy removes the files that no open chain needs.
func tidy(dir string, sessions, list []string, open []*chain) error {
	err := files.SaveGob(filepath.Join(dir, "chains"), open)
	if err != nil {
		return err
	}
	needed := callsOf(open)
	for _, file := range list {
		if name := strings.TrimSuffix(file, filepath.Ext(file)); needed[name] {
			err = errors.Join(err, os.Rename(file, name+keptSuffix))
		} else {
			err = errors.Join(err, os.Remove(file))
		}
	}
	for _, session := range sessions {
		_ = os.Remove(session) // if it is empty
	}
	return err
}
