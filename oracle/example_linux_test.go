package oracle_test

import (
	"context"
	"fmt"
	"log"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// Verification masks what the reference varies. The rest is still checked.
func ExampleVerifier_Verify() {
	pool, err := sandbox.Open(sandbox.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()
	draft := &probe.Probe{Program: "date", Steps: []probe.Step{{Call: probe.Call{Args: []probe.Text{"+at %s ok"}}}}}
	verified, err := oracle.Verifier{Pool: pool, Reference: sandbox.Executable("/bin/date")}.Verify(context.Background(), probe.Draft{Probe: draft})
	fmt.Print(err, ": ", verified[0].Steps[0].Want.Stdout)
	for _, stdout := range []probe.Text{"at 1 ok\n", "at 1 no\n"} {
		fmt.Println(len(oracle.Compare(verified[0], []probe.Outcome{{Status: probe.Exit(0), Stdout: stdout}}, nil)), "differences")
	}
	// Output:
	// <nil>: at {{digits}} ok
	// 0 differences
	// 1 differences
}
