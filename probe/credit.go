package probe

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/internal/escape"
)

// A Credit says that an agent made a probe.
type Credit struct {
	Agent   string
	ID      string
	Pattern string // the probing pattern that made it, if any
	GreyBox bool   // the agent saw the source or coverage
}

// manual is the agent of probes that no log names.
const manual = "manual"

// CheckAgent reports whether name can name an agent.
func CheckAgent(name string) error {
	if !escape.IsBare(name) || strings.ContainsAny(name, "/:") || name[0] == '.' || len(name) > 100 {
		return fmt.Errorf("%q cannot name an agent; use letters, digits, '.', '-' and '_'", name)
	}
	return nil
}

// NewRun returns a name for one run of an agent. Names sort by time.
func NewRun() string {
	return time.Now().UTC().Format("20060102-150405.000") + "-" + strings.ToLower(rand.Text()[:6])
}

// WriteCredits writes the log of one run of an agent, which [NewRun] names, in place of
// any earlier one. Credit for a probe that is not stored is harmless. So a run that writes
// its log before its probes, and again after them, loses no credit if it is killed.
func (e Evidence) WriteCredits(agent, run string, credits []Credit) error {
	if err := CheckAgent(agent); err != nil {
		return err
	}
	file := filepath.Join(string(e), "agents", agent, run+".log")
	if len(credits) == 0 {
		return removeIfThere(file)
	}
	var b strings.Builder
	for _, c := range credits {
		b.WriteString(c.ID)
		if c.Pattern != "" {
			b.WriteString(" " + c.Pattern)
		}
		if c.GreyBox {
			b.WriteString(" grey-box")
		}
		b.WriteByte('\n')
	}
	return files.Write(file, []byte(b.String()))
}

// HasAgent reports whether some probe was ever credited to the agent.
func (e Evidence) HasAgent(name string) bool {
	_, err := os.Stat(filepath.Join(string(e), "agents", name))
	return err == nil
}

// Credits returns who made each of the entries, in probing order, with each
// pair of agent and probe once.
func (e Evidence) Credits(entries []Entry) ([]Credit, error) {
	var logs []string
	err := filepath.WalkDir(filepath.Join(string(e), "agents"), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".log") {
			logs = append(logs, path)
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	slices.SortStableFunc(logs, func(a, b string) int { return cmp.Compare(filepath.Base(a), filepath.Base(b)) })

	agents := make(map[string][]string, len(entries))
	for _, entry := range entries {
		agents[entry.ID] = nil
	}
	var credits []Credit
	for _, log := range logs {
		data, err := files.Read(log, files.MaxText)
		if err != nil {
			return nil, err
		}
		agent := filepath.Base(filepath.Dir(log))
		for line := range strings.Lines(string(files.Clean(data))) {
			fields := strings.Fields(line)
			if len(fields) == 0 {
				continue
			}
			c := Credit{Agent: agent, ID: fields[0]}
			if known, stored := agents[c.ID]; !stored || slices.Contains(known, agent) {
				continue
			}
			for _, field := range fields[1:] {
				if field == "grey-box" {
					c.GreyBox = true
				} else {
					c.Pattern = field
				}
			}
			agents[c.ID] = append(agents[c.ID], agent)
			credits = append(credits, c)
		}
	}
	for _, entry := range entries {
		if agents[entry.ID] == nil {
			credits = append(credits, Credit{Agent: manual, ID: entry.ID})
		}
	}
	return credits, nil
}
