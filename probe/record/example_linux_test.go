package record_test

import (
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/specfirst/specfirst/probe/record"
)

func Example() {
	dir, err := os.MkdirTemp("", "journal")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	journal := record.Journal(dir)
	session, err := record.Start(record.Target{Name: "cat", Path: "/bin/cat"}, journal, "user")
	if err != nil {
		log.Fatal(err)
	}
	shell := exec.Command("sh", "-c", "echo hello | cat")
	shell.Env = session.Env()
	_ = shell.Run()
	if _, err := session.Stop(); err != nil {
		log.Fatal(err)
	}
	err = journal.Collect(func(agent string, probes []*record.Pending) error {
		draft, err := probes[0].Draft()
		fmt.Printf("%s ran %s on %q\n", agent, draft.Command(), draft.Steps[0].Stdin.Data)
		return err
	})
	fmt.Println(err)
	// Output:
	// user ran cat on "hello\n"
	// <nil>
}
