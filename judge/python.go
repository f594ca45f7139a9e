package judge

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func runPython(w *world, words []string, stdin string) string {
	rest := operands(words)
	switch {
	case valueOf(words, "-m") != "" && (len(rest) == 0 || rest[0] == valueOf(words, "-m")):
		if module := valueOf(words, "-m"); hasAny([]string{"pip", "pipx", "uv"}, module) && hasAny(words, module) {
			return w.call(words[slices.Index(words, module):], "")
		}
		if output := valueOf(words, "-o"); output != "" {
			compile(w, words)
		}
	case len(rest) > 0 && rest[0] != "" && rest[0] == valueOf(words, "-c"):
		w.python(rest[0], rest)
	case len(rest) > 0 && !hasAny(words[:2], "-"):
		w.enter(w.abs(rest[0]), rest, func() string {
			w.python(w.read(rest[0]), rest)
			return ""
		})
	case strings.HasPrefix(stdin, decoded):
		w.note(opaque, "…", "|", words[0])
	default:
		w.python(stdin, append([]string{"-"}, rest...))
	}
	return unknown
}

// A pyToken is a name, a string's value, or one other character.
type pyToken struct {
	text     string
	isString bool
	format   bool // an f-string
}

func pyTokens(code string) []pyToken {
	var tokens []pyToken
	for i := 0; i < len(code); {
		from := i
		for i < len(code) && isNameByte(code[i]) {
			i++
		}
		name := code[from:i]
		switch {
		case i < len(code) && (code[i] == '"' || code[i] == '\'') && len(name) <= 2 && strings.Trim(name, "rbfuRBFU") == "":
			quote := code[i : i+1]
			if strings.HasPrefix(code[i:], quote+quote+quote) {
				quote += quote + quote
			}
			from = i + len(quote)
			for i = from; i < len(code) && !strings.HasPrefix(code[i:], quote); i++ {
				if code[i] == '\\' {
					i++
				}
			}
			text := code[from:min(i, len(code))]
			i += len(quote)
			if !strings.ContainsAny(name, "rR") {
				text = unescape(text)
			}
			tokens = append(tokens, pyToken{text, true, strings.ContainsAny(name, "fF")})
		case name != "":
			tokens = append(tokens, pyToken{text: name})
		case code[i] == '#':
			for i < len(code) && code[i] != '\n' {
				i++
			}
		default:
			i++
			if code[from] != ' ' && code[from] != '\t' {
				tokens = append(tokens, pyToken{text: code[from:i]})
			}
		}
	}
	return tokens
}

// A pyReader finds the calls in Python code that run, read, write or fetch. It
// follows strings and lists through plain assignments, and nothing else.
type pyReader struct {
	*world
	tokens  []pyToken
	at      int
	names   map[string][]string
	imports map[string]string // by alias
	argv    []string
	level   int
	held    int // bytes in names
}

func (w *world) python(code string, argv []string) {
	w.checkSeen(code)
	if !w.within(len(code) <= maxCommand) || !w.spend(len(code)) {
		return
	}
	r := &pyReader{world: w, tokens: pyTokens(code), names: map[string][]string{}, imports: map[string]string{}, argv: argv}
	for r.at < len(r.tokens) && w.err == nil {
		from := r.at
		if name := r.tokens[r.at]; !name.isString && r.is(1, "=") && !r.is(2, "=") {
			r.at += 2
			r.remember(name.text, r.expression())
		} else if r.is(0, "import") || r.is(0, "from") && (r.is(2, "import") || r.is(2, ".")) {
			r.importLine()
		} else if value := r.expression(); r.is(0, "as") && r.at+1 < len(r.tokens) {
			r.remember(r.tokens[r.at+1].text, value)
		}
		r.at = max(r.at, from+1)
	}
}

// remember binds a name. Once the names hold too much, further values are unknown.
func (r *pyReader) remember(name string, value []string) {
	if r.held += size(value) - size(r.names[name]); r.held > 4*maxWords {
		r.held -= size(value)
		value = []string{unknown}
	}
	r.names[name] = value
}

// importLine notes the full name behind each name that the line binds.
func (r *pyReader) importLine() {
	var line strings.Builder
	for ; r.at < len(r.tokens) && !r.is(0, "\n") && !r.is(0, ";"); r.at++ {
		line.WriteString(" " + r.tokens[r.at].text)
	}
	from, names, _ := strings.Cut(strings.ReplaceAll(line.String(), " . ", "."), " import ")
	for item := range strings.SplitSeq(strings.Trim(names, "( )"), ",") {
		if words := strings.Fields(item); len(words) > 0 {
			r.imports[words[len(words)-1]] = strings.TrimPrefix(strings.TrimPrefix(from, " from ")+"."+words[0], ".")
		}
	}
}

func (r *pyReader) is(ahead int, text string) bool {
	return r.at+ahead < len(r.tokens) && !r.tokens[r.at+ahead].isString && r.tokens[r.at+ahead].text == text
}

// expression returns a string as one element, and a list as its elements.
func (r *pyReader) expression() []string {
	r.level++
	r.within(r.level <= maxPythonDepth)
	defer func() { r.level-- }()
	isList := r.is(0, "[")
	value := r.primary()
	for terms := 0; r.spend(size(value)/16) && r.within(terms < maxStages) && (r.is(0, "+") || r.is(0, "/")); terms++ {
		separator := strings.Trim(r.tokens[r.at].text, "+")
		r.at++
		if next := r.primary(); len(value) == 1 && len(next) == 1 && !isList {
			value = []string{bounded(value[0] + separator + next[0])}
		} else {
			value = slices.Concat(value[:min(len(value), 100)], next)
		}
	}
	return value
}

// list reads expressions up to the closing bracket.
func (r *pyReader) list() (items [][]string) {
	for r.at++; r.at < len(r.tokens) && r.err == nil; {
		switch {
		case r.is(0, ")") || r.is(0, "]") || r.is(0, "}"):
			r.at++
			return items
		case r.is(0, ",") || r.is(0, "\n") || r.is(0, "*"):
			r.at++
		case r.is(1, "="): // a keyword argument
			r.at += 2
			r.expression()
		default:
			from := r.at
			items = append(items, r.expression())
			r.at = max(r.at, from+1)
		}
	}
	return items
}

// flatten joins lists. One that grows too large, as by holding itself twice, is unknown.
func (r *pyReader) flatten(lists [][]string) []string {
	total := 0
	for _, list := range lists {
		if total += size(list); total > maxWords {
			return []string{unknown}
		}
	}
	r.spend(total)
	return slices.Concat(lists...)
}

var formatField = regexp.MustCompile(`\{\w+\}`)

func (r *pyReader) primary() []string {
	if r.at >= len(r.tokens) {
		return []string{unknown}
	}
	t := r.tokens[r.at]
	value, name := []string{unknown}, ""
	switch {
	case t.isString:
		value[0] = t.text
		if t.format {
			total := 0
			value[0] = bounded(formatField.ReplaceAllStringFunc(t.text, func(field string) string {
				text := firstOf(r.names[strings.Trim(field, "{}")])
				if total += len(text); total > maxText {
					return unknown
				}
				return text
			}))
			r.spend(min(total, maxText))
		}
		r.at++
	case r.is(0, "[") || r.is(0, "(") || r.is(0, "{"):
		value = r.flatten(r.list())
	case isLetter(t.text[0]) || t.text[0] == '_':
		name = t.text
		if r.names[name] != nil {
			value = r.names[name]
		}
		name = cmp.Or(r.imports[name], name)
		r.at++
	default:
		return value
	}
	for links := 0; r.within(links < maxStages); links++ {
		switch {
		case r.is(0, ".") && r.at+1 < len(r.tokens):
			name += "." + r.tokens[r.at+1].text
			r.at += 2
		case r.is(0, "(") && name != "":
			value, name = r.pyCall(name, value, r.list()), ""
		case name == "sys.executable":
			value, name = []string{"python"}, ""
		case name == "sys.argv" && r.is(0, "[") && r.is(2, "]"):
			if n, err := strconv.Atoi(r.tokens[r.at+1].text); err == nil && n < len(r.argv) {
				value = r.argv[n : n+1]
			}
			r.at, name = r.at+3, ""
		default:
			return value
		}
	}
	return value
}

func firstOf(values []string) string {
	if len(values) == 0 {
		return unknown
	}
	return values[0]
}

// pyCall interprets a call of name, perhaps as a method of receiver.
func (r *pyReader) pyCall(name string, receiver []string, args [][]string) []string {
	args = append(args, nil, nil)
	first, second, self := firstOf(args[0]), firstOf(args[1]), firstOf(receiver)
	switch method := name[strings.LastIndex(name, ".")+1:]; method {
	case "run", "call", "check_call", "check_output", "Popen", "system", "popen", "getoutput", "getstatusoutput", "spawn", "execSync":
		if bare := !strings.Contains(name, "."); bare && (method == "run" || method == "call") && toolFor(first) == nil {
			break // the script's own function, given input for the program
		} else if bare && (method == "run" || method == "call") && len(args[0]) == 1 && !strings.Contains(first, " ") {
			break
		}
		r.subshell(func() string {
			if len(args[0]) == 1 {
				return r.shell(first, "")
			}
			return r.call(args[0], "")
		})
	case "execv", "execvp", "execve", "execvpe":
		r.call(slices.Concat([]string{first}, args[1][min(1, len(args[1])):]), "")
	case "open", "ELF", "readFileSync":
		if strings.ContainsAny(second, "wa") && isKnown(second) {
			r.write(first, "", strings.Contains(second, "a"))
		} else if r.isReference(first) {
			r.note(introspection, name+"("+first+")")
		}
		return []string{first}
	case "read_bytes", "read_text":
		if r.isReference(self) {
			r.note(introspection, self+"."+method+"()")
		}
		if text := r.read(self); text != referenceBytes {
			return []string{text}
		}
	case "write", "write_text", "write_bytes":
		if isKnown(self) && (isKnown(first) || method != "write_text") {
			r.write(self, first, method == "write")
		}
	case "urlretrieve", "urlopen", "get", "Request", "fetch":
		if strings.Contains(first, "://") && (method != "get" || strings.HasPrefix(name, "requests.") || strings.HasPrefix(name, "httpx.")) {
			r.fetch([]string{name, first})
		}
	case "copy", "copy2", "copyfile":
		transfer(r.world, []string{"cp", first, second})
	case "rename", "move":
		transfer(r.world, []string{"mv", first, second})
	case "Path", "str", "abspath", "realpath":
		return []string{first}
	case "resolve", "absolute":
		return receiver
	case "join":
		if strings.HasSuffix(name, "path.join") {
			return []string{bounded(strings.Join(r.flatten(args), "/"))}
		}
	case "split":
		return strings.Fields(strings.Join(r.flatten([][]string{args[0], receiver}), " "))
	}
	return []string{unknown}
}
