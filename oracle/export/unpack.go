package export

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/sandbox"
	"github.com/specfirst/specfirst/probe/show"
)

//go:embed run.sh.txt
var scriptHead string

// Unpack lays a probe out in the folder dir, which must be empty or not exist, with a script
// run.sh that makes its calls. That is for looking at one failure in a debugger.
func Unpack(p *probe.Probe, dir string) (err error) {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty", dir)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	vars := probe.Vars{"path": os.Getenv("PATH")}
	for _, area := range probe.Areas {
		vars[area] = filepath.Join(dir, "run", area)
	}
	write := func(name string, text probe.Text) {
		err = errors.Join(err, files.Write(filepath.Join(dir, name), []byte(text.Expand(vars))))
	}
	script := strings.Replace(scriptHead, "NAME", show.ShellWord(p.Program), 1)
	for i := range p.Steps {
		s, n := &p.Steps[i], strconv.Itoa(i+1)
		err = errors.Join(err, sandbox.LayOut(filepath.Join(dir, "given", n), &s.Call, vars))
		write("want/"+n+".stdout", s.Want.Stdout)
		write("want/"+n+".stderr", s.Want.Stderr)
		if s.Stdin.Device == probe.Pipe || s.Stdin.Device == probe.Regular {
			write("given/"+n+".stdin", s.Stdin.Data)
		}
		for fd, data := range s.Extra {
			write(fmt.Sprint("given/", n, ".fd", fd), data)
		}
		script += "\n" + stepScript(p, s, n, vars)
	}
	return errors.Join(err, os.WriteFile(filepath.Join(dir, "run.sh"), []byte(script), 0o777))
}

// stepScript returns the commands for the step with the number n.
func stepScript(p *probe.Probe, s *probe.Step, n string, vars probe.Vars) string {
	var b strings.Builder
	fmt.Fprintf(&b, "# The reference ends with %s.\n", show.Visible(strings.ReplaceAll(string(s.Want.Status), "\n", " ")))
	if p.Pinned() {
		b.WriteString("# The probe pins the clock, the user or the disk, which this script cannot do.\n")
	}
	for _, key := range s.Keys {
		fmt.Fprintf(&b, "# Type %q\n", key.Data)
	}
	for _, f := range s.Files {
		if f.Kind == probe.Absent {
			fmt.Fprintf(&b, "rm -rf \"$run\"/%s\n", show.ShellWord(f.Path))
		}
	}
	fmt.Fprintf(&b, "cp -a \"$here/given/%s/.\" \"$run\" && cd \"$run\"/%s && umask %s || exit\n", n, show.ShellWord(cmp.Or(s.Dir, "work")), show.ShellWord(cmp.Or(s.Umask, "022")))
	given, input := `"$here/given/`+n, " </dev/null"
	switch s.Stdin.Device {
	case probe.Pipe:
		input = " < <(cat " + given + `.stdin")`
	case probe.Regular:
		input = " <" + given + `.stdin"`
	case probe.TTY:
		input = ""
	}
	for _, fd := range slices.Sorted(maps.Keys(s.Extra)) {
		input += fmt.Sprintf(` %d< <(cat %s.fd%[1]d")`, fd, given)
	}
	b.WriteString(`env -i PATH="$PATH" HOME="$run/home" TMPDIR="$run/tmp" TZ=UTC`)
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		b.WriteString(" " + show.ShellWord(name+"="+s.Env[name].Expand(vars)))
	}
	for _, name := range s.Unset {
		b.WriteString(" env -u " + show.ShellWord(name))
	}
	b.WriteString(` "${program[@]}"`)
	for _, arg := range s.Args {
		b.WriteString(" " + show.ShellWord(arg.Expand(vars)))
	}
	switch b.WriteString(input); {
	case s.Stdout == probe.Full:
		b.WriteString(" >/dev/full")
	case s.Take.Bytes > 0:
		fmt.Fprintf(&b, " > >(head -c %d)", s.Take.Bytes)
	case s.Stdout == probe.Closed:
		fmt.Fprintf(&b, " > >(head -n %d)", s.Take.Lines)
	}
	return b.String() + "\n"
}
