package coverage

import (
	"strings"
	"testing"
)

func TestLCOVNamesEachFunctionOnce(t *testing.T) {
	m := MapOfLines([]NamedLine{{File: "a.go", Number: 1, Func: "init"}, {File: "a.go", Number: 5, Func: "init"}})
	if got := string(NewTally(m, nil, nil).LCOV()); !strings.Contains(got, "FN:1,init\n") || !strings.Contains(got, "FN:5,init#2\nFNDA:0,init#2\n") {
		t.Error(got)
	}
}
