package input

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/specfirst/specfirst/probe/internal/probetest"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/usage"
)

type known struct{}

var flags = []*usage.Flag{{Names: []string{"-a"}}, {Names: []string{"-n", "--count"}, Arity: 1}}

func (known) IsCommand(words string) bool { return words == "list" }

func (known) Lookup(_, name string) *usage.Flag {
	for _, f := range flags {
		if slices.Contains(f.Names, name) {
			return f
		}
	}
	return nil
}

func parse(line string) *Input {
	in := New()
	in.Last().Put(File{Name: "f", Data: Data{Text: "1\n2\nx\n4\n"}})
	in.SetWords(strings.Fields(line), known{})
	return in
}

func TestRoles(t *testing.T) {
	in := parse("list -an3 --count=4 word f")
	var kinds []Kind
	for _, a := range in.Last().Args {
		kinds = append(kinds, a.Kind)
	}
	if !slices.Equal(kinds, []Kind{Command, Flag, Flag, Flag, Operand, Path}) || in.At(Place{"list", AsValue, "--count"}).Text != "3" {
		t.Errorf("got %+v", in.Last().Args)
	}
}

func TestAProbeComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.SampledFrom(strings.Fields("list -a -n -an -n3 --count --count=1 -- - -z f x {{work}}"))).Draw(t, "words")
		in := parse(strings.Join(words, " "))
		if got := in.Last().Words(); !slices.Equal(got, words) {
			t.Fatalf("the words became %q", got)
		}
		if back := From(in.Probe("p"), known{}); back.Key() != in.Key() {
			t.Fatalf("came back as %+v", back)
		}
	})
}

func TestPortable(t *testing.T) {
	for line, want := range map[string]bool{"f": true, "/dev/null": true, "s/a/b/": true, "/etc/passwd": false, "../f": false, "--count=/tmp": false, "/": false} {
		if parse(line).Portable() != want {
			t.Errorf("%q: want %v", line, want)
		}
	}
	for data, want := range map[string]bool{probe.Count(30000): true, "x" + probe.Count(30000): false} {
		in := New()
		if in.Last().Stdin = (&Data{Text: data}); in.Portable() != want {
			t.Errorf("%.10q: want %v", data, want)
		}
	}
}

func TestShrink(t *testing.T) {
	s := Shrinker{Best: parse("-a -n 3 word f"), Runs: 50, Still: func(in *Input) bool {
		return in.Last().Has(flags[0]) && strings.Contains(in.At(Place{Role: AsData}).Text, "x")
	}}
	if s.Everything(); !slices.Equal(s.Best.Last().Words(), []string{"-a"}) || s.Best.Last().Files[0].Text != "x\n" {
		t.Errorf("got %+v", s.Best)
	}
}

func TestMain(m *testing.M) { probetest.Main(m) }
