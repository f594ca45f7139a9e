package shim

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var emulator = flag.String("emulator", "", "what runs executables of the architecture under test, such as qemu-aarch64")

// The traced path is in every test that records.
func TestWithoutTracer(t *testing.T) {
	for path, want := range map[string]string{"/bin/sh": "name x\n", "/missing": "specfirst: cannot run /missing\n"} {
		file := filepath.Join(t.TempDir(), "shim")
		data, err := Shim{Name: "name", Path: path, Socket: file + ".socket"}.Executable()
		if err == nil {
			err = os.WriteFile(file, data, 0o700)
		}
		if err != nil {
			t.Fatal(err)
		}
		argv := append(strings.Fields(*emulator), file, "-c", "echo $0 $X")
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Env = []string{"X=x"}
		if got, err := cmd.CombinedOutput(); string(got) != want || (err == nil) != (path == "/bin/sh") {
			t.Errorf("%s: got %q and %v, want %q", path, got, err, want)
		}
	}
}
