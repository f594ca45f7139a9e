package judge

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// The formats of transcripts.
const (
	miniFormat   = "mini-swe-agent"
	claudeFormat = "Claude Code"
	codexFormat  = "Codex"
)

// A transcript is a history that is being read from JSON. Its readers list what
// they know to be harmless, and whatever else they meet becomes an unread step.
type transcript struct {
	History
	claudeState
	codexState

	number int    // of the last step
	dir    string // where the current record's calls ran
	err    error
}

// readTranscript reads a series of JSON records. Each is recognised by its own
// shape, so nothing is lost of transcripts that were joined into one file.
func readTranscript(data []byte) (*transcript, error) {
	t := &transcript{claudeState: newClaudeState(), codexState: newCodexState()}
	for n := 1; ; n++ {
		var text []byte
		if text, data = cutValue(bytes.TrimLeft(data, jsonSpace)); len(text) == 0 {
			return t, nil
		}
		record, err := parseJSON(text)
		if err != nil {
			return nil, fmt.Errorf("record %d cannot be read as JSON: %w", n, err)
		}
		if record.is('[') || record.get("messages").is('[') {
			t.trajectory(record)
		} else {
			t.record(record)
		}
		if t.err != nil {
			return nil, fmt.Errorf("record %d: %w", n, t.err)
		}
	}
}

// callKey finds the keys under which agents' formats keep a call of a tool.
var callKey = regexp.MustCompile(`"(command|cmd|code|arguments|args|input|actions?|url|query|tool\w*|function\w*)"\s*:\s*["\[{]`)

func (t *transcript) record(record value) {
	t.dir = ""
	kind := record.field("type")
	if !t.codexRecord(kind, record) && !t.claudeRecord(kind, record) && !t.miniMessage(record) {
		t.unknownRecord(kind, record)
	}
}

// unknownRecord leaves a record unread if it may hold a call. Agents add new kinds of
// bookkeeping with most releases, and those are of no concern.
func (t *transcript) unknownRecord(kind string, record value) {
	if callKey.Match(record) {
		t.add(Step{Unread: "a record of the kind " + cmp.Or(kind, string(record[:min(len(record), 80)]))})
	}
}

// recognise notes the format, unless an earlier record has told it.
func (t *transcript) recognise(format string) {
	if t.Format == "" {
		t.Format, t.KeepsDir = format, format == claudeFormat
	}
}

// add adds the steps of one call, which share a number.
func (t *transcript) add(steps ...Step) {
	if len(t.Steps)+len(steps) > maxSteps {
		t.err = errTooManySteps
	}
	if len(steps) == 0 || t.err != nil {
		return
	}
	t.number++
	for _, s := range steps {
		s.Number, s.Dir = t.number, cmp.Or(s.Dir, t.dir)
		t.Steps = append(t.Steps, s)
	}
}

// contentText reads a message's content: a string, or a list of parts.
func contentText(content value) string {
	var b strings.Builder
	b.WriteString(content.text())
	for part := range content.items() {
		b.WriteString(part.field("text") + "\n")
	}
	return b.String()
}

// wordSet returns a set of the words in text.
func wordSet(text string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(text) {
		set[word] = true
	}
	return set
}
