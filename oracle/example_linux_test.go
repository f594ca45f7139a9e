package oracle_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// Verification pins the clock, and masks only what varies even then.
func ExampleVerifier_Verify() {
	pool, err := sandbox.Open(sandbox.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()
	draft := &probe.Probe{Program: "date", Steps: []probe.Step{{Call: probe.Call{Args: []probe.Text{"+at %s%N ok"}, Clock: time.Unix(1700000000, 0)}}}}
	verified, err := oracle.Verifier{Pool: pool, Reference: sandbox.Executable("/bin/date")}.Verify(context.Background(), probe.Draft{Probe: draft})
	fmt.Print(err, ": ", verified[0].Steps[0].Want.Stdout)
	for _, stdout := range []probe.Text{"at 1700000000123456789 ok\n", "at 0 ok\n"} {
		fmt.Println(len(oracle.Compare(verified[0], []probe.Outcome{{Status: probe.Exit(0), Stdout: stdout}}, nil)), "differences")
	}
	// Output:
	// <nil>: at 1700000000{{digits 9}} ok
	// 0 differences
	// 1 differences
}
