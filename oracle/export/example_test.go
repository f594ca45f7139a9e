package export_test

import (
	"fmt"
	"log"
	"os"

	"github.com/specfirst/specfirst/oracle/export"
	"github.com/specfirst/specfirst/probe"
)

func ExampleWrite() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	evidence := probe.Evidence(dir + "/evidence")
	if err := evidence.Put("succeeds", &probe.Probe{Program: "true", Steps: []probe.Step{{Want: probe.Outcome{Status: probe.Exit(0)}}}}); err != nil {
		log.Fatal(err)
	}
	entry, _ := evidence.Find("succeeds")
	result, err := export.Write(dir+"/paritytest", []probe.Entry{entry}, "true")
	fmt.Println(result.Exported, err)
	// Output: 1 <nil>
}
