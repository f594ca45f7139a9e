package judge_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/specfirst/specfirst/judge"
)

func ExampleJudge() {
	history, err := judge.Read(strings.NewReader("echo strings | ./executable\nmv executable old\nstrings old\n"))
	if err != nil {
		log.Fatal(err)
	}
	result, err := judge.Judge(history, judge.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, result.Findings[0].Rule, result.Findings[0].Step)
	// Output: violation introspection 3
}
