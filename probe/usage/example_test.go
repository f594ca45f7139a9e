package usage_test

import (
	"fmt"

	"github.com/specfirst/specfirst/probe/usage"
)

func ExampleParse() {
	page := usage.Parse(`Usage: tool [OPTIONS] COMMAND

Options:
  -w,     --write         write in place
      --color <WHEN>      [possible values: auto, never]
      --arg name value    set a variable, as $TOOL_VARS does

Commands:
  build   build it
`)
	for _, f := range page.Flags {
		fmt.Println(f.Names, f.Arity, f.Values)
	}
	fmt.Println(page.Commands, page.Env)
	// Output:
	// [-w --write] 0 []
	// [--color] 1 [auto never]
	// [--arg] 2 []
	// [build] [TOOL_VARS]
}

func ExamplePage_synopses() {
	page := usage.Parse(`Usage: tool join [options] [-k N] <key> FILE [OUT]...
   or: tool (list | ls) -f file
`)
	fmt.Println(page.Synopses)
	// Output: [[{join false false} {key true false} {file true false} {out true true}] [{list false false} {-f false false} {file true false}]]
}
