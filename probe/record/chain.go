package record

import (
	"crypto/sha256"
	"os"
	"slices"
	"time"

	"github.com/specfirst/specfirst/probe"
)

// A chain is calls that belong in one probe, because later ones read files that
// earlier ones made.
type chain struct {
	Calls  []string // journal files, in order
	Files  map[string][sha256.Size]byte
	Stored []string // IDs of the probes made from it so far
	Last   time.Time

	fresh   bool // has calls that are not yet in the evidence
	tooLong bool // continues a chain that has all the steps allowed
}

// chainLife is how long a chain can be continued by a later session.
const chainLife = 12 * time.Hour

// makes reports whether the call left a file that was not there, or was empty.
// A file of the user's that it edits stays the user's.
func (e *entry) makes() bool {
	return e.Use&write != 0 && e.After.Kind == probe.Plain && (e.Before.Kind == probe.Absent || e.Before.Kind == probe.Plain && e.Before.Size == 0)
}

// A joiner sorts calls into chains.
type joiner struct {
	chains []*chain
	owner  map[string]*chain // by path of a file that a chain made
}

func newJoiner(open []*chain) *joiner {
	j := &joiner{chains: open, owner: map[string]*chain{}}
	for _, ch := range open {
		for path := range ch.Files {
			j.owner[path] = ch
		}
	}
	return j
}

func (j *joiner) add(file string, c *call) {
	ch := &chain{Files: map[string][sha256.Size]byte{}, Last: time.Now(), fresh: true}
	j.chains = append(j.chains, ch)
	if c.TooLarge != "" || c.Status.Stopped() {
		ch.Calls = []string{file}
		return
	}
	for path, e := range c.Files {
		earlier := j.owner[path]
		if earlier == nil || earlier == ch || e.Use&read == 0 || earlier.Files[path] != sha256.Sum256([]byte(e.Before.Data)) || e.Before.Kind != probe.Plain {
			continue
		}
		if len(ch.Calls)+len(earlier.Calls) >= probe.MaxSteps {
			ch.Calls, ch.tooLong = []string{file}, true
			earlier.absorb(c, j.owner)
			return
		}
		ch.Calls, ch.Stored = append(ch.Calls, earlier.Calls...), append(ch.Stored, earlier.Stored...)
		for made, sum := range earlier.Files {
			ch.Files[made], j.owner[made] = sum, ch
		}
		*earlier = chain{}
	}
	slices.Sort(ch.Calls)
	ch.Calls = append(ch.Calls, file)
	ch.absorb(c, j.owner)
}

// absorb notes the files that a call of the chain wrote.
func (ch *chain) absorb(c *call, owner map[string]*chain) {
	for path, e := range c.Files {
		if e.Use&write == 0 {
			continue
		}
		earlier := owner[path]
		if earlier != nil {
			delete(earlier.Files, path)
			delete(owner, path)
		}
		if e.makes() || e.After.Kind == probe.Plain && (earlier == ch || earlier != nil && e.Use&read == 0) {
			ch.Files[path], owner[path] = sha256.Sum256([]byte(e.After.Data)), ch
		}
	}
}

// open reports whether a later call could still join the chain.
func (ch *chain) open() bool {
	if time.Since(ch.Last) > chainLife {
		return false
	}
	for path := range ch.Files {
		if _, err := os.Lstat(path); err == nil {
			return true
		}
	}
	return false
}
