package golang

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe/files"
)

//go:embed keep.go.txt
var keeper []byte

// withKeeper calls build while the main package imports the package in keep.go.txt. An overlay
// cannot do that, as the go command ignores one for a package that it instruments.
func withKeeper(ctx context.Context, run source.Runner, pkg string, build func() error) error {
	const name = "specfirstkeep"
	out, err := run.Run(ctx, "go", "list", "-f", "{{.Dir}}", pkg)
	if err != nil {
		return err
	}
	dir := filepath.Join(strings.TrimSpace(string(out)), name)
	err = errors.Join(
		files.Write(filepath.Join(dir, "keep.go"), keeper),
		files.Write(dir+".go", fmt.Appendf(nil, "package main\n\nimport _ %q\n", pkg+"/"+name)))
	if err == nil {
		err = build()
	}
	return errors.Join(err, os.RemoveAll(dir), os.Remove(dir+".go"))
}

// readMapped calls hit for each block that has a count in a file which that package mapped.
// It has the counters as the runtime has them in memory: each function that has run starts
// with their number, its package counted from 1, and its place there.
func readMapped(m *meta, name string, data []byte, hit func(block int)) {
	var offset, size int
	if n, _ := fmt.Sscanf(name, "mapped.%d.%d", &offset, &size); n < 2 || offset < 0 || size < 0 || offset+size > len(data) {
		return
	}
	for c := (cursor{data: data[offset : offset+size]}); !c.bad; {
		n := c.u32()
		if n == 0 {
			continue
		}
		pkg, fn := c.u32()-1, c.u32()
		known := pkg >= 0 && pkg < len(m.first) && fn < len(m.first[pkg]) && m.first[pkg][fn]+n <= len(m.Blocks)
		for i := 0; i < n && !c.bad; i++ {
			if c.u32() != 0 && known {
				hit(m.first[pkg][fn] + i)
			}
		}
	}
}
