package secret

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/specfirst/specfirst/probe"
)

// A Scrubber replaces secrets by stand-ins: the same one for the same secret, and another
// for another. The zero value is ready, and is safe for concurrent use.
type Scrubber struct {
	mu       sync.Mutex
	standIns map[string]string
	taken    map[string]bool
}

func isAlnum(c byte) bool { return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || c >= 0x80 }

// knownPrefix returns the start that the secret shares with all tokens of its service.
func knownPrefix(secret string) string {
	for _, f := range tokenForms {
		if i := slices.IndexFunc(f.prefixes, func(p string) bool { return strings.HasPrefix(secret, p) }); i >= 0 {
			return f.prefixes[i]
		}
	}
	return ""
}

// serialPlaces is how many characters at the end of a stand-in tell it from others of its form.
const serialPlaces = 3

// blank returns the nth stand-in for a secret, and whether there are so many. It keeps the
// service, the length, the punctuation, and the alphabet: digits, hexadecimal or letters.
func blank(secret string, n int) (string, bool) {
	b, start := []byte(secret), len(knownPrefix(secret))
	var places []int
	var body []byte
	for i := start; i < len(b); i++ {
		switch c := b[i]; {
		case c == '%' && i+2 < len(b):
			i += 2 // an escape in a URL
		case c == '\\':
			i++
		case isAlnum(c):
			places, body = append(places, i), append(body, c)
		}
	}
	only := func(alphabet string) bool { return strings.Trim(string(body), "0123456789"+alphabet) == "" }
	fill, serials := byte('x'), "xyzuvw"
	switch {
	case only(""):
		fill, serials = '0', "012345"
	case only("abcdef"):
		fill, serials = 'a', "abcdef"
	case only("ABCDEF"):
		fill, serials = 'A', "ABCDEF"
	case only("ABCDEFGHIJKLMNOPQRSTUVWXYZ"):
		fill, serials = 'X', "XYZUVW"
	}
	for k, i := range slices.Backward(places) {
		if b[i] = fill; k >= len(places)-serialPlaces {
			b[i], n = serials[n%len(serials)], n/len(serials)
		}
	}
	return string(b), n == 0
}

func isStandIn(value string) bool {
	first, _ := blank(value, 0)
	n := 0
	for n < len(value) && value[n] == first[n] {
		n++
	}
	rest := strings.Map(func(r rune) rune { return map[bool]rune{true: r, false: -1}[r < 0x80 && isAlnum(byte(r))] }, value[n:])
	return n == len(value) || len(rest) <= serialPlaces && n > len(knownPrefix(value))+serialPlaces
}

func (s *Scrubber) standIn(secret string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.standIns == nil {
		s.standIns, s.taken = map[string]string{}, map[string]bool{}
	}
	for serial := 0; s.standIns[secret] == ""; serial++ {
		if standIn, more := blank(secret, serial); !s.taken[standIn] || !more {
			s.standIns[secret], s.taken[standIn] = standIn, true
		}
	}
	return s.standIns[secret]
}

// index returns where a secret first stands in a text from an offset on, or -1. A short
// word or number counts only where it is not part of a longer one.
func index(text, secret string, from int) int {
	const short = 6
	plain := strings.Trim(secret, "0123456789") == "" || !strings.ContainsAny(secret, "0123456789")
	for ; ; from++ {
		i := strings.Index(text[from:], secret)
		if i < 0 {
			return -1
		}
		from += i
		end := from + len(secret)
		if len(secret) >= short || !plain || (from == 0 || !isAlnum(text[from-1])) && (end == len(text) || !isAlnum(text[end])) {
			return from
		}
	}
}

// Replacer returns a function that replaces the secrets in a text.
func (s *Scrubber) Replacer(secrets []string) func(string) string {
	secrets = slices.Compact(slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }))
	// One pass serves a text with thousands of tokens. Only a short secret needs a look at
	// its neighbours.
	var pairs, short []string
	for _, secret := range secrets {
		if len(secret) >= likelyLength {
			pairs = append(pairs, secret, s.standIn(secret))
		} else {
			short = append(short, secret)
		}
	}
	long := strings.NewReplacer(pairs...)
	return func(text string) string {
		if len(pairs) > 0 {
			text = long.Replace(text)
		}
		for _, secret := range short {
			var b []byte
			for at := index(text, secret, 0); at >= 0; at = index(text, secret, at+len(secret)) {
				if b == nil {
					b = []byte(text)
				}
				copy(b[at:], s.standIn(secret))
			}
			if b != nil {
				text = string(b)
			}
		}
		return text
	}
}

// Redact replaces the well-known tokens in a text, and the secrets of this process's
// environment.
func Redact(text string) string {
	return new(Scrubber).Replacer(append(InEnv(os.Environ()), InText(text)...))(text)
}

// Holds reports whether any text or name in the probe has a well-known token, or one of
// the given secrets.
func Holds(p *probe.Probe, secrets []string) (found bool) {
	look := func(t probe.Text) probe.Text {
		text := string(t)
		found = found || len(InText(text)) > 0 || slices.ContainsFunc(secrets, func(secret string) bool { return index(text, secret, 0) >= 0 })
		return t
	}
	for _, s := range p.Clone().Steps {
		s.MapText(look)
		for _, t := range s.Want.Texts() {
			look(*t)
		}
		for _, f := range slices.Concat(s.Files, s.Want.Changes) {
			_, name, _ := strings.Cut(f.Path, "/")
			look(probe.Text(name))
		}
	}
	return found
}
