package probe

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRecipesGiveTheirText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		part := rapid.StringOfN(rapid.RuneFrom([]rune("ab '\\\n\x00é")), 0, 9, -1)
		text := part.Draw(t, "start") + strings.Repeat(part.Draw(t, "unit")+"c", rapid.IntRange(5000, 9000).Draw(t, "times")) + part.Draw(t, "end")
		p := &Probe{Program: "cat", Steps: []Step{{Call: Call{Stdin: Input{Device: Pipe, Data: Text(text)}}, Want: Outcome{Status: Exit(0), Stdout: Text(Count(3000))}}}}
		archive := Format(p)
		back, err := Parse("a.txtar", archive)
		if err != nil || len(archive) > 400 || back.Steps[0].Stdin.Data != Text(text) || back.Steps[0].Want.Stdout != p.Steps[0].Want.Stdout {
			t.Fatalf("%v from:\n%.500s", err, archive)
		}
	})
}

func TestBadRecipes(t *testing.T) {
	for recipe, want := range map[string]string{"repeat 99999999 ab\n": "at most", "repeat -1 a\n": "a line of a recipe", "twice a\n": "a line of a recipe"} {
		if _, err := followRecipe(recipe); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", recipe, err)
		}
	}
}

func TestADigestMatchesOnlyItsText(t *testing.T) {
	long := Text(Count(5000))
	short := long.Abridge()
	changed := Text(strings.Replace(string(long), "2500", "2501", 1))
	if len(short) > 600 || !short.Match(long, Vars{}) || short.Match(changed, Vars{}) || short.Masked() || short.Match(Quote(string(short)), Vars{}) {
		t.Errorf("abridged: %q", short)
	}
}

func TestSubject(t *testing.T) {
	want := Subject{"list --format", "printf", "width", "a, b: c"}
	if got, ok := (&Probe{Note: want.String() + "\nmore\n"}).Subject(); !ok || got != want {
		t.Errorf("got %+v", got)
	}
}
