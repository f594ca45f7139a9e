package explore

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe/usage"
)

var (
	namesOutput = regexp.MustCompile(`^out|dest|target`)
	namesFolder = regexp.MustCompile(`dir|folder`)
	namesFile   = regexp.MustCompile(`file|input|path|source|^src|^in\d?$`)
)

// trySynopses calls each command as its help says to. Mutation seldom finds a call
// that needs several operands at once.
func (x *explorer) trySynopses(ctx context.Context) error {
	var inputs []*input
	for rank, sample := range x.likelySamples()[:3] {
		for _, c := range x.commands {
			for _, form := range c.synopses {
				for _, value := range []string{"1", "a"}[:2-min(rank, 1)] {
					inputs = append(inputs, named("sample", x.callOf(c, form, sample, func() string { return value })))
				}
			}
		}
	}
	return x.runAll(ctx, "following the usage", 0.3, inputs, nil)
}

// likelySamples returns the samples: the user's, and then those of the formats that
// the help speaks of most.
func (x *explorer) likelySamples() []Sample {
	samples := slices.Clone(x.samples)
	slices.SortStableFunc(samples[len(x.Samples):], func(a, b Sample) int {
		return cmp.Compare(x.helpWords[strings.TrimPrefix(path.Ext(b.Name), ".")], x.helpWords[strings.TrimPrefix(path.Ext(a.Name), ".")])
	})
	return samples
}

// callOf fills in a synopsis, with the sample for each file and value for the rest.
func (x *explorer) callOf(c *command, form []usage.Word, sample Sample, value func() string) *input {
	in := call(slices.Clone(c.path)...)
	for _, word := range form {
		arg := word.Text
		switch {
		case !word.Operand && slices.Contains(c.path, arg):
			continue
		case !word.Operand:
		case namesOutput.MatchString(arg):
			arg = "out"
		case namesFolder.MatchString(arg):
			arg = x.addTree(in)
		case namesFile.MatchString(arg):
			arg = sample.Name
			if len(in.files) > 0 {
				// A second file shares its start with the first, and is not the same.
				all := lines(sample.Data)
				arg, sample.Data = "b"+path.Ext(arg), strings.Join(all[:(len(all)+1)*2/3], "")
			}
			in.files[arg] = plain(sample.Data)
		case word.Optional:
			continue
		default:
			arg = value()
		}
		in.args = append(in.args, arg)
	}
	if len(in.files) == 0 {
		in.stdin = &sample.Data
	}
	return in
}

// followSynopsis starts afresh from a synopsis, with other values.
func followSynopsis(x *explorer, in *input) {
	c, sample := pick(x.rand, x.commands), pick(x.rand, x.likelySamples()[:4])
	*in = *x.callOf(c, pick(x.rand, c.synopses), sample, func() string {
		return pick(x.rand, pick(x.rand, [][]string{commonValues, letters.FindAllString(sample.Data+" ab", 8)}))
	})
}
