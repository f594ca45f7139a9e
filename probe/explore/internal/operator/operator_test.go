package operator

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/lang"
	"github.com/specfirst/specfirst/probe/explore/internal/model"
	"github.com/specfirst/specfirst/probe/usage"
)

const help = `Usage: tool [OPTION]... FILTER FILE
Runs a jq filter on JSON. Settings are read from .toolrc.
  -n, --lines=NUM       the first NUM
  -s, --suffix=STRING   after each
  -v, --pretty          print with spaces; see --lines
  -f, --from-file=FILE  read the filter from a file
Environment:
  TOOL_MODE  how to work
`

// start returns what each case starts from: tool --lines 2 .a a.json
func start(seed uint64) (Env, *input.Input) {
	m := model.New("tool", rand.New(rand.NewPCG(seed, 0)))
	m.LearnHelp(m.Commands[0], help, usage.Parse(help))
	m.Commands = append(m.Commands, &model.Command{Name: "list"})
	m.Written = []model.Sample{model.NewSample("written", "own format")}
	call := func(line, data string) *input.Input {
		in := input.New()
		in.Last().Put(input.File{Name: "a.json", Data: input.Data{Text: data, Lang: "json"}})
		in.SetWords(strings.Fields(line), m)
		in.Last().Args[1].Lang, in.Last().Made = "jq", []string{"made"}
		return in
	}
	other := call("--suffix B .other a.json", "[9]\n")
	m.LearnAccepted(other)
	if seed%10 == 1 {
		m.Record(other.Texts(input.AsOperand)[0].Place, lang.Named("sed"), false)
	}
	in := call("--lines 2 .a a.json", "{\"a\": 17}\n[true, 5]\n")
	if seed%2 == 0 {
		in.Last().Stdin = &input.Data{Text: "1\n"}
	}
	if seed%20 == 2 {
		in.Last().Stdin.Text = "$a\n"
	}
	return Env{m, func() *input.Input { return other }}, in
}

func describe(in *input.Input) (text string) {
	for _, s := range in.Steps {
		text += fmt.Sprintf("$ %s ; %s ;", strings.Join(s.Words(), " "), strings.Join(s.Traits(), ", "))
		if s.Stdin != nil {
			text += " stdin=" + s.Stdin.Text[:min(len(s.Stdin.Text), 200)]
		}
		for _, f := range s.Files {
			text += fmt.Sprintf(" %s(%s)=%.200s", f.Name, f.Kind, f.Text)
		}
	}
	return strings.ReplaceAll(text, "\n", "↵")
}

// Each case is something that its operator must give for some seed.
var cases = map[string]string{
	"generate":              `\$ --lines 2 .*\| .* a.json ;`,
	"generate-many":         `try \(.*\) catch \.,↵try \(.*empty`,
	"generate-nearly-valid": `\$ --lines 2 (\.\[|\(|1 \+|\{a) a.json`,
	"edge-number":           `"a": (2147483648|-1|0|65536)\}`,
	"edge-text":             `"[^a]+a": 17`,
	"truncate":              `a.json\(\)=\{"a":$`,
	"drop-token":            `\{"a" 17\}`,
	"replace-term":          `\[true, [^5].*\]↵$`,
	"replace-word":          `\[[A-Z]\w+, 5\]`,
	"replace-mark":          `\[true[^,\w] 5\]`,
	"insert-token":          `\[true, 5.+\]↵$`,
	"wrap-term":             `\$ --lines 2 \[\.a\] a.json`,
	"repeat-part":           `\[true, 5\]↵\[true, 5\]↵`,
	"call-word":             `\$ --lines 2 \w+\(.*\) a.json`,
	"keep-lines":            `a.json\(\)=\[true, 5\]↵$`,
	"splice-lines":          `17\}↵\[9\]↵`,
	"change-layout":         `\[true,↵`,
	"reshape-data":          `17\}\r↵`,
	"add-flag":              `--lines 2 --pretty \.a`,
	"add-two-flags":         `--lines 2 (--pretty|-v) (--suffix|-s) `,
	"add-related-flag":      `--lines 2 --pretty`,
	"add-format-flag":       `--lines 2 --pretty`,
	"swap-flag":             `\$ --pretty \.a`,
	"borrow-flags":          `--lines 2 --suffix B \.a`,
	"change-value":          `--lines [13-9]\d* \.a`,
	"value-from-data":       `--lines 17 `,
	"value-into-data":       `"a":217`,
	"edge-value":            `--lines \d{10,} `,
	"repeat-flag":           `--lines 2 --lines \S+ \.a`,
	"respell-flag":          `\$ --li\w{0,2} 2 `,
	"script-to-file":        `--from-file script a.json .* script\(\)=\.a↵`,
	"add-operand":           `2 \.a .+ a.json ;`,
	"borrow-operand":        `2 \.other a.json`,
	"drop-operand":          `--lines 2 a.json`,
	"stray-argument":        `missing.txt`,
	"switch-command":        `\$ list \.a a.json`,
	"follow-synopsis":       `\$ [^-].* a\.\w+ ;`,
	"next-call":             `\$ .*\$ --suffix B \.other made`,
	"other-data":            `a\.(txt|csv|num|dat) ;`,
	"borrow-data":           `a.json\(\)=\[9\]`,
	"own-output":            `written\(\)=own format`,
	"move-data":             `\.a - ; .* stdin=\{`,
	"add-file":              `a.json b.json ; several files`,
	"add-folder":            `\.a d ; .*d/a\.`,
	"vary-pair":             `stdin=\{"a": 17\}↵\[ 5\]`,
	"add-settings":          ` \.toolrc\(\)=`,
	"break-file":            `a.json\(dir\)`,
	"set-variable":          `\$TOOL_MODE=`,
	"set-named-variables":   `; \$a=`,
	"set-locale":            `\$LC_ALL=.*é世`,
	"set-time-zone":         `\$TZ=`,
	"posixly-correct":       `a.json --lines 2 ; \$POSIXLY_CORRECT`,
	"set-umask":             `; umask`,
	"full-disk":             `stdout full`,
	"close-pipe":            `stdout closed 1, over 1048576`,
	"seekable-stdin":        `; seekable`,
	"merge-streams":         `; merged`,
	"use-terminal":          `; terminal`,
	"link-file":             `l\(link\)=gone`,
	"set-attributes":        `; attributes`,
	"odd-name":              `name not in UTF-8`,
	"enlarge":               `over 65536 bytes, in one line: true`,
}

func TestOperators(t *testing.T) {
	for _, op := range All {
		t.Run(op.Name, func(t *testing.T) {
			if cases[op.Name] == "" {
				t.Fatal("it has no case")
			}
			want := regexp.MustCompile(cases[op.Name])
			for seed := range uint64(2000) {
				env, parent := start(seed)
				before, in := describe(parent), parent.Clone()
				if op.Apply(env, in); describe(parent) != before {
					t.Fatal("it changed the parent")
				}
				if !want.MatchString(before) && want.MatchString(describe(in)) {
					return
				}
			}
			t.Errorf("it never gave %s", want)
		})
	}
}

func TestOperatorsInAnyOrder(t *testing.T) {
	for seed := range uint64(150) {
		env, in := start(seed)
		if seed%3 == 0 {
			in = input.New()
		}
		for range 40 {
			next := in.Clone()
			if pick(env, All...).Apply(env, next); !next.Portable() || next.Size() > input.MaxDataBytes {
				continue
			}
			in = next
			if _, err := probe.Parse("a.txtar", probe.Format(finished(in.Probe("tool")))); err != nil {
				t.Fatalf("%s cannot be stored: %v", describe(in), err)
			}
		}
	}
}

func finished(p *probe.Probe) *probe.Probe {
	for i := range p.Steps {
		if p.Steps[i].Want.Status = probe.Exit(0); p.Steps[i].Terminal.Cols > 0 {
			p.Steps[i].Want.Screens = []probe.Text{""}
		}
	}
	return p
}
