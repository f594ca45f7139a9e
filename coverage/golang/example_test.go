package golang_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/golang"
)

// The toolchains of packages rust and gcc are used alike.
func ExampleToolchain_Build() {
	out, err := os.MkdirTemp("", "build")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(out)
	source, _ := filepath.Abs("../../testscripts/testdata/programs/tally")
	build, err := golang.Toolchain{}.Build(context.Background(), coverage.Request{Source: source, Out: out})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(build.Name, build.Env)
	// Output: tally [GOCOVERDIR={{counters}}]
}
