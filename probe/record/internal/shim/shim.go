// Package shim turns this executable into the target, when it is started through a
// session's script.
//
// It imports next to nothing, so Go initialises it before the packages that the
// rest of the program needs, and a recorded call does not wait for those.
package shim

// Word makes this executable a shim, when it is the first argument.
const Word = "specfirst-shim"

// Files in a session's folder, beside the link that the script names.
const (
	Socket = "socket"
	// Target has the target's name, its path, the number of the seccomp call as a
	// byte pair, and then a seccomp program. The first two end with a NUL.
	Target = "target"
)

// TargetVar is the environment variable that holds the script's path.
const TargetVar = "SPECFIRST_TARGET"

// Without returns env without what the session in dir added, so that the target
// behaves as it would unrecorded.
func Without(env []string, dir string) []string {
	var kept []string
	for _, setting := range env {
		switch name, value := cut(setting, "="); name {
		case TargetVar:
			continue
		case "PATH":
			before, after := cut(value, dir+"/bin:")
			setting = "PATH=" + before + after
		}
		kept = append(kept, setting)
	}
	return kept
}

// cut is strings.Cut.
func cut(s, sep string) (before, after string) {
	for i := 0; i+len(sep) <= len(s); i++ {
		if s[i:i+len(sep)] == sep {
			return s[:i], s[i+len(sep):]
		}
	}
	return s, ""
}
