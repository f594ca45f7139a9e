package oracle

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

// Acceptances are the differences that a candidate is meant to have, by the ID of the oracle.
type Acceptances map[string]Acceptance

// An Acceptance covers one outcome of a candidate, so any other change there still fails.
type Acceptance struct {
	Digest string // of the differences; see [DigestOf]
	Why    string
}

// anyDigits starts a digest that holds whatever the digits are.
const anyDigits = "~"

var digits = regexp.MustCompile(`[0-9]+`)

// DigestOf identifies what a candidate did in the parts that differ. With loose, it is the
// same for texts that differ only in their numbers, such as a time or a process ID.
func DigestOf(differences []Difference, loose bool) (digest string) {
	sum := sha256.New()
	for _, d := range differences {
		got := string(d.Got)
		if loose && d.Part != Exit {
			digest, got = anyDigits, digits.ReplaceAllString(got, "0")
		}
		fmt.Fprintf(sum, "%d %q %q %q\n", d.Step, d.Part, d.Name, got)
	}
	return fmt.Sprintf("%s%.8x", digest, sum.Sum(nil))
}

func (a Acceptance) covers(differences []Difference) bool {
	return len(differences) > 0 && a.Digest == DigestOf(differences, strings.HasPrefix(a.Digest, anyDigits))
}

var acceptanceLine = regexp.MustCompile(`^(\S+)\s+(~?[0-9a-fA-F]{16})\s+(\S.*)$`)

// ReadAcceptances reads those of an evidence folder, which need not have any.
func ReadAcceptances(evidence probe.Evidence) (Acceptances, error) {
	all := Acceptances{}
	data, err := files.Read(evidence.AcceptedPath(), files.MaxText)
	if errors.Is(err, fs.ErrNotExist) {
		return all, nil
	}
	for i, line := range strings.Split(string(files.Clean(data)), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		m := acceptanceLine.FindStringSubmatch(line)
		if m == nil {
			return nil, fmt.Errorf("%s:%d: a line has the ID of an oracle, the digest of an outcome, and a reason", evidence.AcceptedPath(), i+1)
		}
		all[m[1]] = Acceptance{strings.ToLower(m[2]), m[3]}
	}
	return all, err
}

// Write stores the acceptances, a line for each and sorted by ID, so that two branches merge.
// Comments that the file has stay, at its top.
func (all Acceptances) Write(evidence probe.Evidence) error {
	var b strings.Builder
	old, _ := files.Read(evidence.AcceptedPath(), files.MaxText)
	for line := range strings.SplitSeq(string(files.Clean(old)), "\n") {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			b.WriteString(line + "\n")
		}
	}
	if b.Len() == 0 {
		b.WriteString("# Differences that are meant: the oracle, a digest of what the candidate does, and why.\n")
	}
	for _, id := range slices.Sorted(maps.Keys(all)) {
		fmt.Fprintf(&b, "%s  %s  %s\n", id, all[id].Digest, strings.Join(strings.Fields(all[id].Why), " "))
	}
	return files.Write(evidence.AcceptedPath(), []byte(b.String()))
}
