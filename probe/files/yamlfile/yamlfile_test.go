package yamlfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/specfirst/specfirst/probe/files/yamlfile"
)

// numbered joins n pieces of text, each made from its number.
func numbered(n int, piece func(i int) string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(piece(i))
	}
	return b.String()
}

// aliases returns a document in which each of n lists holds the one before it so many times.
func aliases(n, times int) string {
	return "k0: &a0 [x]\n" + numbered(n, func(i int) string {
		return fmt.Sprintf("k%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), times))
	})
}

func TestLimits(t *testing.T) {
	const deep = "nested more than 64 deep"
	repeat := strings.Repeat
	key := func(i int) string { return fmt.Sprintf("k%d: v\n", i) }
	indented := func(i int) string { return repeat(" ", i) + "k:\n" }
	for _, c := range []struct{ name, text, want string }{
		{"lists in brackets", repeat("[", 100_000) + repeat("]", 100_000), deep},
		{"brackets that stay open", "a: " + repeat("[\n", 100_000), deep},
		{"mappings in braces", repeat("{a: ", 50_000) + repeat("}", 50_000), deep},
		{"dashes on one line", repeat("- ", 100_000) + "x", deep},
		{"explicit keys", repeat("? ", 100_000) + "x", deep},
		{"indented mappings", numbered(1000, indented), deep},
		{"dashes inside brackets", "[" + repeat("- ", 100_000) + "x]", deep},
		{"tags in a row", repeat("!t ", 100_000) + "x", deep},
		{"anchors in a row", repeat("&a ", 100_000) + "x", deep},
		{"a chain of aliases", aliases(500, 1), deep},
		{"an alias inside its anchor", "a: &a [*a]", "inside its own anchor"},
		{"aliases that multiply", aliases(20, 9), "with its aliases written out"},
		{"aliases of a long text", "a: &a " + repeat("x", 100_000) + "\nb: [" + repeat("*a, ", 1000) + "]", "with its aliases written out"},
		{"many keys", numbered(50_000, key), "more than 1000 keys"},
		{"a long key", repeat("k", 100_000) + ": [" + repeat("x, ", 50_000) + "]", "longer than 1000 bytes"},
		{"empty items", repeat("-\n", 100_000), "have no value"},
		{"keys without a colon", "[" + repeat("{a}, ", 50_000) + "]", "have no value"},
		{"a run of one sign", repeat("<", 500_000), "repeated more than 1000 times"},
		{"tabs in quotes", `"` + repeat("\t ", 200_000) + `"`, "repeated more than 1000 times"},
		{"a large file", repeat("#", 1<<20+1), "larger than 1 MiB"},
		{"no document", "# nothing\n---\n", "the file is empty"},

		{"the deepest brackets", repeat("[", 64) + repeat("]", 64), ""},
		{"the deepest mappings", numbered(64, indented), ""},
		{"the most keys", numbered(1000, key), ""},
		{"brackets in text", "a: '" + repeat("[", 999) + "'\nb: |\n  " + repeat("- {", 999) + "\n# " + repeat("[", 999), ""},
		{"a long list of mappings", "a:\n" + repeat("- b: [c, {d: e}]\n  f:\n  - g\n  h: !t i\n", 3000), ""},
		{"a long list in brackets", "[" + repeat("{a: b, c: [d]}, e:f, ", 3000) + "]", ""},
		{"many documents", repeat("a:\n---\n", 3000), ""},
		{"a few aliases", aliases(3, 3), ""},
	} {
		f := yamlfile.Parse("f.yaml", []byte(c.text))
		if err := f.Err(); (err == nil) != (c.want == "") || err != nil && (!strings.Contains(err.Error(), c.want) || len(f.Documents) > 0) {
			t.Errorf("%s: got %.200v, want %q", c.name, err, c.want)
		}
	}
}

func TestFaultsHaveTheirLines(t *testing.T) {
	for text, want := range map[string]string{
		"name: &n a\nitems: [*n, b]\n":               "<nil>",
		"name: a\n---\n---\nname: [a]\n":             "f:4: a single value belongs here; quote text that has a colon or brackets",
		"items: [*m]\n":                              "f:1: \"name\" is missing or empty\nf:1: there is no anchor m",
		"name: a\n---\n\n" + strings.Repeat("[", 99): "f:4: it is nested more than 64 deep",
	} {
		f := yamlfile.Parse("f", []byte(text))
		read(f)
		if got := fmt.Sprint(f.Err()); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func read(f *yamlfile.File) {
	for _, doc := range f.Documents {
		fields := doc.Fields("name", "items")
		_ = fields.Need("name").String()
		for _, item := range fields.Get("items").Items() {
			_ = item.FieldsOr("name").Get("name").String()
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("name: &n a\nitems:\n- *n\n- {name: !t b}\n- ? c\n  : |\n    d\n---\n[e:f]\n")
	f.Fuzz(func(_ *testing.T, text string) { read(yamlfile.Parse("f", []byte(text))) })
}
