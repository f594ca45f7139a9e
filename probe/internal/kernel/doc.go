// Package kernel wraps the Linux interfaces that the recorder and the sandbox
// share: seccomp filters, ptrace, and another process's memory.
package kernel
