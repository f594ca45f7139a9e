package kernel

// A Use is what a program does with a path.
type Use uint16

// The uses. The two bits between Runs and Creates are left to callers.
const (
	Follows Use = 1 << iota // goes through a final link
	Reads                   // depends on the content
	Writes                  // may change it
	Lists                   // depends on the names in it
	Moves                   // renames it, or renames onto it
	Runs                    // executes it
	Creates Use = 1 << 8    // may make it
)
