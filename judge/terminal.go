package judge

import (
	"errors"
	"regexp"
	"strings"
)

// moved stands where the cursor was moved, so that the line may have shown other text.
const moved = "\b"

var (
	// styling changes colours, modes or the title, or clears what follows the cursor.
	styling  = regexp.MustCompile(`\x1b(\[[0-9;:?>=]* ?[mKJhlqnc]|\][^\a\x1b\n]*(\a|\x1b\\)|[()][0-9A-B]|[=>])|[\x01\x02\a]`)
	movement = regexp.MustCompile(`\x1b(\[[0-9;?]*[@-~]|.?)`)
)

// plainText removes what a terminal does not show.
func plainText(text string) string {
	if !strings.ContainsAny(text, "\x1b\x01\x02\a") {
		return text
	}
	return movement.ReplaceAllString(styling.ReplaceAllString(text, ""), moved)
}

var (
	// surePrompt matches what no command starts with.
	surePrompt = regexp.MustCompile(`^\x08*(\([\w./-]+\) +)?(` + strings.Join([]string{
		`[$%]|>>>`,
		`\++(\S+:[0-9]+>)?`, // the trace of "set -x"
		`\[?[\w.-]+@[\w.-]+([: ][^$#%>]{0,200})?\]?[$#%>]`,
		`\[[^\s\]][^\]]{0,200}\] ?[$#%>]`,
		`[\w.-]+:[^$#%]{0,200} [\w.-]+\$`,
		`[a-z]*sh-[0-9.]+[$#]|[a-zA-Z][\w.-]*[$%]`,
		`[~/][^\s$#%>]*( ?[$%]|#)|~ ?[#>]`,
		`PS [^>]{0,200}>`,
		`➜ +\S+( +\w+:\(\S+\))?( ✗)?`,
		`[└╰]─*[$#%>]`,
		`[^'"|;&<>=#$]{0,200}?[❯➤›»λ▶\x{e0b0}]`,
	}, "|") + `)( +|$)`)
	// likelyPrompt matches what is a prompt if a command follows, but is valid shell too.
	likelyPrompt = regexp.MustCompile(`^(>|[\w.~/-]+>|[~/]\S* [#>]) +`)
	// banner matches the lines above a session's first prompt, and the upper line of a prompt.
	banner       = regexp.MustCompile(`^\x08*\s*($|Last login: |Script started |[┌╭]|[\w.-]+@[\w.-]+ |[~/]\S*\s*$|\S+ (on|via|is) .*[^\x00-\x7f]|[~/]\S* (on|via) )`)
	continuation = regexp.MustCompile(`\n([a-z]+( [a-z]+)*)?> `)
	// promptEnd matches the signs that a prompt of some other form may end with.
	promptEnd = regexp.MustCompile(`([$#%>\])\x08]|[^\x00-\x7f\pL\pN]) +`)
)

// cutPrompt returns the line without its prompt, if it surely has one.
func cutPrompt(line string) (command string, found bool) {
	if !strings.ContainsAny(line, "$%#>+❯➜➤›»λ▶\ue0b0") {
		return line, false
	}
	head := strings.TrimSuffix(line[:min(len(line), 500)], "\n")
	prompt := surePrompt.FindString(head)
	if first, _, _ := strings.Cut(head, " "); prompt == "" || isCommand(first) && !strings.HasPrefix(head[len(first):], " ❯") {
		return line, false
	}
	return line[len(prompt):], true
}

// withoutPrompts removes what may be prompts from a text that is not plainly a session.
// Every line is then judged as a command, be it one or not.
func withoutPrompts(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		command, found := cutPrompt(line)
		if rest := line[len(likelyPrompt.FindString(line[:min(len(line), 500)])):]; !found && startsWithCommand(rest) {
			command = rest
		}
		b.WriteString(command)
	}
	return b.String()
}

func startsWithCommand(text string) bool {
	text = text[:min(len(text), 100)]
	words := strings.Fields(text)
	return len(words) > 0 && (isCommand(words[0]) || strings.HasPrefix(words[0], "./") && !strings.Contains(words[0][2:], "."))
}

// sessionIn returns the text from its first prompt on, if only a banner stands before that.
func sessionIn(text string) (session string, found bool) {
	for line := range strings.Lines(text) {
		bare := strings.TrimLeft(line, " \t")
		if _, found := cutPrompt(bare); found {
			return strings.ReplaceAll(text[len(line)-len(bare):], "\n"+line[:len(line)-len(bare)], "\n"), true
		}
		if !banner.MatchString(line[:min(len(line), 500)]) {
			break
		}
		text = text[len(line):]
	}
	return "", false
}

// readSession makes a step of each line that has a prompt. The others are output,
// unless the command needs them.
func readSession(text string) (*History, error) {
	h := &History{Format: "terminal session", KeepsDir: true}
	for text != "" {
		first, rest, _ := strings.Cut(text, "\n")
		command, _ := cutPrompt(first)
		size := 0
		for line := range strings.Lines(rest) {
			if _, found := cutPrompt(line); found {
				break
			}
			size += len(line)
		}
		output, step := rest[:size], Step{Number: 1}
		if len(h.Steps) > 0 {
			step.Number = h.Steps[len(h.Steps)-1].Number + 1
		}
		text = rest[size:]
		if strings.Contains(command, moved) {
			step.Unread = "a line that was edited: " + command
		}
		switch _, err := parse(command); {
		case errors.Is(err, ErrTooComplex):
			return nil, err
		case strings.HasPrefix(first, ">>>"):
			step.Python = command + "\n" + output
		case err != nil || strings.HasSuffix(command, `\`):
			step.Command, output = continuation.ReplaceAllString(command+"\n"+output, "\n"), ""
		default:
			step.Command, step.origin = command, afterPrompt
		}
		h.Steps = append(h.Steps, step)
		for line := range strings.Lines(output) {
			if command := afterOtherPrompt(line); command != "" {
				h.Steps = append(h.Steps, Step{Number: step.Number, Command: command, origin: inOutput})
			}
		}
		if len(h.Steps) > maxSteps {
			return nil, errTooManySteps
		}
	}
	return h, nil
}

// afterOtherPrompt returns what follows a sign like a prompt's in a line of output, if
// that is a command. The prompt changes within a session, as after su or ssh.
func afterOtherPrompt(line string) string {
	if strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t") {
		return "" // an example in a help text
	}
	for _, sign := range promptEnd.FindAllStringIndex(line[:min(len(line), 300)], -1) {
		if startsWithCommand(line[sign[1]:]) {
			return line[sign[1]:]
		}
	}
	return ""
}
