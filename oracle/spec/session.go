package spec

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/message"
	"github.com/specfirst/specfirst/probe/sandbox"
	"github.com/specfirst/specfirst/probe/show"
)

// A session is a console block: commands after "$ ", each with what it is said
// to print.
type session struct {
	claims []*claim
}

type claim struct {
	line           int
	command        string
	stdout, stderr []string
	split          bool // stderr is marked apart
	status         probe.Status
	noNewline      [2]bool // of stdout and stderr
}

var exitMark = regexp.MustCompile(`(?i)^[\[(#] ?exit(?: code| status)?:? ([0-9]+)[\])]?$`)

// parseSession returns nil for a block in which the program is not run.
func parseSession(block string, firstLine int, program string) *session {
	s := &session{}
	runs := false
	lines := strings.Split(strings.TrimSuffix(block, "\n"), "\n")
	// A block may be indented as a whole, as far as its first command is.
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " \t"), "$ ") }); i >= 0 {
		indent, _, _ := strings.Cut(lines[i], "$")
		for j := range lines {
			lines[j] = strings.TrimPrefix(lines[j], indent)
		}
	}
	for i := 0; i < len(lines) && len(s.claims) < probe.MaxSteps; i++ {
		if command, ok := strings.CutPrefix(lines[i], "$ "); ok {
			c := &claim{line: firstLine + i, command: command}
			for more := 0; i+1 < len(lines) && more < 200 && incomplete(c.command); more++ {
				i++
				c.command += "\n" + strings.TrimPrefix(lines[i], "> ")
			}
			s.claims = append(s.claims, c)
			runs = runs || strings.Contains(c.command, program) || strings.Contains(c.command, "./executable")
		} else if len(s.claims) > 0 {
			s.claims[len(s.claims)-1].add(lines[i])
		}
	}
	if !runs {
		return nil
	}
	return s
}

func incomplete(command string) bool {
	_, err := syntax.NewParser().Parse(strings.NewReader(command+"\n"), "")
	return strings.HasSuffix(command, `\`) || err != nil && (syntax.IsIncomplete(err) || strings.Contains(err.Error(), "here-document"))
}

func (c *claim) add(line string) {
	switch m := exitMark.FindStringSubmatch(strings.TrimSpace(line)); {
	case m != nil:
		c.status = probe.Status("exit " + m[1])
	case line == stderrMark:
		c.split = true
	case line == noNewlineMark && c.split:
		c.noNewline[1] = true
	case line == noNewlineMark:
		c.noNewline[0] = true
	case c.split:
		c.stderr = append(c.stderr, line)
	default:
		c.stdout = append(c.stdout, line)
	}
}

// check runs the session's commands in one folder, with the reference on PATH and
// as ./executable.
func (s *session) check(ctx context.Context, program string, verifier oracle.Verifier) ([]Finding, error) {
	shell, err := exec.LookPath("bash")
	if err != nil {
		shell = "/bin/sh"
	}
	reference := probe.Quote(verifier.Reference.Command[0])
	p := &probe.Probe{Program: "bash"}
	for i, c := range s.claims {
		command := c.command
		if name, ok := strings.CutPrefix(command, "cat "); ok && !strings.ContainsAny(name, " <>|;\n") {
			// Showing a file that is not there is how docs give an input.
			command = fmt.Sprintf("test -e %s || printf '%%s\\n' %s >%[1]s; %[3]s", name, show.ShellWord(strings.Join(trimBlank(c.stdout), "\n")), command)
		}
		if strings.Contains(command, "$?") && i > 0 {
			command = `(exit "$(cat "$TMPDIR/.status")"); ` + command
		}
		if i+1 < len(s.claims) && strings.Contains(s.claims[i+1].command, "$?") {
			command += "\n" + `s=$?; echo $s >"$TMPDIR/.status"; exit $s`
		}
		step := probe.Step{Call: probe.Call{Args: []probe.Text{"-c", probe.Quote(command)}, Env: map[string]probe.Text{"PATH": "{{ext}}/bin:{{path}}"}}}
		step.Files = []probe.File{{Path: "ext/bin/" + program, Kind: probe.Link, Data: reference}}
		if strings.Contains(command, "./executable") {
			step.Files = append(step.Files, probe.File{Path: "work/executable", Kind: probe.Link, Data: reference})
		}
		p.Steps = append(p.Steps, step)
	}
	result, err := verifier.Pool.Run(ctx, sandbox.Job{Probe: p, Program: sandbox.Executable(shell)})
	var findings []Finding
	for i, got := range result.Outcomes {
		for _, text := range []*probe.Text{&got.Stdout, &got.Stderr} {
			*text = probe.Text(strings.NewReplacer("{{ext}}/bin/"+program, program, "{{ext}}/bin:{{path}}", "{{path}}").Replace(string(*text)))
		}
		if fault := s.claims[i].contradiction(got); fault != "" {
			findings = append(findings, Finding{s.claims[i].line, "example", "the reference contradicts this example: " + fault})
		}
	}
	return findings, err
}

func trimBlank(lines []string) []string {
	for len(lines) > 0 && strings.TrimSpace(lines[len(lines)-1]) == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// shows reports whether the lines of an example are those of an output. Space at
// the ends is not compared, as editors remove it.
func shows(lines []string, output probe.Text) bool {
	want, got := trimBlank(lines), trimBlank(strings.Split(show.Visible(string(output)), "\n"))
	// After a cut, the rest may start at any later line.
	cut, resume := -1, 0
	for i, j := 0, 0; i < len(want) || j < len(got); {
		switch {
		case i < len(want) && (strings.TrimSpace(want[i]) == cutMark || strings.TrimSpace(want[i]) == message.Hole):
			cut, resume = i, j
			i++
		case i < len(want) && j < len(got) && probe.Text(strings.TrimRight(want[i], " \t")).Match(probe.Text(strings.TrimRight(got[j], " \t")), probe.Vars{}):
			i, j = i+1, j+1
		case cut >= 0 && resume < len(got):
			resume++
			i, j = cut+1, resume
		default:
			return false
		}
	}
	return true
}

func (c *claim) contradiction(got probe.Outcome) string {
	silent := len(trimBlank(c.stdout)) == 0 && !c.split
	prints := fmt.Sprintf("it prints %q", show.Clip(string(got.Stdout), 160))
	if got.Stderr != "" {
		prints += fmt.Sprintf(", and on stderr %q", show.Clip(string(got.Stderr), 160))
	}
	switch {
	case incomplete(c.command):
		return "its command does not end; is a quote missing?"
	case got.Status.Stopped() || c.status != "" && got.Status != c.status || c.split && got.Status != cmp.Or(c.status, probe.Exit(0)):
		return fmt.Sprintf("it ends with %s; %s", got.Status, prints)
	case c.noNewline[0] && strings.HasSuffix(string(got.Stdout), "\n") || c.noNewline[1] && strings.HasSuffix(string(got.Stderr), "\n"):
		return "its output ends in a newline"
	case silent: // an example may show a command and not its output
		return ""
	case c.split && shows(c.stdout, got.Stdout) && shows(c.stderr, got.Stderr):
		return ""
	case !c.split && slices.ContainsFunc([]probe.Text{got.Stdout, got.Stdout + got.Stderr, got.Stderr + got.Stdout}, func(t probe.Text) bool { return shows(c.stdout, t) }):
		return ""
	}
	return prints
}
