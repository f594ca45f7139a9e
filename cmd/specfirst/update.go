package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/show"
)

func (a *app) updateCommand() *cobra.Command {
	var (
		spec   target.Spec
		accept []string
		all    bool
	)
	cmd := &cobra.Command{
		Use:   "update [TARGET]",
		Short: "Point the evidence at a new reference, reviewing each probe that changes",
		Long: `Rerun the oracles on a new reference, and show each one that changes as a diff.
On a terminal it asks about each; elsewhere it accepts only what the flags name.
Masks and credit are kept. It exits with 1 while any change is not accepted.
Probes of an older format are brought to today's.

Without TARGET, the new reference is the present one's folder or executable as
it is now.`,
		Example: `  specfirst update github.com/itchyny/gojq/cmd/gojq@v0.12.19
  specfirst update --accept 3fa9c1
  specfirst update ./new-build --all`,
		Args: cli.Args(0, 1),
		RunE: a.run(func(cmd *cobra.Command, s *suite.Suite, args []string) error {
			spec.Name = strings.Join(args, "")
			u, err := s.Update(cmd.Context(), spec)
			if err != nil {
				return err
			}
			chosen, err := probe.Select(u.Entries(), accept)
			if err != nil {
				return fmt.Errorf("among the changes, %w", err)
			}
			ask := !a.JSON && !all && len(accept) == 0 && term.IsTerminal(0)
			open := 0
			for _, c := range u.Changes {
				c.Accepted = all || slices.ContainsFunc(chosen, func(e probe.Entry) bool { return e.ID == c.ID })
				if !a.JSON {
					fmt.Printf("CHANGED %s  %s\n%s\n", c.ID, c.Command, indent(c.Diff))
				}
				if ask {
					answer := prompt(cmd.Context(), "Accept? [y]es, [n]o, [a]ll the rest, [q]uit: ")
					all, ask = answer == "a", answer != "a" && answer != "q"
					c.Accepted = all || answer == "y"
				}
				if !c.Accepted {
					open++
				}
			}
			if err := u.Commit(); err != nil {
				return err
			}
			result := map[string]any{"unchanged": u.Unchanged, "changed": len(u.Changes), "accepted": len(u.Changes) - open, "changes": u.Changes, "upgraded": len(u.Upgraded)}
			if err := a.Print(result, func() {
				fmt.Printf("%d unchanged, %d changed, %d accepted. The reference is %s.\n", u.Unchanged, len(u.Changes), len(u.Changes)-open, s.Target)
				if len(u.Upgraded) > 0 {
					fmt.Printf("Brought %s to format %d. If the suite is frozen, run: %s\n", show.Plural(len(u.Upgraded), "probe"), probe.Version, a.command("freeze"))
				}
				if open > 0 {
					fmt.Println("To accept changes, add --accept ID or --all.")
				}
			}); err != nil {
				return err
			}
			return cli.Answer(open == 0)
		}),
	}
	specFlags(cmd, &spec)
	cmd.Flags().StringSliceVar(&accept, "accept", nil, "accept the changes to the probes with these `IDs`")
	cmd.Flags().BoolVar(&all, "all", false, "accept every change")
	return cmd
}

// prompt returns the first letter of the user's answer, or "q" if there is none.
func prompt(ctx context.Context, question string) string {
	fmt.Fprint(os.Stderr, question)
	answer := make(chan string, 1)
	go func() {
		line, err := bufio.NewReader(os.Stdin).ReadString('\n')
		if err != nil {
			line = "q"
		}
		answer <- strings.ToLower(strings.TrimSpace(line) + "n")[:1]
	}()
	select {
	case letter := <-answer:
		return letter
	case <-ctx.Done():
		return "q"
	}
}
