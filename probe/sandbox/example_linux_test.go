package sandbox_test

import (
	"context"
	"fmt"
	"log"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

func ExamplePool_Run() {
	pool, err := sandbox.Open(sandbox.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()
	p := &probe.Probe{Program: "sh", Steps: []probe.Step{{Call: probe.Call{Args: []probe.Text{"-c", "pwd >here"}}}}}
	result, err := pool.Run(context.Background(), sandbox.Job{Probe: p, Program: sandbox.Executable("/bin/sh")})
	fmt.Println(err, result.Outcomes[0].Changes[0].Path, result.Outcomes[0].Changes[0].Data)
	// Output: <nil> work/here {{work}}
}
