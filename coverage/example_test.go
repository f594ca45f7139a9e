package coverage_test

import (
	"fmt"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/probe"
)

func ExampleTally_Figures() {
	m := &coverage.Map{Files: []string{"main.c"}, Blocks: []coverage.Block{{Lines: []int{1, 2, 3}, Statements: 1}, {Lines: []int{4}, Statements: 1}}}
	var run coverage.Run
	run.Blocks.Add(0)
	figures := coverage.NewTally(m, map[string]coverage.Run{"p": run}, []probe.Credit{{Agent: "ann", ID: "p"}}).Figures()
	fmt.Println(figures.Percent, figures.StatementPercent, figures.Agents["ann"].Unique)
	// Output: 75 50 3
}
