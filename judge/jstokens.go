package judge

import "strings"

// A jsToken is a name, an operator, or the text of a string with its escapes.
type jsToken struct {
	text  string
	quote byte // of a string
}

func isNameByte(c byte) bool { return isLetter(c) || c == '_' || c >= '0' && c <= '9' }

// jsTokens splits JavaScript, and drops its comments and regular expressions.
func jsTokens(code string) (tokens []jsToken) {
	operand := false // the last token ends a value, so a slash divides
	for code != "" {
		c, n := code[0], 1
		switch {
		case strings.ContainsRune(jsonSpace, rune(c)):
			code = code[1:]
			continue
		case strings.HasPrefix(code, "//"):
			_, code, _ = strings.Cut(code, "\n")
			continue
		case strings.HasPrefix(code, "/*"):
			_, code, _ = strings.Cut(code[2:], "*/")
			continue
		case c == '"' || c == '\'' || c == '`' || c == '/' && !operand:
			n = literalEnd(code)
			if c != '/' {
				tokens = append(tokens, jsToken{code[1:n], c})
			}
			code, operand = code[min(n+1, len(code)):], true
			continue
		case isNameByte(c):
			for n < len(code) && isNameByte(code[n]) {
				n++
			}
		case strings.ContainsRune("=+!<>", rune(c)):
			for n < len(code) && (code[n] == '=' || code[n] == '>') {
				n++
			}
		}
		operand = isNameByte(c) && code[:n] != "return" || c == ')' || c == ']' || c == '+' && strings.HasPrefix(code[n:], "/")
		tokens, code = append(tokens, jsToken{text: code[:n]}), code[n:]
	}
	return tokens
}

// literalEnd returns the offset of the sign that closes the string or regular
// expression at the start of code. Only a template goes on past its line.
func literalEnd(code string) int {
	inClass := false
	for i := 1; i < len(code); i++ {
		switch c := code[i]; {
		case c == '\\':
			i++
		case c == code[0] && !inClass || c == '\n' && code[0] != '`':
			return i
		case code[0] == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		}
	}
	return len(code)
}
