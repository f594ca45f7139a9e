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
	var found []explore.Found
	_, err = explore.Run(context.Background(), explore.Options{
		Name: "cat", Runner: explore.Sandboxed{Pool: pool, Program: sandbox.Executable("/bin/cat")}, Runs: 50,
		Keep: func(_ context.Context, batch []explore.Found) error {
			found = append(found, batch...)
			return nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(slices.ContainsFunc(found, func(p explore.Found) bool { return p.Command() == "cat --help" }))
	// Output: true
}
