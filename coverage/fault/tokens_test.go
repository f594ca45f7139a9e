package fault

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestInLines(t *testing.T) {
	const src = `#if A == 1
// a < b
std::vector<int> *v = f("1 + 2", '<', 0x1f, 1.5, x1, p->q, a << 2);
if (a <= 9 && !t.0 || b * c) return true;
skipped = 1 + 2;
`
	var got []string
	for _, f := range InLines("a.cc", []byte(src), func(line int) bool { return line != 5 }) {
		got = append(got, f.Position()+" "+src[f.From:f.To]+" "+f.Text)
	}
	want := []string{"a.cc:3:65 2 3", "a.cc:4:7 <= <", "a.cc:4:10 9 10", "a.cc:4:12 && ||", "a.cc:4:20 || &&", "a.cc:4:25 * /", "a.cc:4:37 true false"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
