package chain_test

import (
	"strings"
	"testing"

	"github.com/specfirst/specfirst/oracle/chain"
)

// Each line of the fixture's comment is: STATUS FROM, then the later links as YAML, in which @ is the file.
// The status is the worst of the chain's checks.
func TestChainsOfData(t *testing.T) {
	for name, file := range map[string]string{"python_data": "m.py", "go_data": "m.go"} {
		t.Run(name, func(t *testing.T) {
			needPytest(t)
			dir, comment := unpack(t, name)
			var chains []*chain.Chain
			for line := range strings.Lines(comment) {
				words := strings.SplitN(strings.TrimSpace(line), " ", 3)
				text := "requirement: '" + strings.TrimSpace(line) + "'\nchain: " + strings.ReplaceAll("[{unit: @"+words[1]+"}, "+words[2]+"]", "@", file+":")
				parsed, err := chain.Parse(name, []byte(text))
				if err != nil {
					t.Fatal(err)
				}
				chains = append(chains, parsed...)
			}
			checks := run(t, dir, chains...)
			for _, c := range chains {
				worst, said := chain.Holds, ""
				for _, check := range checks {
					if check.Requirement == c.Requirement && check.Status != chain.Holds && worst != chain.Violated {
						worst, said = check.Status, check.Message
					}
				}
				if !strings.HasPrefix(c.Requirement, string(worst)) {
					t.Errorf("%s\nis %s: %s", c.Requirement, worst, said)
				}
			}
		})
	}
}
