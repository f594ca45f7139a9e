package explore

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe/usage"
)

var (
	quotedEnding = regexp.MustCompile(`"\*?(\.[a-z]\w{1,7})"`)
	// notData are endings of code, for which there is no sample either.
	notData = strings.Fields(".rs .h .cc .cpp .hpp .mod .sum .lock .in .am .mk .cmake")
)

// ownFormats returns the program's own files in formats that its code names and that
// we have no sample of. Such a format cannot be guessed.
func (g *Guide) ownFormats() (samples []Sample) {
	const most = 6
	known, endings := newKnowledge(nil), map[string]bool{}
	for _, src := range g.Sources {
		for _, m := range quotedEnding.FindAllStringSubmatch(src, -1) {
			_, common := known.sampleFor(m[1])
			endings[m[1]] = !common && !slices.Contains(notData, m[1])
		}
	}
	for _, name := range usage.DataFiles(g.Tree, func(ending string) bool { return endings[ending] }) {
		data, err := fs.ReadFile(g.Tree, name)
		text := string(data)
		if len(text) > maxDataBytes {
			text = text[:strings.LastIndexByte(text[:maxDataBytes], '\n')+1]
		}
		// The start of a text may be of use, and that of a binary file is not.
		if err == nil && len(samples) < most && text != "" && (len(text) == len(data) || !strings.ContainsRune(text, 0)) {
			samples = append(samples, Sample{path.Base(name), text})
		}
	}
	return samples
}
