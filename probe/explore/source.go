package explore

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe/explore/internal/lang"
	"github.com/specfirst/specfirst/probe/usage"
)

var (
	quotedEnding = regexp.MustCompile(`"\*?(\.[a-z]\w{1,7})"`)
	// notData are endings of code, for which there is no sample either.
	notData = strings.Fields(".rs .h .cc .cpp .hpp .mod .sum .lock .in .am .mk .cmake")
)

// A Source is the program's source, from which a grey-box search takes words and samples.
type Source struct {
	Files []string // the text of each file of code
	Tree  fs.FS    // all of it, for files in formats of its own
}

// ownFormats returns the program's own files in formats that its code names and that
// we have no sample of. Such a format cannot be guessed.
func (g *Source) ownFormats() (samples []Sample) {
	if g == nil || g.Tree == nil {
		return nil
	}
	const most = 6
	endings := map[string]bool{}
	for _, src := range g.Files {
		for _, m := range quotedEnding.FindAllStringSubmatch(src, -1) {
			endings[m[1]] = lang.OfFile(m[1]) == nil && !slices.Contains(notData, m[1])
		}
	}
	for _, name := range usage.DataFiles(g.Tree, func(ending string) bool { return endings[ending] }) {
		f, err := g.Tree.Open(name)
		if err != nil {
			continue
		}
		data, err := usablePart(f)
		if f.Close(); err == nil && len(samples) < most && data != "" {
			samples = append(samples, Sample{path.Base(name), data})
		}
	}
	return samples
}
