package gate_test

import (
	"fmt"

	"github.com/specfirst/specfirst/oracle/gate"
)

func ExampleResult_Feedback() {
	fmt.Print(gate.BuildFailed("main.go:3: undefined: x", nil).Feedback(gate.DefaultBudget, nil))
	// Output:
	// FAIL: the build failed, so no oracle ran.
	//
	// main.go:3: undefined: x
}
