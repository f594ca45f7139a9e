package probe

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/tools/txtar"
)

// Commands lists the script commands of an archive.
var Commands = []string{
	"specfirst", "quarantine", "ignore", "private", "timeout",
	"given", "chdir", "setenv", "unsetenv", "umask", "terminal", "attach",
	"run", string(Line), string(Hidden), string(Raw),
	"exit", "signal", string(CutOff), "stopped", "after",
}

// Clean undoes what an editor or a checkout may do to an archive: a byte order
// mark and CRLF line ends. Recorded bytes of those kinds are always escaped.
func Clean(data []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
}

// Parse reads an archive. Errors start with name, which is used for nothing
// else. A probe that Parse accepts names no file outside its scratch folder.
func Parse(name string, data []byte) (*Probe, error) {
	archive := txtar.Parse(Clean(data))
	var r reader
	number := 0
	for line := range strings.Lines(string(archive.Comment)) {
		number++
		if err := r.line(strings.TrimSuffix(line, "\n")); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
	if err := r.finish(archive.Files); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &r.probe, nil
}

// A reader builds a probe from the lines and sections of an archive.
type reader struct {
	probe     Probe
	versioned bool
	drafts    []*stepReader
	next      *stepReader // the step whose "run" is still to come
}

type stepReader struct {
	Step
	given, after fileSet
	screens      map[string]Text
}

func (r *reader) line(line string) error {
	if comment, ok := strings.CutPrefix(strings.TrimLeft(line, " \t"), "#"); ok {
		r.probe.Note += strings.TrimPrefix(comment, " ") + "\n"
	}
	words, err := splitWords(line)
	if err != nil || len(words) == 0 {
		return err
	}
	verb, args := strings.ToLower(words[0]), words[1:]
	if !r.versioned {
		return r.version(verb, args)
	}
	switch verb {
	case "quarantine", "ignore", "private", "timeout":
		return r.setting(verb, args)
	case "given", "chdir", "setenv", "unsetenv", "umask", "terminal", "attach", "run":
		if r.next == nil {
			r.next = &stepReader{}
		}
		if verb == "run" {
			return r.run(args)
		}
		return r.next.before(verb, args)
	case string(Line), string(Hidden), string(Raw), "exit", "signal", string(CutOff), "stopped", "after":
		if len(r.drafts) == 0 || r.next != nil {
			return fmt.Errorf("%q must follow a run line", verb)
		}
		return r.drafts[len(r.drafts)-1].behind(verb, args)
	}
	return fmt.Errorf("unknown command %q; the commands are %s", words[0], strings.Join(Commands[1:], ", "))
}

func (r *reader) version(verb string, args []string) error {
	version, err := strconv.Atoi(strings.Join(args, " "))
	if verb != "specfirst" || err != nil || version < 1 {
		return errNotArchive
	}
	if version > Version {
		return fmt.Errorf("format version %d is newer than this specfirst reads (%d); upgrade specfirst", version, Version)
	}
	r.versioned = true
	return nil
}

var errNotArchive = fmt.Errorf("not a probe: the first command must be \"specfirst %d\"", Version)

func (r *reader) setting(verb string, args []string) (err error) {
	if len(args) != 1 || args[0] == "" {
		return fmt.Errorf("%s takes one word", verb)
	}
	switch verb {
	case "quarantine":
		r.probe.Quarantine = args[0]
	case "ignore":
		relaxation, err := ParseRelaxation(args[0])
		r.probe.Ignore = append(r.probe.Ignore, relaxation)
		return err
	case "private":
		r.probe.Private = append(r.probe.Private, args[0])
		return CheckPath(args[0])
	case "timeout":
		if r.probe.Timeout, err = time.ParseDuration(args[0]); err != nil || r.probe.Timeout <= 0 {
			return fmt.Errorf("%q is not a duration such as 30s", args[0])
		}
	}
	return nil
}

// ParseRelaxation returns the Relaxation with the given name.
func ParseRelaxation(name string) (Relaxation, error) {
	r := Relaxation(strings.ToLower(name))
	if !slices.Contains(Relaxations, r) {
		return "", fmt.Errorf("cannot ignore %q; choose from %v", name, Relaxations)
	}
	return r, nil
}

func (r *reader) run(args []string) error {
	switch {
	case len(args) == 0 || args[0] == "":
		return errors.New("run needs the program's name")
	case len(r.drafts) > 0 && args[0] != r.probe.Program:
		return fmt.Errorf("every step must run %q", r.probe.Program)
	case len(r.drafts) == MaxSteps:
		return fmt.Errorf("more than %d steps", MaxSteps)
	case strings.ContainsRune(strings.Join(args, ""), 0):
		return errors.New("an argument cannot hold a NUL byte")
	}
	r.probe.Program = args[0]
	for _, arg := range args[1:] {
		r.next.Args = append(r.next.Args, Text(arg))
	}
	r.drafts, r.next = append(r.drafts, r.next), nil
	return nil
}

// before reads a command that prepares the step's call.
func (s *stepReader) before(verb string, args []string) error {
	switch {
	case verb == "given":
		return s.given.command(args, Folder, Link, Absent)
	case verb == "chdir" && len(args) == 1:
		if args[0] != "work" {
			s.Dir = args[0]
		}
		return CheckPath(args[0])
	case verb == "setenv" && len(args) > 0:
		for _, arg := range args {
			name, value, ok := strings.Cut(arg, "=")
			if !ok || name == "" || strings.ContainsRune(arg, 0) {
				return fmt.Errorf("%q is not NAME=VALUE", arg)
			}
			if s.Env == nil {
				s.Env = map[string]Text{}
			}
			s.Env[name] = Text(value)
		}
		return nil
	case verb == "unsetenv" && len(args) > 0:
		s.Unset = append(s.Unset, args...)
		return nil
	case verb == "umask" && len(args) == 1:
		s.Umask = args[0]
		_, err := parseMode(args[0])
		return err
	case verb == "terminal" && len(args) == 2:
		s.Terminal.Cols, _ = strconv.Atoi(args[0])
		s.Terminal.Rows, _ = strconv.Atoi(args[1])
		if min(s.Terminal.Cols, s.Terminal.Rows) < 1 || max(s.Terminal.Cols, s.Terminal.Rows) > 1000 {
			return errors.New("terminal takes columns and rows, each from 1 to 1000")
		}
		return nil
	case verb == "attach" && len(args) == 2:
		switch d := Device(args[1]); {
		case args[0] == "stdin" && (d == Regular || d == TTY):
			s.Stdin.Device = d
		case args[0] == "stdout" && (d == Full || d == TTY):
			s.Stdout = d
		case args[0] == "stderr" && (d == Full || d == TTY):
			s.Stderr = d
		default:
			return errors.New("attach takes stdin file|tty, stdout full|tty or stderr full|tty")
		}
		return nil
	}
	return fmt.Errorf("wrong number of words after %s", verb)
}

var statusPattern = regexp.MustCompile(`^(exit (0|[1-9][0-9]?|1[0-9][0-9]|2[0-4][0-9]|25[0-5])|signal SIG[A-Z0-9]+|cut-off|stopped [a-z-]+)$`)

// behind reads a command that follows the step's run line.
func (s *stepReader) behind(verb string, args []string) error {
	switch verb {
	case "after":
		return s.after.command(args, Folder, Link, Absent, Special, Private)
	case string(Line), string(Hidden), string(Raw):
		if len(args) != 1 || args[0] == "" || len(s.Keys) == MaxKeys {
			return fmt.Errorf("%s takes one word, at most %d times", verb, MaxKeys)
		}
		s.Keys = append(s.Keys, Key{KeyMode(verb), Text(args[0])})
		return nil
	}
	status := strings.Join(append([]string{verb}, args...), " ")
	if s.Want.Status != "" {
		return errors.New("a step has one status")
	}
	if !statusPattern.MatchString(status) {
		return fmt.Errorf("%q is not a status such as \"exit 0\" or \"signal SIGTERM\"", status)
	}
	s.Want.Status = Status(status)
	return nil
}

func (r *reader) finish(sections []txtar.File) error {
	switch {
	case !r.versioned:
		return errNotArchive
	case len(r.drafts) == 0 || r.next != nil:
		return errors.New("a run line is missing")
	}
	seen := map[string]bool{}
	for _, section := range sections {
		name, data, err := decodeSection(section.Name, string(section.Data))
		name = r.usualName(name)
		if err == nil && seen[name] {
			err = errors.New("appears twice")
		}
		if err == nil {
			err = r.section(name, Text(data))
		}
		if err != nil {
			return fmt.Errorf("section %q: %w", section.Name, err)
		}
		seen[name] = true
	}
	for i, s := range r.drafts {
		if err := s.finish(r.probe.Quarantine == ""); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
		r.probe.Steps = append(r.probe.Steps, s.Step)
	}
	return checkLinks(&r.probe)
}

var streamSection = regexp.MustCompile(`(?i)^([0-9]+/)?(stdin|stdout|stderr|(fd|screen)[0-9]*)$`)

// usualName returns a section's name as Format would write it.
func (r *reader) usualName(name string) string {
	if len(r.drafts) == 1 {
		name = strings.TrimPrefix(name, "1/")
	}
	if streamSection.MatchString(name) {
		return strings.ToLower(name)
	}
	return name
}

func (r *reader) section(name string, data Text) error {
	s := r.drafts[0]
	if len(r.drafts) > 1 {
		number, rest, _ := strings.Cut(name, "/")
		n, err := strconv.Atoi(number)
		if err != nil || n < 1 || n > len(r.drafts) || number != strconv.Itoa(n) {
			return fmt.Errorf("must start with the number of its step, 1/ to %d/", len(r.drafts))
		}
		s, name = r.drafts[n-1], rest
	}
	name, err := decodeName(name)
	if err != nil {
		return err
	}
	fd, _ := strconv.Atoi(strings.TrimPrefix(name, "fd"))
	switch path, after := strings.CutPrefix(name, "after/"); {
	case name == "stdout":
		s.Want.Stdout = data
	case name == "stderr":
		s.Want.Stderr = data
	case name == "stdin" && s.Stdin.Device == TTY:
		return errors.New("stdin is attached to the terminal")
	case name == "stdin":
		s.Stdin.Data = data
		if s.Stdin.Device == "" {
			s.Stdin.Device = Pipe
		}
	case fd > 2 && fd < 1024 && name == "fd"+strconv.Itoa(fd):
		if s.Extra == nil {
			s.Extra = map[int]Text{}
		}
		s.Extra[fd] = data
	case strings.HasPrefix(name, "screen"):
		if s.screens == nil {
			s.screens = map[string]Text{}
		}
		s.screens[name] = data
	case after:
		return s.after.add(File{Path: path, Kind: Plain, Mode: FileMode, Data: data})
	default:
		return s.given.add(File{Path: path, Kind: Plain, Mode: FileMode, Data: data})
	}
	return nil
}

func (s *stepReader) finish(oracle bool) (err error) {
	hasTerminal := s.Terminal != Size{}
	switch {
	case s.Want.Status == "":
		return errors.New(`no status; add a line such as "exit 0" after run`)
	case oracle && s.Want.Status.Stopped():
		return errors.New("only a quarantined probe can be stopped")
	case oracle && s.Want.Status == CutOff && s.Want.Stdout == "":
		return errors.New("cut-off needs the start of stdout")
	case oracle && s.Want.Status == CutOff && (s.Want.Stderr != "" || len(s.after.files) > 0):
		return errors.New("cut-off checks stdout alone; remove the step's stderr and changes")
	case !hasTerminal && (len(s.Keys) > 0 || s.Stdin.Device == TTY || s.Stdout == TTY || s.Stderr == TTY):
		return errors.New(`a terminal is used; add a line such as "terminal 80 24"`)
	}
	if hasTerminal && (oracle || len(s.screens) > 0) {
		for i := range len(s.Keys) + 1 {
			name := ScreenName(i, len(s.Keys)+1)
			screen, ok := s.screens[name]
			if !ok {
				return fmt.Errorf("section %q is missing", name)
			}
			s.Want.Screens = append(s.Want.Screens, screen)
			delete(s.screens, name)
		}
	}
	if len(s.screens) > 0 {
		return fmt.Errorf("no keys or terminal for the sections %q", slices.Sorted(maps.Keys(s.screens)))
	}
	if s.Files, err = s.given.finish(); err != nil {
		return err
	}
	s.Want.Changes, err = s.after.finish()
	return err
}
