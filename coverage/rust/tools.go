package rust

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/coverage/source"
)

// findTools returns the llvm-profdata and llvm-cov that can read the profiles of
// the Rust compiler in use. Version numbers do not tell, so it tries each pair on
// a tiny program.
func findTools(ctx context.Context, run source.Runner, out string) ([]string, error) {
	version, err := run.Run(ctx, "rustc", "-vV")
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(out, "trial")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	program, profile := filepath.Join(dir, "main"), filepath.Join(dir, "main.profraw")
	if err := os.WriteFile(program+".rs", []byte("fn main() {}\n"), 0o600); err != nil {
		return nil, err
	}
	if _, err := run.Run(ctx, "rustc", "-C", "instrument-coverage", "-o", program, program+".rs"); err != nil {
		return nil, err
	}
	if _, err := (source.Runner{Env: []string{"LLVM_PROFILE_FILE=" + profile}}).Run(ctx, program); err != nil {
		return nil, err
	}
	sysroot, _ := run.Run(ctx, "rustc", "--print", "sysroot")
	patterns := []string{filepath.Join(strings.TrimSpace(string(sysroot)), "lib", "rustlib", "*", "bin", "llvm-profdata")}
	for _, bin := range filepath.SplitList(os.Getenv("PATH")) {
		patterns = append(patterns, filepath.Join(bin, "llvm-profdata*"))
	}
	for _, pattern := range patterns {
		found, _ := filepath.Glob(pattern)
		for _, profdata := range slices.Backward(found) {
			tools := []string{profdata, filepath.Join(filepath.Dir(profdata), strings.Replace(filepath.Base(profdata), "profdata", "cov", 1))}
			if _, err := export(ctx, tools, program, dir, []string{profile}); err == nil {
				return tools, nil
			}
		}
	}
	_, llvm, _ := strings.Cut(string(version), "LLVM version: ")
	major, _, _ := strings.Cut(llvm, ".")
	return nil, fmt.Errorf("no llvm-profdata and llvm-cov here can read the profiles of this Rust compiler (LLVM %s).\n"+
		"Run \"rustup component add llvm-tools\", or on Debian and Ubuntu \"apt-get install llvm-%[1]s\"", major)
}

// export returns the lcov tracefile of raw profiles, using dir for its work.
func export(ctx context.Context, tools []string, program, dir string, profiles []string) ([]byte, error) {
	merged := filepath.Join(dir, "merged.profdata")
	if _, err := (source.Runner{}).Run(ctx, append([]string{tools[0], "merge", "-sparse", "-num-threads=1", "-o", merged}, profiles...)...); err != nil {
		return nil, err
	}
	return source.Runner{}.Run(ctx, tools[1], "export", "-format=lcov", "-num-threads=1", "-instr-profile="+merged, program)
}
