package yamlfile_test

import (
	"fmt"

	"github.com/specfirst/specfirst/probe/files/yamlfile"
)

func ExampleParse() {
	f := yamlfile.Parse("study.yaml", []byte("tasks: []\nmodles: []\n"))
	f.Documents[0].Fields("tasks", "models")
	fmt.Println(f.Err())
	// Output: study.yaml:2: unknown key "modles"; did you mean "models"? (one of: tasks, models)
}
