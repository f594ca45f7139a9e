package explore_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/specfirst/specfirst/probe/explore"
	"github.com/specfirst/specfirst/probe/sandbox"
)

func ExampleRun() {
	pool, err := sandbox.Open(sandbox.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()
	result, err := explore.Run(context.Background(), explore.Options{
		Pool: pool, Name: "cat", Program: sandbox.Executable("/bin/cat"), Runs: 50, Room: 50,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(slices.ContainsFunc(result.Probes, func(p explore.Found) bool { return p.Command() == "cat --help" }))
	// Output: true
}
