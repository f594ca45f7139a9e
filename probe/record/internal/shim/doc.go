// Package shim writes the executable that stands for the target on PATH.
//
// It is a few system calls, with no Go runtime. Starting that would take as long
// as a small program's whole run, and would change what the target inherits: it
// resets ignored signals, and opens closed standard descriptors.
package shim
