// Tally counts words. It is the program that the tests study.
package main

import (
	"fmt"
	"io"
	"os"
	"sort"
	"strconv"
	"strings"
)

const usage = `Usage: tally [OPTIONS] [FILE]

Options:
  -i, --ignore-case    count words in lower case
      --top N          print only the first N words
      --format FORMAT  text or csv
  -h, --help           print this help
`

func fail(code int, format string, args ...any) {
	fmt.Fprintf(os.Stderr, "tally: "+format+"\n", args...)
	os.Exit(code)
}

func main() {
	in, fold, top, format := os.Stdin, false, -1, "text"
	for args := os.Args[1:]; len(args) > 0; args = args[1:] {
		var err error
		switch arg := args[0]; {
		case arg == "-h" || arg == "--help":
			fmt.Print(usage)
			return
		case arg == "-i" || arg == "--ignore-case":
			fold = true
		case (arg == "--top" || arg == "--format") && len(args) == 1:
			fail(2, "%s needs a value", arg)
		case arg == "--top":
			args = args[1:]
			if top, err = strconv.Atoi(args[0]); err != nil || top < 0 {
				fail(2, "invalid count %q", args[0])
			}
		case arg == "--format":
			args = args[1:]
			if format = args[0]; format != "text" && format != "csv" {
				fail(2, "the format must be one of: text, csv")
			}
		case strings.HasPrefix(arg, "-"):
			fail(2, "unknown option %s", arg)
		default:
			if in, err = os.Open(arg); err != nil {
				fail(1, "cannot open %s", arg)
			}
		}
	}
	data, _ := io.ReadAll(in)
	counts := map[string]int{}
	var words []string
	for _, word := range strings.Fields(string(data)) {
		if fold {
			word = strings.ToLower(word)
		}
		if counts[word]++; counts[word] == 1 {
			words = append(words, word)
		}
	}
	sort.SliceStable(words, func(i, j int) bool { return counts[words[i]] > counts[words[j]] })
	if top >= 0 && top < len(words) {
		words = words[:top]
	}
	for _, word := range words {
		if format == "csv" {
			fmt.Printf("%s,%d\n", word, counts[word])
		} else {
			fmt.Printf("%d %s\n", counts[word], word)
		}
	}
}
