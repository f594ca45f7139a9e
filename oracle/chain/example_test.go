package chain_test

import (
	"fmt"

	"github.com/specfirst/specfirst/oracle/chain"
)

func ExampleParse() {
	_, err := chain.Parse("pricing.yaml", []byte(`requirement: Orders are priced by a rule
chain:
  - unit: shop/checkout.go:Total
  - unit: shop/rules.go:MakeRule
    relaton: calls
`))
	fmt.Println(err)
	// Output: pricing.yaml:5: unknown key "relaton"; did you mean "relation"? (one of: unit, relation, data, on, result, returns, stores, serialises, serializes, mentions, evidence)
}
