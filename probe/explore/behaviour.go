package explore

import (
	"hash/crc32"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/specfirst/specfirst/probe"
)

// A feature is something that a run shows. Its top bits give its rank; the rest
// is a coverage counter's number, or a hash.
type feature uint64

// A rank says how much a new feature is worth.
type rank uint64

const (
	covers   rank = iota // executes new code
	exposes              // executes known code, and for the first time with output
	answers              // a new error, or a flag or word that works
	combines             // a known part, with a new result
	ranks
)

func (f feature) rank() rank { return rank(f >> 32) }

func newFeature(r rank, parts ...string) feature {
	return feature(r)<<32 | feature(crc32.ChecksumIEEE([]byte(strings.Join(parts, "\x00"))))
}

var (
	quotedText  = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'|‘[^’]*’|` + "`[^`]*`" + `|\([^)]*\)?|\{.*|\[.*`)
	letters     = regexp.MustCompile(`[A-Za-z]{2,}`)
	missingFile = regexp.MustCompile(`(?i)no such file`)
	crashText   = regexp.MustCompile(`(?m)^(panic: |fatal error: |thread '.*' .*(panicked|overflowed)|Traceback \(most recent|Exception in thread)`)
)

// message returns an error's wording, without what it repeats of the input.
func message(in *input, stderr string) string {
	var words []string
	for i, line := range lines(stderr) {
		if i > 3 || len(words) > 12 {
			break
		}
		if i > 0 && (strings.TrimSpace(line) == "" || strings.HasPrefix(strings.ToLower(line), "usage")) {
			break
		}
		if _, after, ok := strings.Cut(line, "^"); ok && i > 0 {
			line = after
		} else if i > 0 {
			continue
		}
		line = line[:min(len(line), 300)]
		if _, after, ok := strings.Cut(line, `msg="`); ok {
			line = after
		}
		for _, word := range letters.FindAllString(quotedText.ReplaceAllString(line, " "), -1) {
			if !in.contains(word) && !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
	}
	return strings.Join(words[:min(len(words), 12)], " ")
}

// shape returns the kinds of character in an output, and how it starts and ends.
func shape(text string) string {
	if text == "" {
		return ""
	}
	kind := func(c byte) byte {
		switch {
		case c >= 0x80:
			return 'u'
		case isLetter(c):
			return 'a'
		case isDigit(c):
			return '0'
		}
		return c
	}
	var present [128]bool
	for _, c := range []byte(text[:min(len(text), 2000)]) {
		present[kind(c)] = true
	}
	summary := []byte{kind(text[0]), kind(text[len(text)-1])}
	for _, c := range []byte("a0u\x00\x1b\t\"[{<#") {
		if present[c] {
			summary = append(summary, c)
		}
	}
	return string(summary)
}

// Crashed reports whether an outcome is a fatal signal, a panic or an uncaught exception.
func Crashed(got *probe.Outcome) bool {
	return got.Status.Signaled() && got.Status != probe.Signal("SIGPIPE") || got.Status != probe.Exit(0) && crashText.MatchString(string(got.Stderr))
}

// behaviour returns what can be seen of a run from outside. Without coverage it
// tells runs apart more finely, as it is then the only guide.
func (k *knowledge) behaviour(in *input, got *probe.Outcome, fine bool) []feature {
	status, ok := string(got.Status), got.Status == probe.Exit(0)
	said, output := message(in, string(got.Stderr)), shape(string(got.Stdout))
	command := strings.Join(k.commandOf(in.args).path, " ")
	features := []feature{newFeature(answers, "said", status, said), newFeature(answers, "command", command, status)}
	add := func(r rank, parts ...string) { features = append(features, newFeature(r, parts...)) }
	add(combines, "output", status, output, shape(string(got.Stderr[max(0, len(got.Stderr)-1):])))
	for _, f := range got.Changes {
		add(answers, "change", command, string(f.Kind))
	}
	worked := ok || got.Stdout != ""
	for _, u := range k.uses(in) {
		value := strings.Join(in.args[u.from:u.to], "=")
		if _, given, _ := strings.Cut(value, "="); !slices.Contains(u.flag.Values, given) {
			value = u.flag.Name()
		}
		if worked {
			add(answers, "flag", command, value)
			add(combines, "flag", value, output[:min(len(output), 1)])
		}
		if fine && worked {
			add(combines, "flag", value, output)
		}
	}
	for name := range in.env {
		if k.env.has[name] {
			add(combines, "env", name, status)
		}
	}
	if k.owesToWords(got) {
		features = append(features, k.words(in, got, fine)...)
	}
	if fine && ok {
		// Examples and samples were written to differ, which is the best stand-in
		// for new code.
		if in.parent == nil && (got.Stdout != "" || len(got.Changes) > 0) {
			add(covers, string(got.Stdout))
		}
		for _, s := range in.dataSlots() {
			features = appendPairs(features, s.text, string(got.Stdout))
		}
	}
	slices.Sort(features)
	return slices.Compact(features)
}

// owesToWords reports whether an outcome may be the effect of the words in the
// operands. It is not if there is no effect, if they were taken for a path, or if
// many kept calls print the same, as all do that ask for the version.
func (k *knowledge) owesToWords(got *probe.Outcome) bool {
	const many = 12
	return (got.Stdout != "" && k.printed[got.Stdout] < many || len(got.Changes) > 0) && !missingFile.MatchString(string(got.Stderr))
}

// words returns a feature for each known word and mark in the operands.
func (k *knowledge) words(in *input, got *probe.Outcome, fine bool) (features []feature) {
	said, output := message(in, string(got.Stderr)), shape(string(got.Stdout))
	for _, i := range k.operands(in) {
		for _, t := range ofClass(in.args[i], wordClass, markClass) {
			token := t.in(in.args[i])
			isName := t.class == wordClass && (k.coded.has[token] || k.offered.has[token])
			// A word that the output merely repeats was data, not a name.
			isData := t.from > 0 && in.args[i][t.from-1] == '.' || len(token) > 2 && strings.Contains(string(got.Stdout), token)
			if isData || !isName && t.class != markClass && !k.prose.has[token] {
				continue
			}
			features = append(features, newFeature(combines, "word", token))
			if fine || isName {
				features = append(features, newFeature(answers, "word", token, strconv.Itoa(arity(in.args[i][t.to:]))))
			}
			if fine {
				features = append(features, newFeature(combines, "word", token, output, said))
			}
		}
	}
	return features
}

// appendPairs adds the neighbouring punctuation in data that was accepted and
// had an effect: a stand-in for the grammar rules that it exercised.
func appendPairs(features []feature, data, output string) []feature {
	last := ""
	for _, t := range scan(data[:min(len(data), 2000)]) {
		token := t.in(data)
		switch {
		case output == "":
			return features
		case t.class == spaceClass && token != "\n":
			continue
		case t.class <= stringClass:
			token = string(rune('a' + t.class))
		}
		features, last = append(features, newFeature(combines, "pair", last, token)), token
	}
	return features
}
