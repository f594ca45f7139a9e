package door

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func init() {
	if len(os.Args) == 7 && os.Args[1] == serverWord {
		fmt.Print(serve(os.Args[2], os.Args[3], os.Args[4], os.Args[5], os.Args[6]))
		syscall.Exit(1)
	}
	if socket := SocketOf("/proc/self/exe"); socket != "" {
		fmt.Fprintln(os.Stderr, "specfirst: the reference is out of reach here:", stub(socket))
		syscall.Exit(126)
	}
}

// mostFiles is below what one message can carry.
const mostFiles = 200

// A call follows one byte that carries the stub's descriptors. After it, the
// stub sends notices, and the server answers once, with a unix.WaitStatus.
type call struct {
	Args, Env []string
	Dir       string
	Umask     int
	Numbers   []int // of the descriptors
}

type notice struct{ Signal unix.Signal }
