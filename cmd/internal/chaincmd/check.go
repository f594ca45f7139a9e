package chaincmd

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/stophook"
	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle/chain"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/show"
)

// A Report is what "chain check" prints as JSON.
type Report struct {
	Holds     int            `json:"holds"`
	Violated  int            `json:"violated"`
	Unknown   int            `json:"unknown"`
	Checks    []chain.Check  `json:"checks"`
	Uncovered []string       `json:"uncovered,omitzero"` // these two only with an instruction
	Unchecked []chain.Waiver `json:"unchecked,omitzero"`
}

func (r *Report) add(checks []chain.Check) {
	r.Checks = append(r.Checks, checks...)
	for _, c := range checks {
		*map[chain.Status]*int{chain.Holds: &r.Holds, chain.Violated: &r.Violated, chain.Unknown: &r.Unknown}[c.Status]++
	}
}

func (r *Report) passes() bool { return chain.Pass(r.Checks) && len(r.Uncovered) == 0 }

func (r *Report) text(verbose bool) string {
	var b strings.Builder
	for _, c := range r.Checks {
		if verbose || c.Status != chain.Holds {
			fmt.Fprint(&b, c)
		}
	}
	for _, w := range r.Unchecked {
		b.WriteString(show.Visible(fmt.Sprintf("unchecked: %q, as: %s\n", w.Quote, w.Why)))
	}
	for _, sentence := range r.Uncovered {
		b.WriteString("no chain quotes: " + show.Visible(sentence) + "\n")
	}
	fmt.Fprintf(&b, "%s: %d hold, %d violated, %d unknown", cli.PassOrFail(r.passes()), r.Holds, r.Violated, r.Unknown)
	if len(r.Uncovered) > 0 {
		fmt.Fprintf(&b, ", %s of the instruction uncovered", show.Plural(len(r.Uncovered), "sentence"))
	}
	return b.String() + "\n"
}

type checker struct {
	repo, instruction string
	opts              chain.Options
	verbose           bool
}

// read returns the chains in some files and folders, and the folders that hold them.
func read(args []string) (chains []*chain.Chain, folders []string, err error) {
	var names []string
	for _, arg := range args {
		entries, notFolder := os.ReadDir(arg)
		if notFolder != nil {
			names, folders = append(names, arg), append(folders, filepath.Dir(arg))
			continue
		}
		before := len(names)
		for _, entry := range entries {
			if slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(entry.Name()))) {
				names = append(names, filepath.Join(arg, entry.Name()))
			}
		}
		if folders = append(folders, arg); len(names) == before {
			return nil, nil, fmt.Errorf("there is no chain in %s/*.yaml", arg)
		}
	}
	chains, err = chain.ReadFiles(names...)
	return chains, folders, err
}

// review starts a report with the evidence, if there is an instruction.
func (c *checker) review(ctx context.Context, chains []*chain.Chain) (*Report, error) {
	if c.instruction == "" {
		return &Report{}, nil
	}
	text, err := files.Read(c.instruction, files.MaxText)
	if err != nil {
		return nil, err
	}
	review, err := chain.ReviewEvidence(ctx, c.repo, string(text), chains)
	if err != nil {
		return nil, err
	}
	r := &Report{Uncovered: review.Uncovered, Unchecked: review.Unchecked}
	r.add(review.Checks)
	return r, nil
}

func (c *checker) check(ctx context.Context, args []string) (*Report, error) {
	chains, folders, err := read(args)
	if err != nil {
		return nil, err
	}
	r, err := c.review(ctx, chains)
	if err != nil {
		return nil, err
	}
	changed, err := chain.CheckFrozen(folders...)
	if err != nil {
		return nil, err
	}
	checks, err := chain.Run(ctx, c.repo, chains, c.opts)
	r.add(append(changed, checks...))
	return r, err
}

func (c *checker) freeze(ctx context.Context, args []string) (string, error) {
	chains, _, err := read(args)
	if err != nil {
		return "", err
	} else if c.instruction == "" {
		return chain.Freeze(c.repo, chains)
	}
	if r, err := c.review(ctx, chains); err != nil {
		return "", err
	} else if !r.passes() {
		return "", fmt.Errorf("the design is not ready to be frozen:\n%s", strings.TrimSpace(r.text(false)))
	}
	return chain.Freeze(c.repo, chains, c.instruction)
}

// answer is a check as a Stop hook needs it. A design that is missing or malformed is the agent's
// to mend. With neither an instruction nor a design, no feature is under way.
func (c *checker) answer(ctx context.Context, args []string) (a stophook.Answer, err error) {
	_, _, faults := read(args)
	if c.instruction != "" && !files.Exists(c.instruction) && faults != nil && !files.Exists(args[0], chain.FrozenFile) {
		return stophook.Answer{Passes: true}, nil
	} else if faults != nil {
		a.Feedback = faults.Error()
	} else if r, err := c.check(ctx, args); err != nil {
		return a, err
	} else {
		a.Passes, a.Feedback = r.passes(), r.text(false)
	}
	cache, err := target.CacheDir()
	if err != nil {
		return a, err
	}
	repo, _ := filepath.Abs(c.repo)
	file := filepath.Join(cache, "designs", fmt.Sprintf("%.8x", sha256.Sum256([]byte(repo))))
	last, _ := os.ReadFile(file)
	a.Fails, a.Moved = !a.Passes, string(last) != a.Feedback
	return a, files.Write(file, []byte(a.Feedback))
}
