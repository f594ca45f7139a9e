package oracle

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/show"
)

// Limits on each text in which a path is looked for. A path is a convenience, and a replay
// may show hundreds, so larger texts get only their line number.
const (
	maxJSONBytes  = 2 << 20
	maxJSONValues = 100_000
	maxJSONDepth  = 1000
	maxPathBytes  = 120
)

// jsonPath returns where two JSON texts first differ, as jq would name the place: ".a[2].b",
// or ".a of value 3" in a stream of values. It is empty if either text is not JSON, if their
// values are equal, or if they differ as a whole, as 1 and 2 do.
func jsonPath(want, got probe.Text) string {
	if max(len(want), len(got)) > maxJSONBytes {
		return ""
	}
	r := &jsonReader{places: []jsonPlace{{}}, ids: map[jsonPlace]int{}, masked: want.Masked()}
	if r.masked {
		want = quoteMasks(want)
	}
	wants, err := r.stream(want)
	if err != nil {
		return ""
	}
	r.masked = false
	gots, err := r.stream(got)
	if err != nil {
		return ""
	}
	first := &firstDifference{}
	rest := cmp.FilterPath(func(cmp.Path) bool { return first.id != 0 }, cmp.Ignore())
	cmp.Equal(wants, gots, rest, cmp.Reporter(first))
	path, value := r.path(first.id)
	if path != "" && max(len(wants), len(gots)) > 1 {
		path += fmt.Sprintf(" of value %d", value+1)
	}
	return path
}

// A jsonPlace is a member of an object, or an item of an array or of the stream.
type jsonPlace struct {
	parent int // the ID of the place that holds it; zero for the stream
	key    string
	index  int // -1 for a member
}

// Objects and arrays both map the IDs of their places to their values. IDs rise in the order
// of the expected text, and cmp visits keys in order, so the first difference that it reports
// is the first in the text. Slices would not do: cmp aligns them by comparing items again and
// again, which doubles the work at each level of nesting.
type (
	jsonObject map[int]any
	jsonArray  map[int]any
)

// A jsonReader reads two texts, and gives a place the same ID in both.
type jsonReader struct {
	places []jsonPlace // by ID
	ids    map[jsonPlace]int

	decoder *json.Decoder
	masked  bool // the text may have masks
	values  int
}

var errNoPath = errors.New("no path can be told")

func (r *jsonReader) stream(text probe.Text) (jsonArray, error) {
	r.decoder, r.values = json.NewDecoder(strings.NewReader(string(text))), 0
	r.decoder.UseNumber()
	values, err := r.children(0, 0, false)
	if err == nil && strings.TrimSpace(string(text[r.decoder.InputOffset():])) != "" {
		err = errNoPath // a stray closing bracket has ended the stream
	}
	return values, err
}

// children reads the members or the items of the place with the given ID.
func (r *jsonReader) children(parent, depth int, members bool) (map[int]any, error) {
	children := map[int]any{}
	for i := 0; r.decoder.More(); i++ {
		place := jsonPlace{parent: parent, index: i}
		if members {
			token, err := r.decoder.Token()
			key, _ := token.(string)
			if err != nil || r.masked && probe.Text(key).Masked() {
				return nil, errNoPath
			}
			place.key, place.index = key, -1
		}
		id, known := r.ids[place]
		if !known {
			id, r.places = len(r.places), append(r.places, place)
			r.ids[place] = id
		}
		var err error
		if children[id], err = r.value(id, depth); err != nil {
			return nil, err
		}
	}
	return children, nil
}

func (r *jsonReader) value(id, depth int) (any, error) {
	token, err := r.decoder.Token()
	if r.values++; err != nil || r.values > maxJSONValues || depth > maxJSONDepth {
		return nil, errNoPath
	}
	switch token := token.(type) {
	case json.Delim:
		children, err := r.children(id, depth+1, token == '{')
		if err == nil {
			_, err = r.decoder.Token() // the closing bracket
		}
		if token == '{' {
			return jsonObject(children), err
		}
		return jsonArray(children), err
	case json.Number:
		return jsonScalar{text: string(token), canonical: canonicalNumber(string(token))}, nil
	case string:
		return jsonScalar{text: token, canonical: `"` + token, masked: r.masked && probe.Text(token).Masked()}, nil
	}
	return token, nil
}

// path returns the path of a place within its value, and the index of that in the stream.
func (r *jsonReader) path(id int) (path string, value int) {
	for ; r.places[id].parent != 0; id = r.places[id].parent {
		switch p := r.places[id]; {
		case p.index >= 0:
			path = fmt.Sprintf("[%d]", p.index) + path
		case plainKey.MatchString(p.key):
			path = "." + p.key + path
		default:
			path = fmt.Sprintf("[%q]", p.key) + path
		}
	}
	if strings.HasPrefix(path, "[") {
		path = "." + path
	}
	return show.Excerpt(path, len(path), maxPathBytes), r.places[id].index
}

var plainKey = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// A jsonScalar is a string or a number.
type jsonScalar struct {
	text, canonical string
	masked          bool
}

// Equal is what cmp compares scalars by. It has to be symmetric.
func (a jsonScalar) Equal(b jsonScalar) bool {
	return a.canonical == b.canonical || a.allows(b) || b.allows(a)
}

// allows reports whether a has masks that b fits. What an earlier text has bound is not known
// here, so a bound value allows anything.
func (a jsonScalar) allows(b jsonScalar) bool {
	return a.masked && (strings.Contains(a.text, "{{v") || probe.Text(a.text).Match(probe.Text(b.text), probe.Vars{}))
}

// canonicalNumber returns the same text for numbers of the same value, such as 1.50 and 15e-1.
// It works on the digits, so that none is lost and a huge exponent costs nothing.
func canonicalNumber(number string) string {
	mantissa, power, scientific := strings.Cut(strings.ToLower(number), "e")
	exponent, err := strconv.ParseInt(power, 10, 32)
	if scientific && err != nil {
		return number
	}
	unsigned := strings.TrimPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	digits := strings.TrimRight(whole+fraction, "0")
	exponent += int64(len(whole) - len(digits))
	if digits = strings.TrimLeft(digits, "0"); digits == "" {
		return "0"
	}
	return strings.TrimSuffix(mantissa, unsigned) + digits + "e" + strconv.FormatInt(exponent, 10)
}

// stringOrMaskedNumber leaves out the masks that can stand for more than one value.
var stringOrMaskedNumber = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[-+.\w]*(?:\{\{(?:digits|number|v[0-9])[ \w]*\}\}[-+.\w]*)+`)

// quoteMasks makes JSON of a text such as {"pid": {{digits}}}, by putting the mask in a string.
func quoteMasks(text probe.Text) probe.Text {
	return probe.Text(stringOrMaskedNumber.ReplaceAllStringFunc(string(text), func(s string) string {
		if s[0] == '"' {
			return s
		}
		return `"` + s + `"`
	}))
}

// firstDifference is a [cmp.Reporter] that keeps the ID of the first place that differs.
type firstDifference struct {
	steps cmp.Path
	id    int
}

func (f *firstDifference) PushStep(step cmp.PathStep) { f.steps = append(f.steps, step) }
func (f *firstDifference) PopStep()                   { f.steps = f.steps[:len(f.steps)-1] }

func (f *firstDifference) Report(result cmp.Result) {
	for i := len(f.steps) - 1; i >= 0 && f.id == 0 && !result.Equal(); i-- {
		if step, ok := f.steps[i].(cmp.MapIndex); ok {
			f.id = int(step.Key().Int())
		}
	}
}
