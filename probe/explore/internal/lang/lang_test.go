package lang

import (
	"encoding/json"
	"go/parser"
	"go/token"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"mvdan.cc/sh/v3/syntax"
)

func TestEveryConstructCanBeGenerated(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, l := range All() {
		if len(l.Constructs()) == 0 && l.Sample == "" {
			t.Errorf("%s has neither rules nor a sample", l.Name)
		}
		for _, c := range l.Constructs() {
			made := l.Generate(r, Request{Size: r.IntN(20), Focus: c})
			if len(c.rule.valid) > 1 && !slices.Contains(made.Constructs, c.Name) || len(made.Text) > 20000 || strings.ContainsAny(made.Text, "«»") && !strings.Contains(made.Text, "\ufffd") && l.Name != "bytes" {
				t.Fatalf("%s with %s gave %.200q", l.Name, c.Name, made.Text)
			}
		}
	}
}

// A grammar may know more than any one dialect, but most of its texts must be valid.
func TestTextsAreMostlyValid(t *testing.T) {
	for name, valid := range map[string]func(string) bool{
		"json": func(s string) bool { return json.Valid([]byte(s)) },
		"shell": func(s string) bool {
			_, err := syntax.NewParser().Parse(strings.NewReader(s), "")
			return err == nil
		},
		"go": func(s string) bool {
			_, err := parser.ParseFile(token.NewFileSet(), "a.go", s, 0)
			return err == nil
		},
	} {
		r, good := rand.New(rand.NewPCG(1, 1)), 0
		for range 200 {
			if valid(Named(name).Generate(r, Request{Size: 8}).Text) {
				good++
			}
		}
		if good < 150 {
			t.Errorf("only %d of 200 texts of %s are valid", good, name)
		}
	}
}

func TestLoad(t *testing.T) {
	read := func(text string) ([]*Language, error) {
		return load(fstest.MapFS{"languages/a.txtar": {Data: []byte("pair | data | .p | pair\n" + text)}})
	}
	all, err := read("-- pair --\n«key»=«3-3»«nl» ¦ «fresh»«x00»\n-- key (words) --\na b\n-- key! --\n«»\n")
	if err != nil {
		t.Fatal(err)
	}
	var texts, forms []string
	for _, c := range all[0].Constructs() {
		texts, forms = append(texts, all[0].Generate(rand.New(rand.NewPCG(1, 1)), Request{Focus: c}).Text), append(forms, c.Form)
	}
	if want := []string{"a=3\n", "k1\x00", "a=3\n", "b=3\n", "=3\n"}; !slices.Equal(texts, want) || forms[0] != "<key>=<3-3><LF>" {
		t.Errorf("texts %q, forms %q", texts, forms)
	}
	if _, err := read("-- pair --\n«none»\n"); err == nil || !strings.Contains(err.Error(), `no rule "none"`) {
		t.Errorf("a rule that is not there gave %v", err)
	}
}
