package probe

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/specfirst/specfirst/probe/files"
)

// The commands of an archive, by where they stand.
var (
	probeCommands  = []string{"quarantine", "ignore", "private", "timeout", "pin"}
	beforeCommands = []string{"given", "chdir", "setenv", "unsetenv", "umask", "terminal", "attach", "merge", "clock", "wait", "run"}
	behindCommands = []string{
		string(Line), string(Hidden), string(Raw), "exit", "signal", string(CutOff), "stopped",
		"after", "unread", "left-running", "exact", "unordered", "unsteady",
	}
)

// Commands lists the script commands of an archive.
var Commands = slices.Concat([]string{"specfirst"}, probeCommands, beforeCommands, behindCommands)

// Parse reads an archive. Errors start with name, which is used for nothing
// else. A probe that Parse accepts names no file outside its scratch folder.
func Parse(name string, data []byte) (*Probe, error) {
	archive := txtar.Parse(files.Clean(data))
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
	switch {
	case verb == "pin":
		return r.pin(args)
	case slices.Contains(probeCommands, verb):
		return r.setting(verb, args)
	case slices.Contains(beforeCommands, verb):
		if r.next == nil {
			r.next = &stepReader{}
		}
		if verb == "run" {
			return r.run(args)
		}
		return r.next.before(verb, args)
	case slices.Contains(behindCommands, verb):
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
	r.versioned, r.probe.Format1 = true, version == 1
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

func (r *reader) pin(args []string) error {
	var forms []string
	for _, pin := range r.probe.Pins.fields() {
		if len(args) == 2 && strings.EqualFold(args[0], pin.name) && slices.Contains(pin.choices, strings.ToLower(args[1])) {
			*pin.value = strings.ToLower(args[1])
			return nil
		}
		forms = append(forms, pin.name+" "+strings.Join(pin.choices, "|"))
	}
	return fmt.Errorf("pin takes one of: %s", strings.Join(forms, ", "))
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

func (r *reader) finish(sections []txtar.File) error {
	switch {
	case !r.versioned:
		return errNotArchive
	case len(r.drafts) == 0 || r.next != nil:
		return errors.New("a run line is missing")
	}
	seen, expanded := map[string]bool{}, 0
	for _, section := range sections {
		name, data, err := decodeSection(section.Name, string(section.Data))
		name = r.usualName(name)
		if strings.HasSuffix(section.Name, asRecipe) {
			if expanded += len(data); expanded > MaxFileBytes {
				err = fmt.Errorf("the recipes give more than %d MiB", MaxFileBytes>>20)
			}
		}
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
		if err := s.finish(&r.probe); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
		r.probe.Steps = append(r.probe.Steps, s.Step)
	}
	return followFiles(&r.probe)
}

var streamSection = regexp.MustCompile(`(?i)^([0-9]+/)?(stdin|stdout|stderr|merged|(fd|screen)[0-9]*)$`)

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
	case name == "merged":
		s.Want.Merged = data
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
