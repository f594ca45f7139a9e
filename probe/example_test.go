package probe_test

import (
	"fmt"

	"github.com/specfirst/specfirst/probe"
)

func ExampleFormat() {
	p := &probe.Probe{Program: "wc", Steps: []probe.Step{{
		Call: probe.Call{Args: []probe.Text{"-l"}, Stdin: probe.Input{Device: probe.Pipe, Data: "a\nb"}},
		Want: probe.Outcome{Status: probe.Exit(0), Stdout: "1\n"},
	}}}
	fmt.Printf("%s", probe.Format(p))
	// Output:
	// specfirst 2
	// run wc -l
	// exit 0
	// -- stdin (no final newline) --
	// a
	// b
	// -- stdout --
	// 1
}
