package explore

import (
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/model"
)

// A Shortfall is what a search could not do. No probe checks these things, or none well.
type Shortfall struct {
	// Flags are the documented ones that never changed the outcome of a call that worked.
	Flags []string `json:"flags_without_effect"`
	// Commands are the subcommands that never succeeded. "" stands for the program itself.
	Commands []string `json:"commands_never_succeeded"`
	// Inputs are the commands that read data and never accepted any. "" is as in Commands.
	Inputs []string `json:"input_never_accepted"`
}

func (x *explorer) shortfall() Shortfall {
	s := Shortfall{Flags: []string{}, Commands: []string{}, Inputs: []string{}}
	for _, c := range x.model.Commands {
		c.Worked = c.Worked || x.typedIn[c.Name]
		isGroup := slices.ContainsFunc(x.model.Commands, func(sub *model.Command) bool {
			return sub != c && (c.Name == "" || strings.HasPrefix(sub.Name, c.Name+" "))
		})
		if !c.Worked && !isGroup && c.Name != "help" {
			s.Commands = append(s.Commands, c.Name)
			if c.Name != "" {
				continue
			}
		}
		for _, f := range c.Flags {
			if found := x.model.Of(f); f.Help != "" && !found.Ends && !found.Refused && !found.Effects[""] && !namesAnEnd.MatchString(f.Name()) {
				s.Flags = append(s.Flags, strings.TrimSpace(c.Name+" "+f.Name()))
			}
		}
		data := input.DataOf(c.Name)
		reads := func(e *corpus.Entry) bool { return strings.TrimSpace(e.At(data).Text) != "" }
		if slices.ContainsFunc(x.corpus.Entries, reads) && !x.typedIn[c.Name] && !slices.ContainsFunc(x.corpus.Working, reads) {
			s.Inputs = append(s.Inputs, c.Name)
		}
	}
	return s
}
