// Package message reads a program's error messages. It tells the wording, which is the
// program's own, from what the message repeats of the input:
//
//	cut: invalid field value 'x,3'      becomes    cut: invalid field value '…'
//
// Two calls with one wording have most likely failed for one reason. The explorer uses that
// to know a new error, the gate to cluster failures, and SPEC.md to list the errors.
package message

import (
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/show"
)

// Hole stands for a part of a message that varies with the input.
const Hole = "…"

// Limits on what is read. A message says what is wrong early on.
const (
	mostLines     = 12
	mostLineBytes = 400
	mostWords     = 24
	mostEchoBytes = 8 << 10 // of each input
)

var (
	gutter    = regexp.MustCompile(`^\s*[0-9]*\s*\|`)
	pointer   = regexp.MustCompile(`^\s*[\^~][\^~\s-]*`)
	afterword = regexp.MustCompile(`(?i)^\s*(usage\b|try |run |see |for more|use |type |stack traceback|goroutine )`)
	bracketed = regexp.MustCompile(`\{\{[^}]*\}\}|\B"(?:[^"\\]|\\.)*"|\B'(?:\\.|[^'])*'\B|‘[^’]*’|` + "`[^`']*[`']" + `|\((?:[^()]|\([^()]*\))*\)?|\B[\[{]\S*`)
	piece     = regexp.MustCompile(`[^\s:,;"'()\[\]{}<>` + Hole + `]+`)
	holes     = regexp.MustCompile(Hole + `(?:[^\w\s'"()]*` + Hole + `| ` + Hole + `)+`)
)

// Wording returns the first message in what a call wrote, with a [Hole] for each number and
// for whatever came from the call. It is empty if there is no message.
func Wording(call *probe.Call, written probe.Text) string {
	if written == "" {
		return ""
	}
	e := echoesOf(call)
	text := e.first(string(written[:min(len(written), mostLines*mostLineBytes)]))
	if before, after, ok := strings.Cut(text, `msg="`); ok { // a line of a structured log
		text = before + "msg=" + strings.TrimSuffix(after, `"`)
	}
	for _, arg := range e.args {
		text = withoutArg(text, arg)
	}
	text = bracketed.ReplaceAllStringFunc(text, e.withoutBracketed)
	text = piece.ReplaceAllStringFunc(text, func(word string) string {
		if e.isEcho(word) {
			return Hole
		}
		return word
	})
	words := strings.Fields(strings.ToValidUTF8(show.Visible(holes.ReplaceAllString(text, Hole)), ""))
	return strings.Join(words[:min(len(words), mostWords)], " ")
}

// echoes are the texts of a call, which a message may repeat.
type echoes struct {
	args []string // the longest first
	all  string
}

func echoesOf(call *probe.Call) (e echoes) {
	var all strings.Builder
	add := func(text probe.Text) {
		all.WriteString(string(text[:min(len(text), mostEchoBytes)]))
		all.WriteByte('\n')
	}
	for _, arg := range call.Args {
		line, _, _ := strings.Cut(string(arg), "\n")
		if name, value, joined := strings.Cut(line, "="); joined && strings.HasPrefix(name, "-") {
			e.args = append(e.args, value)
		}
		e.args = append(e.args, line)
		add(arg)
	}
	slices.SortStableFunc(e.args, func(a, b string) int { return len(b) - len(a) })
	add(call.Stdin.Data)
	for _, f := range call.Files {
		add(probe.Text(f.Path))
		add(f.Data)
	}
	e.all = all.String()
	return e
}

// first returns the first message, without the lines that only show the input. Compilers
// show those, and may put the message beside a mark that points at the place.
func (e echoes) first(written string) (message string) {
	lines := strings.Split(strings.TrimSpace(written), "\n")
	if strings.HasPrefix(lines[0], "Traceback") {
		lines = lines[len(lines)-1:]
	}
	for i, line := range lines[:min(len(lines), mostLines)] {
		line = line[:min(len(line), mostLineBytes)]
		rest, numbered := line, false
		if at := gutter.FindStringIndex(line); at != nil {
			rest, numbered = line[at[1]:], true
		}
		switch mark := pointer.FindString(rest); {
		case mark != "" && i > 0 && len(rest) > len(mark)+1 && !strings.Contains(e.all, strings.TrimSpace(rest)):
			if message == "" {
				return rest[len(mark):]
			}
			return message + " ^ " + rest[len(mark):]
		case numbered, mark != "" && i > 0, strings.TrimSpace(line) == "":
		case message == "" && (i+1 == len(lines) || !strings.Contains("\n"+e.all, "\n"+line+"\n")):
			message = line
		case message != "" && (afterword.MatchString(line) || line[0] != ' ' && line[0] != '\t'):
			return message
		}
	}
	return message
}

// withoutArg puts a hole where an argument stands by itself. A plain word may be there by
// chance, so it counts only between colons.
func withoutArg(text, arg string) string {
	if strings.TrimSpace(arg) == "" || !strings.Contains(text, arg) {
		return text
	}
	text += " "
	for _, end := range []string{" ", ":", ","} {
		if !isPlainWord(arg) && len(arg) > 1 {
			text = strings.ReplaceAll(text, " "+arg+end, " "+Hole+end)
		}
	}
	text = strings.ReplaceAll(text[:len(text)-1], ": "+arg+":", ": "+Hole+":")
	if before, ok := strings.CutSuffix(text, ": "+arg); ok {
		return before + ": " + Hole
	}
	return text
}

// withoutBracketed empties quotes and brackets, unless they hold a plain word or a mark of
// the program's own, as in: expected '='.
func (e echoes) withoutBracketed(s string) string {
	runes := []rune(s)
	if len(runes) < 2 || strings.ContainsRune("[{", runes[0]) {
		return Hole
	}
	inside := string(runes[1 : len(runes)-1])
	isOwn := isPlainWord(inside) || len(inside) <= 2 && inside != "" && inside[0] < 0x7f && inside[0] != '\\'
	if isOwn && !strings.Contains(e.all, inside) {
		return s
	}
	if runes[0] == '(' {
		return "(" + Hole + ")"
	}
	return string(runes[0]) + Hole + string(runes[len(runes)-1])
}

// isEcho reports whether a word of a message is a number or came from the input. The words
// of a sentence occur in any input by chance, so those are taken for the program's own.
func (e echoes) isEcho(word string) bool {
	word = strings.TrimRight(word, ".?!")
	switch digit := strings.IndexAny(word, "0123456789"); {
	case word == "" || word == "a" || word == "t" || word == "s" || word == "^" || isPlainWord(word) && len(word) > 1:
		return false
	case digit == 0 || digit > 0 && strings.ContainsAny(word[:digit], "+-#=\\") && !strings.HasPrefix(strings.ToUpper(word), "UTF"):
		return true
	}
	return strings.Contains(e.all, word)
}

func isPlainWord(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r|0x20 < 'a' || r|0x20 > 'z' })
}

var (
	missingFile  = regexp.MustCompile(`(?i)no such file|file not found|does not exist|cannot find the file`)
	unknownFlag  = regexp.MustCompile(`(?i)(unknown|unrecogni[sz]ed|invalid|illegal|unexpected|no such) (shorthand )?(option|flag|argument|switch)|flag provided but not defined|Found argument '.*' which wasn't expected`)
	needsValue   = regexp.MustCompile(`(?i)(requires?|needs?|missing|expected)\b.{0,24}\b(argument|value|parameter)|value is required`)
	needsOperand = regexp.MustCompile(`(?i)(missing|requires?|need|expected|too few|not enough|no|nothing|empty)\b.{0,30}\b(operand|arg|file|input|path|archive|specified)`)
	needsFolder  = regexp.MustCompile(`(?i)not a (directory|folder)`)
	complaint    = regexp.MustCompile(`(?i)error|invalid|usage|unknown|cannot|fail`)
	usageStart   = regexp.MustCompile(`(?i)usage|\ntry `)
	crash        = regexp.MustCompile(`(?m)^(panic: |fatal error: |thread '.*' .*(panicked|overflowed)|Traceback \(most recent|Exception in thread)`)
)

// MissesFile reports whether a message says that a file does not exist.
func MissesFile(text string) bool { return missingFile.MatchString(text) }

// RefusesFlag reports whether a message says that the program does not know a flag.
func RefusesFlag(text string) bool {
	// "Invalid argument" is also the system's text for EINVAL, and GNU's for a wrong value.
	return unknownFlag.MatchString(text) && !strings.Contains(strings.ToLower(text), "invalid argument")
}

// WantsValue reports whether a message says that a flag came without its value.
func WantsValue(text string) bool { return needsValue.MatchString(text) }

// Crashed reports whether an outcome is a fatal signal, a panic or an uncaught exception.
func Crashed(got *probe.Outcome) bool {
	return got.Status.Signaled() && got.Status != probe.Signal("SIGPIPE") || HasTraceback(got)
}

// HasTraceback reports whether an outcome is a crash that lists the program's own functions.
func HasTraceback(got *probe.Outcome) bool {
	return got.Status != probe.Exit(0) && crash.MatchString(string(got.Stderr))
}

// LooksLikeError reports whether a text on stdout starts like an error message.
func LooksLikeError(text string) bool {
	return complaint.MatchString(text[:min(len(text), mostLineBytes/2)])
}

// WantsOperand reports whether a message says that an operand or a file is lacking.
func WantsOperand(text string) bool { return needsOperand.MatchString(text) }

// WantsFolder reports whether a message says that a file should have been a folder.
func WantsFolder(text string) bool { return needsFolder.MatchString(text) }

// IsAmbiguous reports whether a message says that a shortened flag could be several.
func IsAmbiguous(text string) bool { return strings.Contains(text, "ambiguous") }

// WithoutUsage returns a message up to any help that follows it, which names every flag.
func WithoutUsage(text string) string {
	if at := usageStart.FindStringIndex(text); at != nil {
		return text[:at[0]]
	}
	return text
}

// AroundTraceback returns the lines before and after the traceback in a text that has one.
// They include the line that says what went wrong, if that names no place in the code.
func AroundTraceback(text string) (before, after string) {
	at := crash.FindStringIndex(text)[0]
	before, trace := text[:at], slices.Collect(strings.Lines(text[at:]))
	switch {
	case strings.HasPrefix(trace[0], "Traceback"):
		return before, trace[len(trace)-1]
	case strings.HasPrefix(trace[0], "thread") || len(trace) == 1:
		return before, ""
	}
	return before + trace[0], ""
}

var syntaxError = regexp.MustCompile(`(?i)syntax|unexpected (token|symbol|char|eof|end)|pars(e|ing) error|expected .* near`)

// IsSyntaxError reports whether a message says that a text could not be parsed.
func IsSyntaxError(text string) bool { return syntaxError.MatchString(text) }
