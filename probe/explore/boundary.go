package explore

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
)

// The jobs here vary one byte or one number of a short text, find where the program's answer
// changes, and keep the inputs on both sides. Mistakes of one, in a range or a table, show
// only there.

// shortText returns an entry that works and one of its texts, which is short and is parsed.
func (x *explorer) shortText() (*corpus.Entry, input.Text) {
	const longest = 60
	e := text.Pick(x.model.Rand, x.corpus.Working)
	if e == nil || e.Size > 20*longest {
		return nil, input.Text{}
	}
	given := text.Pick(x.model.Rand, e.Texts())
	if given.Text == "" || len(given.Text) > longest || !x.model.Validates(given.Place) && (given.Place.Role == input.AsData || !strings.ContainsAny(given.Text, `%\`)) {
		return nil, input.Text{}
	}
	return e, given
}

// A variant is an entry with one span of a text replaced.
type variant struct {
	in     *input.Input
	result *corpus.Result
	class  string // the same for variants that the program treats alike
}

func (t *task) variant(e *corpus.Entry, given input.Text, span text.Span, with string) variant {
	in := e.Clone()
	in.At(given.Place).Write(span.Replace(given.Text, with))
	r := t.run(in)
	return variant{in, r, fmt.Sprint(r.Got.Status, r.Wording)}
}

// keepVariant keeps a variant as a test of the boundary that focus names.
func (t *task) keepVariant(v variant, focus string) {
	v.in.Edit.Focus, v.in.Edit.Tested = focus, true
	t.tryAgain(v.in, v.result)
}

// sweepByte puts each byte in turn in one position, once for each kind of position.
func (t *task) sweepByte() {
	const mostKept = 24
	e, given := t.shortText()
	if e == nil {
		return
	}
	at := t.model.Rand.IntN(len(given.Text))
	before, after := given.Text[:at], given.Text[at+1:]
	if before != "" && after != "" && text.Shape(given.Text[at-1:at+2], 3) == "a" && t.model.Chance(2) {
		return // the middle of a word
	}
	shape := text.Shape(before, len(before))
	context := shape[max(len(shape)-2, 0):] + "<" + text.Shape(given.Text[at:], 1) + ">" + text.Shape(after, 1) + strconv.Itoa(strings.Count(before, `"`)%2+2*(strings.Count(before, "'")%2))
	if !t.first("sweep", given.Place, context) {
		return
	}
	// Letters differ from each other after a mark or a number, as in \n, %d and 1K.
	everyLetter := text.IsLetter(given.Text[at]) && !strings.HasPrefix(text.Shape(after, 1), "a") && (before == "" && after == "" || before != "" && strings.IndexByte("%\\0123456789", before[len(before)-1]) >= 0)
	var variants []variant
	var bytes []byte
	for c := range byte(0x81) {
		isRareControl := c < ' ' && !strings.ContainsRune("\x00\x08\t\n\x0b\r\x1f", rune(c)) || c == 0 && given.Place.Role != input.AsData
		isInsideRange := c > '2' && c < '7' || !everyLetter && text.IsLetter(c) && c != 0x80 && !strings.ContainsRune("aefgzAFGZ_", rune(c))
		if isRareControl || isInsideRange {
			continue
		}
		v := t.variant(e, given, text.Span{From: at, To: at + 1}, string([]byte{c}))
		if out := string(v.result.Got.Stdout); v.result.Worked {
			// A byte that is only copied to the output is like any other such.
			from, to := text.Differ(string(e.Got.Stdout), out)
			if change := out[from:to]; change != "" && change != string([]byte{c}) {
				v.class += text.Shape(change, 6)
				if everyLetter && text.IsLetter(c) {
					v.class += change
				}
			}
		}
		variants, bytes = append(variants, v), append(bytes, c)
	}
	kept := 0
	for i, v := range variants {
		atEdge := i == 0 || v.class != variants[i-1].class || i+1 < len(variants) && v.class != variants[i+1].class
		// Of the bytes that fail alike, those beside one that works are the ones to keep.
		matters := v.result.Worked || i > 0 && variants[i-1].result.Worked || i+1 < len(variants) && variants[i+1].result.Worked
		if atEdge && matters && (kept < mostKept || everyLetter && v.result.Worked || text.IsLetter(bytes[i]) || text.IsDigit(bytes[i])) {
			kept++
			t.keepVariant(v, fmt.Sprint("byte ", bytes[i], context[strings.Index(context, "<"):], v.class))
		} else {
			t.tryAgain(v.in, v.result)
		}
	}
}

// landmarks are the numbers at which limits usually lie, in order: powers of 2 and 10, and
// the numbers before them.
var landmarks = sync.OnceValue(func() (list []*big.Int) {
	for base, most := range map[int64]int64{2: 64, 10: 28} {
		for n := range most + 1 {
			power := new(big.Int).Exp(big.NewInt(base), big.NewInt(n), nil)
			list = append(list, power, new(big.Int).Sub(power, big.NewInt(1)))
		}
	}
	slices.SortFunc(list, (*big.Int).Cmp)
	return slices.CompactFunc(list, func(a, b *big.Int) bool { return a.Cmp(b) == 0 })
})

// bisectNumber finds how far a number can go up and down before the program answers in
// another way.
func (t *task) bisectNumber() {
	const mostBoundaries = 3
	e, given := t.shortText()
	if e == nil {
		return
	}
	span := text.Pick(t.model.Rand, digitRuns(given.Text))
	digits := span.In(given.Text)
	start, ok := new(big.Int).SetString(digits, 10)
	shape := text.Shape(given.Text[:span.From], len(given.Text))
	context := shape[max(len(shape)-6, 0):] + "<>" + text.Shape(given.Text[span.To:], 3)
	if !ok || !t.first("bisect", given.Place, context, t.flagNames(e)) {
		return
	}
	width, top := 0, landmarks()[len(landmarks())-1]
	if len(digits) > 1 && len(digits) <= 8 && (digits[0] == '0' || !t.variant(e, given, span, "1").result.Worked) {
		// A field of fixed width, as in a date.
		width = len(digits)
		top, _ = new(big.Int).SetString(strings.Repeat("9", width), 10)
	}
	try := func(n *big.Int) variant {
		v := t.variant(e, given, span, fmt.Sprintf("%0*d", width, n))
		if v.result.Worked {
			v.class += text.Shape(string(v.result.Got.Stdout), mostSignalBytes)
		}
		return v
	}
	for _, end := range []*big.Int{top, new(big.Int)} {
		near, last := start, try(end)
		for i, from := 0, try(near); i < mostBoundaries && from.class != last.class && from.result.Worked; i++ {
			var inside variant
			near, inside, from = bisect(near, end, from, last, try)
			t.keepVariant(inside, fmt.Sprint("up to ", near, context))
			t.keepVariant(from, fmt.Sprint("from ", near, context))
		}
	}
}

// bisect returns the number nearest to near, on the way to far, whose class differs, with its
// variant as outside and that of the number before it as inside.
func bisect(near, far *big.Int, inside, outside variant, try func(*big.Int) variant) (*big.Int, variant, variant) {
	const mostRuns = 32
	for range mostRuns {
		low, high := near, far
		if low.Cmp(high) > 0 {
			low, high = high, low
		}
		middle := new(big.Int).Rsh(new(big.Int).Add(low, high), 1)
		if middle.Cmp(low) == 0 {
			break
		}
		if between := slices.DeleteFunc(slices.Clone(landmarks()), func(n *big.Int) bool { return n.Cmp(low) <= 0 || n.Cmp(high) >= 0 }); len(between) > 0 {
			middle = between[len(between)/2]
		}
		if v := try(middle); v.class == inside.class {
			near, inside = middle, v
		} else {
			far, outside = middle, v
		}
	}
	return far, inside, outside
}

func digitRuns(s string) (runs []text.Span) {
	for i := 0; i < len(s); i++ {
		from := i
		for i < len(s) && text.IsDigit(s[i]) {
			i++
		}
		if i > from {
			runs = append(runs, text.Span{From: from, To: i})
		}
	}
	return runs
}

// flagNames returns the flags of an entry, each with its value if that is a listed one.
func (x *explorer) flagNames(e *corpus.Entry) (names string) {
	for _, f := range x.read(e.Input, e.Result).flags {
		names += f.listed
	}
	return names
}
