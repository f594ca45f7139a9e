package probe

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/specfirst/specfirst/probe/internal/escape"
)

// A large text that follows a pattern is stored as a recipe, with a line for each part:
//
//	repeat 1 'name\n'
//	repeat 70000 a
//	count 30000
//
// The last gives the lines 1 to 30000.
const asRecipe = " (recipe)"

// Limits of a recipe, in bytes.
const (
	leastRecipe = 4 << 10 // of its text; a shorter one reads better as it is
	mostRecipe  = 4 << 20
	mostPart    = 2000 // of what it repeats, and of what comes before and after
)

// HasRecipe reports whether an archive holds a large text in a few lines.
func HasRecipe(s string) bool { return recipeOf(s) != "" }

// Count returns the lines 1 to n, as seq prints them. That has a recipe.
func Count(n int) string {
	var b []byte
	for i := range n {
		b = append(strconv.AppendInt(b, int64(i+1), 10), '\n')
	}
	return string(b)
}

func recipeOf(s string) string {
	if len(s) <= leastRecipe || len(s) > mostRecipe {
		return ""
	}
	if n := strings.Count(s, "\n"); strings.HasPrefix(s, "1\n2\n") && n < len(s)/2 && s == Count(n) {
		return "count " + strconv.Itoa(n) + "\n"
	}
	// The unit is what lies between the text in the middle and its next appearance.
	middle := len(s) / 2
	period := 1 + strings.Index(s[middle+1:], s[middle:middle+min(mostPart, middle/2)])
	if period == 0 || period > mostPart {
		return ""
	}
	from, to := middle, middle+period
	for from > 0 && s[from-1] == s[from-1+period] {
		from--
	}
	for to+period <= len(s) && s[to:to+period] == s[to-period:to] {
		to += period
	}
	times := (to - from) / period
	if to = from + times*period; strings.HasPrefix(s[to:], s[from:from+period]) {
		times, to = times+1, to+period
	}
	if from > mostPart || len(s)-to > mostPart {
		return ""
	}
	line := func(n int, part string) string {
		if part == "" {
			return ""
		}
		return fmt.Sprintf("repeat %d %s\n", n, escape.Word(part, "''"))
	}
	return line(1, s[:from]) + line(times, s[from:from+period]) + line(1, s[to:])
}

func followRecipe(recipe string) (string, error) {
	var b strings.Builder
	for line := range strings.Lines(recipe) {
		words, err := splitWords(strings.TrimSuffix(line, "\n"))
		if err != nil {
			return "", err
		} else if len(words) == 0 {
			continue
		}
		n, err := strconv.Atoi(append(words, "")[1])
		switch {
		case err != nil || n < 0 || len(words) != map[string]int{"count": 2, "repeat": 3}[words[0]]:
			return "", errors.New(`a line of a recipe is "repeat N TEXT" or "count N"`)
		case n > mostRecipe || b.Len()+n*len(words[len(words)-1]) > 2*mostRecipe:
			return "", fmt.Errorf("a recipe may give at most %d MiB", mostRecipe>>20)
		case words[0] == "count":
			b.WriteString(Count(n))
		default:
			b.WriteString(strings.Repeat(words[2], n))
		}
	}
	return b.String(), nil
}

// An abridged text keeps endBytes at each end. Only one past leastAbridged is abridged.
const (
	endBytes      = 200
	leastAbridged = 4 << 10
)

var digestLine = regexp.MustCompile(`\n\{\{[0-9]+ bytes in all, with the SHA-256 [0-9a-f]{64}\}\}\n`)

// Abridge returns a long text as its two ends, with its length and its digest on a line
// between them. As an expected text, that matches exactly the long one.
func (t Text) Abridge() Text {
	if len(t) <= leastAbridged {
		return t
	}
	return Text(fmt.Sprintf("%s\n{{%d bytes in all, with the SHA-256 %x}}\n%s", t[:endBytes], len(t), sha256.Sum256([]byte(t)), t[len(t)-endBytes:]))
}

// Abridged reports whether t has the form that [Text.Abridge] gives a long text.
func (t Text) Abridged() bool {
	return len(t) > 2*endBytes && len(t) < leastAbridged && strings.HasPrefix(string(t[endBytes:]), "\n{{") &&
		digestLine.FindString(string(t)) == string(t[endBytes:len(t)-endBytes])
}
