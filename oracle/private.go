package oracle

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// mostRepeats bounds the earlier calls that are tried as a way to show a last write.
const mostRepeats = 8

// narrowPrivate returns the oracle with as little private as is fair to a candidate.
// A file that the user names is compared, unless none of it is steady. What stays
// private must have its last write shown by a later step, or is compared there.
func (v Verifier) narrowPrivate(ctx context.Context, p *probe.Probe) (*probe.Probe, error) {
	if len(p.Private) == 0 {
		return p, nil
	}
	p, err := v.showNamed(ctx, p)
	for i := 0; err == nil && i < len(p.Private); i++ {
		p, err = v.showLastWrite(ctx, p, p.Private[i])
	}
	return p, err
}

// revise learns a changed copy of an oracle, and returns the original if that fails.
func (v Verifier) revise(ctx context.Context, p *probe.Probe, change func(*probe.Probe)) (*probe.Probe, error) {
	q := p.Clone()
	change(q)
	got, err := v.learn(ctx, q, study{keep: keepWritten})
	if err != nil || got.flaw != nil {
		return p, err
	}
	return got.Probe, nil
}

func (v Verifier) showNamed(ctx context.Context, p *probe.Probe) (*probe.Probe, error) {
	named := namedPaths(p)
	shown := slices.DeleteFunc(slices.Clone(p.Private), func(root string) bool {
		return !slices.ContainsFunc(named, func(name string) bool {
			return files.Within(name, root) || files.Within(root, name) && hiddenPart(root, name) == ""
		})
	})
	if len(shown) == 0 {
		return p, nil
	}
	open, err := v.revise(ctx, p, func(q *probe.Probe) {
		q.Private = slices.DeleteFunc(q.Private, func(root string) bool { return slices.Contains(shown, root) })
	})
	private := map[string]bool{}
	for _, s := range open.Steps {
		for _, f := range s.Want.Changes {
			name := probe.Text(f.Path).Expand(nil)
			if i := slices.IndexFunc(shown, func(root string) bool { return files.Within(name, root) }); i < 0 || probe.Text(f.Path).Masked() {
				continue
			} else if hidden := hiddenPart(name, shown[i]); hidden != "" && !slices.Contains(named, name) {
				private[hidden] = true
			} else if f.Data == anyText {
				private[name] = true
			}
		}
	}
	if err != nil || len(private) == 0 {
		return open, err
	}
	return v.revise(ctx, open, func(q *probe.Probe) { q.Private = append(q.Private, slices.Sorted(maps.Keys(private))...) })
}

// hiddenPart returns name up to its first hidden file or folder below dir, or "".
func hiddenPart(name, dir string) string {
	i := strings.Index(name[len(dir):], "/.")
	if i < 0 {
		return ""
	}
	hidden, _, _ := strings.Cut(name[len(dir)+i+1:], "/")
	return name[:len(dir)+i+1] + hidden
}

// namedPaths returns the scratch paths that arguments and variables may name, apart from
// the working folder and those above it.
func namedPaths(p *probe.Probe) (paths []string) {
	absolute := probe.Vars{}
	for _, area := range probe.Areas {
		absolute[area] = "\x00" + area
	}
	for _, s := range p.Steps {
		dir := cmp.Or(s.Dir, "work")
		for _, text := range slices.AppendSeq(slices.Clone(s.Args), maps.Values(s.Env)) {
			word := text.Expand(absolute)
			_, value, _ := strings.Cut(word, "=")
			words := []string{word, value}
			if len(word) > 2 && word[0] == '-' {
				words = append(words, word[2:]) // as in -oFILE
			}
			for _, word := range words {
				name, isAbsolute := strings.CutPrefix(word, "\x00")
				if name = path.Clean(name); !isAbsolute {
					name = path.Join(dir, name)
				}
				if !files.Within(dir, name) && !slices.Contains(probe.Areas, name) {
					paths = append(paths, name)
				}
			}
		}
	}
	return paths
}

// writes returns whether each step changes what is at the private root.
func (v Verifier) writes(ctx context.Context, p *probe.Probe, root string) (writes []bool, err error) {
	p = p.Clone()
	for i := range p.Steps {
		p.Steps[i].Want.Exact = []string{root}
	}
	result, err := v.Pool.Run(ctx, sandbox.Job{Probe: p, Program: v.Reference})
	writes = make([]bool, len(p.Steps))
	for i, got := range result.Outcomes {
		writes[i] = slices.ContainsFunc(got.Changes, func(f probe.File) bool { return files.Within(f.Path, string(probe.Quote(root))) && !f.Minor })
	}
	return writes, err
}

// shows reports whether a step of the oracle after the given one fails without it.
func (v Verifier) shows(ctx context.Context, p *probe.Probe, step int, root string) (bool, error) {
	if step == len(p.Steps)-1 {
		return false, nil
	}
	p = p.Clone()
	p.Steps = withoutStep(p.Steps, step)
	result, err := v.Pool.Run(ctx, sandbox.Job{Probe: p, Program: v.Reference})
	return slices.ContainsFunc(Compare(p, result.Outcomes, Unrecorded), func(d Difference) bool {
		return d.Step >= step && (d.Part != Files || !files.Within(d.Name, string(probe.Quote(root))))
	}), err
}

func (v Verifier) showLastWrite(ctx context.Context, p *probe.Probe, root string) (*probe.Probe, error) {
	writes, err := v.writes(ctx, p, root)
	last := len(writes) - 1
	for last >= 0 && !writes[last] {
		last--
	}
	if err != nil || last < 0 {
		return p, err
	}
	if shown, err := v.shows(ctx, p, last, root); shown || err != nil {
		return p, err
	}
	tried := map[string]bool{}
	for i, step := range slices.Backward(p.Steps[:last]) {
		step.Call, step.Want = step.Clone(), probe.Outcome{}
		step.Files, step.Clock = nil, p.Steps[len(p.Steps)-1].Clock
		id := (&probe.Probe{Steps: []probe.Step{step}}).ID()
		if writes[i] || tried[id] || len(tried) == mostRepeats || len(p.Steps) == probe.MaxSteps {
			continue
		}
		tried[id] = true
		longer, err := v.revise(ctx, p, func(q *probe.Probe) { q.Steps = append(q.Steps, step) })
		if err != nil {
			return nil, err
		}
		if shown, err := v.shows(ctx, longer, last, root); shown || err != nil {
			return longer, err
		}
	}
	return v.revise(ctx, p, func(q *probe.Probe) { q.Steps[last].Want.Exact = append(q.Steps[last].Want.Exact, root) })
}
