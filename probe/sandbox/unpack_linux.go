package sandbox

import (
	"os"

	"github.com/specfirst/specfirst/probe"
)

// LayOut puts the files of a call into the folder dir, as a run would find them in its scratch
// folder. vars fill in the placeholders in them.
func LayOut(dir string, c *probe.Call, vars probe.Vars) error {
	for _, area := range probe.Areas {
		if err := os.MkdirAll(dir+"/"+area, probe.FolderMode); err != nil {
			return err
		}
	}
	return (&scratch{root: dir, probe: &probe.Probe{}, vars: vars, clock: newClock()}).place(c, true)
}
