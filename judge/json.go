package judge

import (
	"bytes"
	"encoding/json"
	"iter"
	"strings"
)

// A value is valid JSON, or nil for one that is absent. Transcripts give one field
// many types, so asking a value for what it is not gives nothing. Values are parts
// of the text, so a file needs no more memory for having many of them.
type value []byte

const jsonSpace = " \t\r\n"

// parseJSON returns text as a value, if it is one.
func parseJSON(text []byte) (value, error) {
	if json.Valid(text) {
		return bytes.Trim(text, jsonSpace), nil
	}
	err := json.Unmarshal(text, &struct{}{})
	if strings.Contains(err.Error(), "max depth") {
		return nil, ErrTooComplex
	}
	return nil, err
}

// cutValue splits text after its first value. It does not check that the value is valid.
func cutValue(text []byte) (first, rest []byte) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		default:
			if depth > 0 || i+1 < len(text) && !strings.ContainsRune(",]}"+jsonSpace, rune(text[i+1])) {
				continue
			}
		}
		if depth <= 0 && i < len(text) {
			return text[:i+1], text[i+1:]
		}
	}
	return text, nil
}

func (v value) is(opener byte) bool { return len(v) > 0 && v[0] == opener }

// isEmpty reports whether the value is absent, null, or an object without a key.
func (v value) isEmpty() bool {
	return v == nil || v.is('n') || v.is('{') && len(bytes.Trim(v[1:len(v)-1], jsonSpace)) == 0
}

// parts yields what is between the brackets, if the value starts with opener.
func (v value) parts(opener byte) iter.Seq[value] {
	return func(yield func(value) bool) {
		if !v.is(opener) {
			return
		}
		for part, rest := []byte(nil), []byte(v[1:len(v)-1]); ; {
			if part, rest = cutValue(bytes.TrimLeft(rest, ",:"+jsonSpace)); len(part) == 0 || !yield(part) {
				return
			}
		}
	}
}

// items yields the elements of an array.
func (v value) items() iter.Seq[value] { return v.parts('[') }

// get returns the member of an object that the keys lead to.
func (v value) get(keys ...string) value {
	for _, key := range keys {
		var name, found value
		for part := range v.parts('{') {
			if name == nil {
				name = part
				continue
			}
			if string(name[1:len(name)-1]) == key {
				found = part
			}
			name = nil
		}
		v = found
	}
	return v
}

// text returns a string's content.
func (v value) text() (s string) {
	if v.is('"') && bytes.IndexByte(v, '\\') < 0 {
		return string(v[1 : len(v)-1])
	} else if v.is('"') {
		_ = json.Unmarshal(v, &s) // a value is valid
	}
	return s
}

// field returns the first of the members that is a string with content.
func (v value) field(keys ...string) string {
	for _, key := range keys {
		if s := v.get(key).text(); s != "" {
			return s
		}
	}
	return ""
}
