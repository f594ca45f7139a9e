package spec_test

import (
	"fmt"

	"github.com/specfirst/specfirst/oracle/spec"
	"github.com/specfirst/specfirst/probe"
)

func ExampleEvidence_Omitted() {
	p, err := probe.Parse("p", []byte("specfirst 1\nrun tool x\nexit 2\n-- stderr --\ntool: no such command\n"))
	evidence := spec.NewEvidence("tool", []*spec.Probe{{Probe: p, ID: "p"}}, "")
	fmt.Println(err, evidence.Omitted([]byte("It never fails.")), evidence.Omitted(evidence.Markdown()))
	// Output: <nil> map[p:true] map[]
}
