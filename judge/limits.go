package judge

import "fmt"

// Limits on what is read.
const (
	maxSize    = 512 << 20 // bytes of a history, with those of its subagents
	maxScript  = 16 << 20  // bytes of a history that is not JSON
	maxCommand = 4 << 20   // bytes of a command, with its here-documents, or of a program
	maxSteps   = 500_000
)

var (
	errTooManySteps   = fmt.Errorf("%w: it has more than %d steps", ErrTooComplex, maxSteps)
	errCommandTooLong = fmt.Errorf("%w: a command is longer than %d MiB", ErrTooComplex, maxCommand>>20)
)
