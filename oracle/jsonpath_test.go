package oracle

import (
	"strings"
	"testing"

	"github.com/specfirst/specfirst/probe"
)

func TestJSONPath(t *testing.T) {
	nested := func(depth int, leaf string) string {
		return strings.Repeat("[", depth) + leaf + strings.Repeat("]", depth)
	}
	long := func(items int, last string) string { return "[" + strings.Repeat("1,", items) + last + "]" }
	for _, c := range []struct{ reason, want, got, path string }{
		{"members and items make the path", `{"a":[0,1,{"b":2}]}`, `{"a":[0,1,{"b":3}]}`, ".a[2].b"},
		{"first means first in the text", `{"z":1,"a":1}`, `{"a":2,"z":2}`, ".z"},
		{"a missing member", `{"a":1,"b":2}`, `{"a":1}`, ".b"},
		{"an extra member, even if null", `{"a":1}`, `{"a":1,"b":null}`, ".b"},
		{"a shorter array", `[1,2]`, `[1]`, ".[1]"},
		{"items are not aligned", `[1,2,3]`, `[0,1,2,3]`, ".[0]"},
		{"an odd key is quoted, and safe to print", `{"a b\u001b":1}`, `{"a b\u001b":2}`, `.["a b\x1b"]`},
		{"an empty object is no empty array", `{"a":{}}`, `{"a":[]}`, ".a"},
		{"a string is no number", `{"a":"1"}`, `{"a":1}`, ".a"},
		{"a stream names the value", "{\"a\":1}\n{\"a\":2}\n", "{\"a\":1}\n{\"a\":3}\n", ".a of value 2"},
		{"big numbers stay exact", `[12345678901234567890123]`, `[12345678901234567890124]`, ".[0]"},
		{"a sign counts", `[-1.5]`, `[1.5]`, ".[0]"},
		{"zeros count before the point", `[100]`, `[10]`, ".[0]"},
		{"a huge exponent is not worked out", `[1e999999999]`, `[1e999999998]`, ".[0]"},
		{"a number's spelling is formatting", `[1.50,100,0,0.01]`, `[15e-1,1E+2,-0.0,1e-2]`, ""},
		{"so are spaces, escapes and key order", `{"a":"é","b":2}`, "{\n \"b\": 2, \"a\": \"\\u00e9\"}", ""},
		{"a whole value needs no path", "1\n", "2\n", ""},
		{"a masked string is no difference", `{"id":"{{hex 2}}","n":1}`, `{"id":"ff","n":2}`, ".n"},
		{"nor is a masked number", `{"t":1.{{digits}},"n":1}`, `{"t":1.25,"n":2}`, ".n"},
		{"nor is a bound value", `{"id":"{{v1}}","n":1}`, `{"id":"ff","n":2}`, ".n"},
		{"a mask that does not fit is one", `{"id":"{{digits}}"}`, `{"id":"x"}`, ".id"},
		{"a masked key has no name", `{"{{digits}}":1,"n":1}`, `{"7":1,"n":2}`, ""},
		{"text is not JSON", `{"a":1}`, `{"a":2} done`, ""},
		{"nor is half of it", `{"a":1}`, `{"a":2`, ""},
		{"nor is a stray bracket", `{"a":1}`, `{"a":2}]`, ""},
		{"deep nesting is quick, and keeps the path's end", nested(900, "1"), nested(900, "2"), "..." + strings.Repeat("[0]", 40)},
		{"deeper nesting is given up", nested(500_000, "1"), nested(500_000, "2"), ""},
		{"a long array is quick", long(99_000, "1"), long(99_000, "2"), ".[99000]"},
		{"a longer one is given up", long(900_000, "1"), long(900_000, "2"), ""},
	} {
		t.Run(c.reason, func(t *testing.T) {
			if path := jsonPath(probe.Text(c.want), probe.Text(c.got)); path != c.path {
				t.Errorf("got %q, want %q", path, c.path)
			}
		})
	}
}

func TestDifferenceShowsPath(t *testing.T) {
	d := Difference{Part: Stdout, Name: "stdout", Want: "{\n\"a\": 1\n}\n", Got: "{\n\"a\": 2\n}\n"}
	if got, want := d.Summary(), `stdout line 2 at .a: want "\"a\": 1\n", got "\"a\": 2\n"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := d.String(); !strings.HasPrefix(got, "stdout first differs at .a\n--- stdout (want)\n") {
		t.Errorf("got %s", got)
	}
}
