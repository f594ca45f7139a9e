package kernel

import (
	"bytes"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Proc returns the path of the thread's file of the given name in /proc.
func (t Thread) Proc(name string) string { return "/proc/" + strconv.Itoa(int(t)) + "/" + name }

// FD returns the /proc link to the thread's descriptor, or to its working
// folder for AT_FDCWD.
func (t Thread) FD(fd int) string {
	if fd == unix.AT_FDCWD {
		return t.Proc("cwd")
	}
	return t.Proc("fd/" + strconv.Itoa(fd))
}

// Field returns the value of "name:" in one of the thread's /proc files.
func (t Thread) Field(file, name string) string {
	data, _ := os.ReadFile(t.Proc(file))
	_, rest, _ := bytes.Cut(append([]byte("\n"), data...), []byte("\n"+name+":"))
	value, _, _ := bytes.Cut(rest, []byte("\n"))
	return string(bytes.TrimSpace(value))
}

// List returns the strings in one of the thread's /proc files, such as "environ".
func (t Thread) List(file string) []string {
	data, _ := os.ReadFile(t.Proc(file))
	list := strings.Split(string(data), "\x00")
	return list[:len(list)-1]
}

// Stat returns the fields of the thread's stat file, from its state on.
func (t Thread) Stat() []string {
	data, _ := os.ReadFile(t.Proc("stat"))
	return strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
}

// Numbered lists the numeric names in a folder of /proc: processes, threads or
// descriptors.
func Numbered[T ~int](dir string) []T {
	entries, _ := os.ReadDir(dir)
	var numbers []T
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, T(n))
		}
	}
	return numbers
}
