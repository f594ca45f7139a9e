// Package usage reads a program's interface from its help and its docs.
package usage

import (
	"regexp"
	"slices"
	"strings"
)

// A Flag is an option of a program or of one of its subcommands.
type Flag struct {
	Names  []string // such as "-o" and "--output"
	Arity  int      // how many values it takes
	Hint   string   // what the docs call its value, in lower case
	Values []string // values that the docs name
	Help   string
}

// Name returns the flag's longest name.
func (f *Flag) Name() string {
	return slices.MaxFunc(f.Names, func(a, b string) int { return len(a) - len(b) })
}

// A Page is what one help text or manual says.
type Page struct {
	Synopses [][]Word
	Flags    []*Flag
	Commands []string
	Env      []string
}

var (
	styling     = regexp.MustCompile(`\x1b\[[0-9;]*m|.\x08`)
	flagName    = regexp.MustCompile(`^--?(?:\[no-\])?[A-Za-z0-9?@][\w.-]*`)
	flagInText  = regexp.MustCompile(`(?:^|[\s\[(|"'` + "`" + `])(--[a-z][a-z0-9-]+|-[A-Za-z]\b)(=?)`)
	synopsis    = regexp.MustCompile(`\[ ?(-[A-Za-z0-9]+)(?: ([^\]\[ ][^\]\[]*?))? ?\]`)
	gap         = regexp.MustCompile(`\s{2,}|\t|: `)
	commandLine = regexp.MustCompile(`^\s{1,8}([a-z][\w:-]*)(?:, ?[\w-]+)*(?: [\[<A-Z]\S*)*(?::?\s{2,}\S|\t|\s*$| - )`)
	envName     = regexp.MustCompile(`\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b|\$[A-Z]{2,}\b`)
	listed      = regexp.MustCompile(`[\w.+-]+(?:\s?[|/]\s?[\w.+-]+)+|[\w.+-]+(?:(?:, or |, ?| or )[\w.+-]+){2,}`)
	quoted      = regexp.MustCompile(`["'‘` + "`" + `]([^\s"'’` + "`" + `]{1,30})["'’` + "`" + `]|default:? \(?([\w.-]+)|(?m)^\s*[-*] ([\w-]+)(?::|$)`)
	announced   = regexp.MustCompile(`(?is)\b(?:one of|expected|valid \w+|possible values|choose from|choices|supported|available|allowed|must be|accepts)\b(.*)`)
	word        = regexp.MustCompile(`[A-Za-z0-9][\w.+-]*\w|\w`)
)

// Parse reads a help text, or a manual as plain text.
func Parse(text string) Page {
	var page Page
	var last *Flag
	inCommands, indent := false, 0
	text = styling.ReplaceAllString(text, "")
	page.Synopses = synopses(text)
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\r\n")
		trimmed := strings.TrimLeft(line, " \t│|*")
		depth := len(line) - len(trimmed)
		switch f := parseFlag(trimmed); {
		case trimmed == "":
		case f != nil && (last == nil || depth <= indent+8):
			page.Flags, last, indent = append(page.Flags, f), f, depth
		case last != nil && depth > indent && len(last.Help) < 1000:
			last.Help = strings.TrimSpace(last.Help + "\n" + trimmed)
		default:
			last = nil
			if m := commandLine.FindStringSubmatch(line); m != nil && inCommands && !slices.Contains(page.Commands, m[1]) {
				page.Commands = append(page.Commands, m[1])
			} else if lower := strings.ToLower(trimmed); depth == 0 {
				inCommands = strings.Contains(lower, "command") && !strings.HasPrefix(lower, "usage") ||
					inCommands && !strings.HasSuffix(lower, ":") && trimmed != strings.ToUpper(trimmed)
			}
		}
	}
	for _, f := range page.Flags {
		f.Values = append(f.Values, Choices(f.Help)...)
	}
	page.Flags = append(page.Flags, mentionedFlags(text, page.Flags)...)
	for _, name := range envName.FindAllString(text, -1) {
		name = strings.TrimPrefix(name, "$")
		if !slices.Contains(page.Env, name) {
			page.Env = append(page.Env, name)
		}
	}
	return page
}

// parseFlag reads a line such as "-o, --output <FILE>  where to write".
func parseFlag(line string) *Flag {
	f := &Flag{}
	rest := line
	for {
		name := flagName.FindString(rest)
		if name == "" {
			break
		}
		rest = rest[len(name):]
		if before, after, ok := strings.Cut(name, "[no-]"); ok {
			f.Names, name = append(f.Names, before+"no-"+after), before+after
		}
		f.Names = append(f.Names, strings.TrimRight(name, "."))
		// The value's name runs to the next name, or to the description.
		end := len(rest)
		if loc := gap.FindStringIndex(rest); loc != nil {
			end = loc[0]
		}
		for _, separator := range []string{", -", " -", "|-", ",-"} {
			if i := strings.Index(rest, separator); i >= 0 && i < end {
				end = i
			}
		}
		comma := strings.HasSuffix(rest[:end], ",")
		if f.readValue(rest[:end]) {
			rest = rest[end:]
		}
		if next := strings.TrimLeft(rest, ", |"); strings.HasPrefix(next, "-") && (len(rest)-len(next) < 3 || comma || strings.HasPrefix(rest, ",")) {
			rest = next
			continue
		}
		break
	}
	if len(f.Names) == 0 {
		return nil
	}
	f.Help = strings.TrimSpace(strings.TrimLeft(rest, ":, \t"))
	return f
}

// readValue reads what follows a flag's name, and reports whether that was the
// name of its value rather than prose.
func (f *Flag) readValue(text string) bool {
	fields := strings.Fields(strings.TrimRight(text, ","))
	isName := func(s string) bool { return strings.ContainsAny(s[:1], "<[{=") || s == strings.ToUpper(s) }
	if len(fields) > 2 && !isName(fields[0]) || len(fields) > 4 {
		return false
	}
	if len(fields) == 0 || fields[0] == "..." {
		return true
	}
	f.Hint = strings.ToLower(strings.Trim(strings.Join(fields, " "), "=<>[]{}."))
	f.Values = append(f.Values, Choices(text)...)
	switch value := strings.TrimSpace(text); {
	case strings.HasPrefix(value, "[="): // optional, and so only after "="
		f.Values = append(f.Values, strings.Trim(value, "[=]"))
	case strings.HasPrefix(value, "<"):
		f.Arity = strings.Count(value, "<")
	case strings.Contains(value, "|"):
		f.Arity = 1
	default:
		f.Arity = min(len(fields), 2)
	}
	return true
}

// mentionedFlags returns the flags that have no line of their own.
func mentionedFlags(text string, known []*Flag) []*Flag {
	var flags []*Flag
	add := func(name, hint string) {
		has := func(f *Flag) bool { return slices.Contains(f.Names, name) }
		if !slices.ContainsFunc(known, has) && !slices.ContainsFunc(flags, has) {
			flags = append(flags, &Flag{Names: []string{name}, Hint: hint, Arity: min(len(hint), 1)})
		}
	}
	for _, m := range synopsis.FindAllStringSubmatch(text, -1) {
		if m[2] != "" || len(m[1]) == 2 {
			add(m[1], strings.ToLower(m[2]))
			continue
		}
		for _, letter := range m[1][1:] {
			add("-"+string(letter), "")
		}
	}
	for _, m := range flagInText.FindAllStringSubmatch(text, -1) {
		add(m[1], strings.ReplaceAll(m[2], "=", "value"))
	}
	return flags
}

// Choices returns the values that a description or an error message offers.
func Choices(text string) []string {
	var values []string
	for _, list := range listed.FindAllString(text, -1) {
		values = append(values, word.FindAllString(list, -1)...)
	}
	for _, m := range quoted.FindAllStringSubmatch(text, -1) {
		values = append(values, m[1]+m[2]+m[3])
	}
	if m := announced.FindStringSubmatch(text); m != nil {
		values = append(values, word.FindAllString(m[1], 24)...)
	}
	var distinct []string
	for _, v := range values {
		if !slices.Contains(distinct, v) && !slices.Contains([]string{"or", "and", "are", "of", "default"}, v) && len(distinct) < 60 {
			distinct = append(distinct, v)
		}
	}
	return distinct
}

// Mentions reports whether the flag's help names another flag.
func (f *Flag) Mentions(other *Flag) bool {
	return f != other && slices.ContainsFunc(Mentioned(f.Help), func(name string) bool { return slices.Contains(other.Names, name) })
}

var cluster = regexp.MustCompile(`['"‘]-([A-Za-z]{2,12})['"’]`)

// Mentioned returns the names of the flags that a text speaks of.
func Mentioned(text string) (names []string) {
	if !strings.Contains(text, "-") {
		return nil
	}
	for _, m := range cluster.FindAllStringSubmatch(text, -1) {
		for _, letter := range m[1] {
			names = append(names, "-"+string(letter))
		}
	}
	for _, m := range flagInText.FindAllStringSubmatch(text, -1) {
		names = append(names, m[1])
	}
	return names
}
