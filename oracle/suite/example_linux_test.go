package suite_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle/suite"
)

// Probe a program, and gate another against what it does.
func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "evidence")
	defer os.RemoveAll(dir)
	s, err := suite.Open(dir, suite.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()
	if _, err := s.Probe(ctx, target.Spec{Name: "basename"}, suite.Exploration{Runs: 60}); err != nil {
		log.Fatal(err)
	}
	for _, candidate := range []string{"basename", "dirname"} {
		result, err := s.Gate(ctx, suite.Gating{Candidate: candidate})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(candidate, result.OK())
	}
	// Output:
	// basename true
	// dirname false
}
