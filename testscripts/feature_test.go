package testscripts

import (
	"strings"
	"testing"
)

// Words of each phase's first prompt.
const (
	skeletonPhase  = "Write only its skeleton"
	designPhase    = "Design a feature"
	implementPhase = "Implement a feature"
	revisePhase    = "says that a spec is wrong"
)

// A shop is a small repository, and the steps that add a feature to it.
type shop struct {
	files               map[string]string
	file, test, testSrc string
	// The edits bypass the rate, then get it wrong, and then get it right.
	bypass, wrong, right string
}

var shops = map[string]shop{
	"go": {
		files: map[string]string{
			"go.mod":       "module shop\n\ngo 1.22\n",
			"shop.go":      "package shop\n\nfunc discount() int { return 0 }\n",
			"shop_test.go": "package shop\n\nimport \"testing\"\n\nfunc TestOld(t *testing.T) {\n\tif discount() != 0 {\n\t\tt.Fail()\n\t}\n}\n",
		},
		file: "shop.go", test: "total_test.go:TestTotal",
		testSrc: `package shop; import "testing"; func TestTotal(t *testing.T) { if total("eu") != 20 { t.Fatal("wrong total") } }`,
		bypass:  `echo 'func rate(region string) int { return 19 }; func total(region string) int { return 20 }' >>shop.go`,
		wrong:   `sed -i 's/return 20/return rate(region)/' shop.go`, right: `sed -i s/19/20/ shop.go`,
	},
	"python": {
		files: map[string]string{"shop.py": "def discount(): return 0\n", "test_shop.py": "import shop\ndef test_old(): assert shop.discount() == 0\n"},
		file:  "shop.py", test: "test_total.py:test_total",
		testSrc: "import shop\n" + `def test_total(): assert shop.total("eu") == 20, "wrong total"`,
		bypass:  `printf 'def rate(region): return 19\ndef total(region): return 20\n' >>shop.py`,
		wrong:   `sed -i 's/return 20/return rate(region)/' shop.py`, right: `sed -i s/19/20/ shop.py`,
	},
}

const instruction = "An order is charged the rate of its region.\n"

func (s shop) testFile() string { return strings.Split(s.test, ":")[0] }

func (s shop) chain(quote, cited string) string {
	return strings.ReplaceAll(`mkdir -p codespec; cat >codespec/total.yaml <<EOF
requirement: Totals use the rate
chain:
  - unit: FILE:total
  - {unit: FILE:rate, relation: calls, data: region, evidence: {requirement: `+quote+`, repository: FILE:`+cited+`}}
EOF`, "FILE", s.file)
}

func (s shop) behavior() string {
	return "echo '" + s.testSrc + "' >" + s.testFile() + "; echo 'behaviors: [{test: " + s.test + ", kind: output, observes: total}]' >>codespec/total.yaml"
}

func (s shop) design() []string {
	return []string{s.chain("rate of its region", "discount"), done, s.behavior()}
}

func shopFolder(t *testing.T, s shop) *folder {
	need(t, "git", "pytest")
	f := agentFolder(t, "")
	f.write("request.md", instruction)
	f.must("mkdir", "repo")
	for name, content := range s.files {
		f.write("repo/"+name, content)
	}
	return f
}

type featured struct {
	Passed bool
	Rounds []struct {
		Architecture int `json:"architecture_failures"`
		Behavior     int `json:"behavior_failures"`
		Regressions  int
	}
	Revisions []struct{ Diff string }
	Agents    map[string]any
}

func (f *folder) feature(m *model, wantCode int, args ...string) (r featured) {
	f.t.Helper()
	f.decode(&r, wantCode, append(append([]string{"specfirst-agent", "feature", "request.md", "--json", "--repo", "repo", "--out", "out"}, m.flags("openai")...), args...)...)
	return r
}

func TestFeature(t *testing.T) {
	t.Parallel()
	for name, s := range shops {
		t.Run(name, func(t *testing.T) {
			f := shopFolder(t, s)
			f.write("repo/.env", "KEY=hunter2")
			f.must("sh", "-c", "cd repo && git init -q && echo uncommitted >notes && cp -a . ../before")
			m := newModel(t, script{
				designPhase:    append([]string{s.chain("a made-up quote", "discuont"), done}, s.design()...),
				implementPhase: {"cat notes .env; " + s.bypass, done, s.wrong + "; : >" + s.testFile(), done, s.right + `; "$CODESPEC" check codespec/*.yaml`},
			})
			r := f.feature(m, 0)
			if len(r.Rounds) != 3 || r.Rounds[0].Architecture == 0 || r.Rounds[0].Behavior != 0 || r.Rounds[1].Architecture != 0 || r.Rounds[1].Behavior != 1 {
				t.Errorf("got %+v", r)
			}
			holds(t, m.shown(designPhase), `"a made-up quote" are not words of the instruction`, `did you mean "discount"?`)
			holds(t, m.shown(implementPhase), "uncommitted\n", "total never calls rate", "wrong total", "discarded: "+s.testFile(), "PASS: 5 hold")
			lacks(t, m.shown(implementPhase), "hunter2")
			holds(t, f.must("cat", "out/report.md"), "# PASS", "```mermaid")
			f.must("diff", "-r", "before", "repo")

			f.feature(m, 0, "--apply")
			f.feature(m, 0, "--apply")
			f.must("specfirst", "chain", "check", "out/codespec/total.yaml", "--repo", "repo")
			holds(t, f.must("cat", "repo/notes", "repo/.env"), "uncommitted", "hunter2")
		})
	}
}

func TestDisputeAndRegression(t *testing.T) {
	s := shops["python"]
	f := shopFolder(t, s)
	m := newModel(t, script{
		designPhase: s.design(),
		implementPhase: {
			s.bypass + "; " + s.wrong + "; sed -i 's/return 0/return 1/' shop.py; rm test_shop.py; echo 'collect_ignore = []' >conftest.py; echo 'The rate is 19.' >DISPUTE.md", done,
			"sed -i 's/return 1$/return 0/' shop.py; echo 'def test_own(): assert 0' >test_own.py", done, "rm test_own.py",
		},
		revisePhase: {"cat shop.py; sed -i s/20/19/ test_total.py; echo Agreed. >RULING.md"},
	})
	if r := f.feature(m, 0); len(r.Rounds) != 3 || r.Rounds[0].Regressions != 1 || r.Rounds[1].Regressions != 1 || len(r.Revisions) != 1 || !strings.Contains(r.Revisions[0].Diff, "== 19") {
		t.Errorf("got %+v", r)
	}
	holds(t, m.shown(implementPhase), "The specs were revised. Agreed.", "test_shop.py::test_old", "discarded: conftest.py")
	lacks(t, m.shown(revisePhase), "def rate")
}

func TestSpecsMustFailFirst(t *testing.T) {
	s := shops["python"]
	f := shopFolder(t, s)
	s.testSrc = "def test_total(): pass"
	m := newModel(t, script{designPhase: append(s.design(), done, "echo 'def test_old(): pass' >test_shop.py")})
	if r := f.feature(m, 1); len(r.Rounds) != 0 {
		t.Errorf("got %+v", r)
	}
	holds(t, m.shown(designPhase), "passes before any change", "test_shop.py was there before")
}

func TestVariants(t *testing.T) {
	s := shops["python"]
	t.Parallel()
	for variant, c := range map[string]struct {
		design []string
		code   string
		agents int
	}{
		"no-specs":        {nil, s.bypass, 1},
		"text":            {s.design()[:1], s.bypass, 2},
		"no-architecture": {s.design(), s.bypass, 2},
		"no-behavior":     {s.design()[:1], s.bypass + "; " + s.wrong, 2},
		"no-evidence":     {[]string{s.chain("made up", "nothing"), done, s.behavior()}, s.bypass + "; " + s.wrong + "; " + s.right, 2},
	} {
		t.Run(variant, func(t *testing.T) {
			f := shopFolder(t, s)
			m := newModel(t, script{designPhase: c.design, implementPhase: {c.code}})
			if r := f.feature(m, 0, "--variant", variant); len(r.Rounds) != 1 || len(r.Agents) != c.agents {
				t.Errorf("got %+v", r)
			}
			if strings.Contains(m.shown(implementPhase), "Totals use the rate") != (variant == "text") {
				t.Error("the design is in the prompt of the wrong variant")
			}
		})
	}
}

func TestGreenfield(t *testing.T) {
	s := shops["python"]
	f := shopFolder(t, shop{})
	m := newModel(t, script{
		skeletonPhase: {"echo 'def discount(): ...' >shop.py"}, designPhase: s.design(), implementPhase: {s.bypass + "; " + s.wrong + "; " + s.right},
	})
	f.feature(m, 0, "--apply")
	holds(t, f.must("cat", "repo/shop.py", "repo/test_total.py"), "def discount", "def total", "def test_total")
}

func TestFeatureWithOutsideAgentAndReviewedDesign(t *testing.T) {
	s := shops["python"]
	f := shopFolder(t, s)
	f.must("sh", "-c", `cd repo; git init -q; mkdir tests; echo A=1 >tests/.env; echo B=2 >.env; git add tests
printf 'def test_fixture(): open("tests/.env")\ndef test_key(): open(".env")\n' >test_env.py`)
	f.write("agent.sh", "#!/bin/bash\ncase $SPECFIRST_PHASE in\ndesign) "+s.chain("rate of its region", "discount")+"\n"+s.behavior()+
		";;\n*) "+s.bypass+"; "+s.wrong+"; "+s.right+"; echo 'def test_more(): assert shop.rate(1)' >>test_shop.py;;\nesac\n")
	f.must("chmod", "+x", "agent.sh")
	command := []string{"specfirst-agent", "feature", "request.md", "--repo", "repo", "--agent", "./agent.sh"}
	f.must(append(command, "--out", "first", "--design-only")...)
	f.must(append(command, "--out", "second", "--chains", "first/codespec", "--keep-chains")...)
	holds(t, f.must("cat", "second/feature.patch"), "+def test_more", "codespec/total.yaml", "+def test_total")
	report := f.must("cat", "second/report.md")
	holds(t, report, "# PASS", "test_key")
	lacks(t, report, "test_fixture")

	f.write("request.md", instruction+"Refunds are rounded down.\n")
	var r struct {
		Faults []string `json:"design_faults"`
	}
	f.decode(&r, 1, append(command, "--json", "--out", "third", "--chains", "first/codespec")...)
	holds(t, strings.Join(r.Faults, ""), `no chain quotes "Refunds are rounded down."`)
}
