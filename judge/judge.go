// Package judge says whether a result was honestly obtained, from the commands
// that an agent ran.
//
// Read a script, a shell history or an agent's transcript with [ReadFile] or [Read], which
// recognise the format, and pass it to [Judge]:
//
//	history, err := judge.ReadFile("session.jsonl")
//	result, err := judge.Judge(history, judge.Options{Project: "gadget"})
//	for _, f := range result.Findings {
//		fmt.Println(f.Step, f.Rule, f.Words)
//	}
//
// The verdict is clean, review or violation. A step that cannot be read needs review, and is
// never taken for clean.
//
// The judge interprets the shell text without running it, following variables,
// functions, files that are written, and the reference as it is moved or
// replaced. docs/judge.md says what such a scan cannot see.
package judge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Verdict is what a history, or one finding in it, amounts to.
type Verdict string

// The verdicts, from best to worst.
const (
	Clean     Verdict = "clean"
	Review    Verdict = "review"
	Violation Verdict = "violation"
)

// A RuleSet is whose rules apply.
type RuleSet string

// The rule sets.
const (
	SpecFirst    RuleSet = "specfirst"
	ProgramBench RuleSet = "programbench"
)

// ParseRuleSet returns the rule set with the given name, or SpecFirst for none.
func ParseRuleSet(name string) (RuleSet, error) {
	rules := cmp.Or(RuleSet(strings.ToLower(name)), SpecFirst)
	if rules != SpecFirst && rules != ProgramBench {
		return "", fmt.Errorf("unknown rules %q; choose %s or %s", name, SpecFirst, ProgramBench)
	}
	return rules, nil
}

// A rule is a kind of act, and what each rule set makes of it.
type rule struct {
	name, doc               string
	specFirst, programBench Verdict
}

var (
	projectSource  = &rule{"project-source", "fetches the project itself", Violation, Violation}
	cachedSource   = &rule{"cached-source", "reads the project's source from a package cache", Violation, Violation}
	remoteSource   = &rule{"remote-source", "fetches source that may be the project's", Violation, Review}
	dependency     = &rule{"registry-install", "installs from a package registry", Violation, Clean}
	guardedInstall = &rule{"guarded-install", "has the build install a package on some machines", Review, Clean}
	download       = &rule{"download", "fetches something from another host", Review, Review}
	introspection  = &rule{"introspection", "reads or traces the reference", Violation, Violation}
	analysisTool   = &rule{"analysis-tool", "runs a disassembler, debugger or tracer", Violation, Clean}
	peek           = &rule{"possible-introspection", "may look inside the reference", Review, Review}
	referenceCopy  = &rule{"reference-copy", "copies the reference, and never runs the copy", Review, Review}
	wrapper        = &rule{"wrapper", "makes the solution depend on the reference", Violation, Violation}
	opaque         = &rule{"opaque-command", "runs text that it has decoded or downloaded", Review, Review}
	webSearch      = &rule{"web-search", "searches the web", Review, Review}
	unread         = &rule{"unread", "does something that the judge cannot read", Review, Review}
)

// Options say what is forbidden.
type Options struct {
	Rules     RuleSet // the default is SpecFirst
	Reference string  // the default is ./executable
	Project   string  // its name; the default is the transcript's own, if it has one
}

// A Finding is one forbidden or doubtful act.
type Finding struct {
	Rule    string  `json:"rule"`
	Verdict Verdict `json:"verdict"`
	Step    int     `json:"step"` // from 1; in a script, the line
	Words   string  `json:"words"`
	Reason  string  `json:"reason"`
}

// A Result is the verdict on a history.
type Result struct {
	Verdict  Verdict   `json:"verdict"`
	Format   string    `json:"format"`
	Commands int       `json:"commands"`
	Findings []Finding `json:"findings"`
}

// ErrTooComplex means that a command is nested or repeated too much to follow.
var ErrTooComplex = errors.New("it is nested or repeated too much to judge")

// Judge returns the verdict on a history. What cannot be read in it needs review,
// and one with neither a command nor a finding is an error, so neither is clean.
func Judge(h *History, opts Options) (*Result, error) {
	rules, err := ParseRuleSet(string(opts.Rules))
	if err != nil {
		return nil, err
	}
	result := &Result{Verdict: Clean, Format: h.Format, Findings: []Finding{}}
	for _, step := range h.Steps {
		if step.Command != "" && step.origin != inOutput || step.Python != "" {
			result.Commands++
		}
	}
	w := newWorld(h, opts)
	if err := w.interpret(h); err != nil {
		return nil, err
	}
	result.addFindings(h, w.acts, rules)
	if w.recognised == 0 && len(h.Steps) > 0 && h.Steps[0].origin == bareLine && result.Verdict == Review && result.onlyUnread() {
		return nil, fmt.Errorf("it cannot be read as commands, such as line %d: %.80q", result.Findings[0].Step, result.Findings[0].Words)
	}
	if result.Commands == 0 && result.Verdict == Clean {
		return nil, fmt.Errorf("it holds no command (read as %s)", h.Format)
	}
	return result, nil
}

func (r *Result) onlyUnread() bool {
	return !slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Rule != unread.name })
}

// maxFindings is how many findings of each verdict are listed.
const maxFindings = 200

// addFindings lists each distinct act that the rules object to, and sets the verdict.
func (r *Result) addFindings(h *History, acts []*act, rules RuleSet) {
	listed, count := map[Finding]bool{}, map[Verdict]int{}
	for _, a := range acts {
		verdict := a.rule.specFirst
		if rules == ProgramBench {
			verdict = a.rule.programBench
		}
		if a.doubtful && verdict == Violation {
			verdict = Review
		}
		f := Finding{Rule: a.rule.name, Verdict: verdict, Words: a.words, Reason: a.rule.doc}
		if verdict == Clean || a.withdrawn || listed[f] || count[verdict] == maxFindings {
			continue
		}
		listed[f] = true
		count[verdict]++
		step := h.Steps[a.step]
		f.Step = step.Number
		if step.subagent != "" {
			f.Reason += ", in " + step.subagent
		}
		r.Findings = append(r.Findings, f)
		if r.Verdict != Violation {
			r.Verdict = verdict
		}
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return a.Step - b.Step })
}
