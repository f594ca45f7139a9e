package fault

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/specfirst/specfirst/coverage/search"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe/files"
)

// Schemata are a Go program's source with all its faults at once, each behind a condition.
// The source itself is not changed: the go command is given an overlay.
type Schemata struct {
	// Faults are those that the last build had. A fault's number is its position, from 1.
	Faults []Fault

	run          source.Runner
	module, root string
	mainDir      string // in root
	scratch      string
	units        []*unit
}

// A unit is one source file.
type unit struct {
	name     string
	src      []byte
	imports  int // where an import can be added
	sites    []site
	switched []byte
	owners   []owner // of the parts of switched, the innermost first
}

// An owner is the site that a part of a switched file was written for.
type owner struct{ from, to, site int }

// Go finds the faults of the packages that pkg has from its own module. It keeps its files
// in the folder scratch.
func Go(ctx context.Context, run source.Runner, pkg, scratch string) (*Schemata, error) {
	config := &packages.Config{Context: ctx, Dir: run.Dir, Env: append(os.Environ(), run.Env...), Mode: packages.NeedName | packages.NeedImports | packages.NeedFiles | packages.NeedDeps | packages.NeedModule}
	roots, err := packages.Load(config, pkg)
	if err != nil || len(roots) != 1 || roots[0].Module == nil {
		return nil, errors.Join(fmt.Errorf("%s is not one package of a module", pkg), err)
	}
	s := &Schemata{run: run, module: roots[0].Module.Path, root: roots[0].Module.Dir, scratch: scratch}
	s.mainDir, _ = filepath.Rel(s.root, roots[0].Dir)
	var own []string
	for p := range packages.Postorder(roots) {
		if p.Module != nil && p.Module.Dir == s.root {
			own = append(own, p.PkgPath)
		}
	}
	config.Mode = packages.NeedName | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo
	loaded, err := packages.Load(config, own...)
	if err != nil {
		return nil, err
	}
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			return nil, p.Errors[0]
		}
		for _, file := range p.Syntax {
			if err := s.read(p, file); err != nil {
				return nil, err
			}
		}
	}
	slices.SortFunc(s.units, func(a, b *unit) int { return strings.Compare(a.name, b.name) })
	return s, nil
}

func (s *Schemata) read(p *packages.Package, file *ast.File) (err error) {
	f := &finder{file: p.Fset.File(file.Pos()), pkg: p.Types, info: p.TypesInfo}
	if !files.Within(f.file.Name(), s.root) {
		return nil // made by cgo
	}
	f.name = f.file.Name()[len(s.root)+1:]
	if f.src, err = os.ReadFile(f.file.Name()); err != nil {
		return err
	}
	ast.PreorderStack(file, nil, f.visit)
	s.units = append(s.units, &unit{name: f.name, src: f.src, imports: f.file.Offset(file.Name.End()), sites: f.sites})
	return nil
}

var compileError = regexp.MustCompile(`(?m)^\s*(\S+\.go):(\d+):(\d+): `)

// Build runs a go command such as "build" or "test" on the schemata. A fault that does not
// compile, such as a division by a constant zero, is dropped.
func (s *Schemata) Build(ctx context.Context, command string, args ...string) error {
	for {
		overlay, err := s.write()
		if err != nil {
			return err
		}
		cmd := s.run.Command(ctx, append([]string{"go", command, "-overlay", overlay, "-gcflags", s.module + "/...=-e"}, args...)...)
		said, err := cmd.CombinedOutput()
		if err == nil {
			return nil
		} else if !s.drop(string(said)) {
			return fmt.Errorf("go %s: %w\n%.2000s", command, err, said)
		}
	}
}

// drop removes the sites at which the compiler has complained, and reports whether there were any.
func (s *Schemata) drop(said string) (some bool) {
	for _, u := range s.units {
		lines, bad := bytes.SplitAfter(u.switched, []byte("\n")), map[site]bool{}
		for _, m := range compileError.FindAllStringSubmatch(said, -1) {
			line, _ := strconv.Atoi(m[2])
			at, _ := strconv.Atoi(m[3])
			name := m[1]
			if !filepath.IsAbs(name) {
				name = filepath.Join(s.run.Dir, name)
			}
			if name != filepath.Join(s.root, u.name) && name != filepath.Join(s.scratch, u.name) || line > len(lines) {
				continue
			}
			for _, before := range lines[:line-1] {
				at += len(before)
			}
			if i := slices.IndexFunc(u.owners, func(o owner) bool { return o.from < at && at <= o.to }); i >= 0 {
				bad[u.sites[u.owners[i].site]] = true
			}
		}
		u.sites, some = slices.DeleteFunc(u.sites, func(at site) bool { return bad[at] }), some || len(bad) > 0
	}
	return some
}

// write writes the switched files, and returns the overlay that names them.
func (s *Schemata) write() (overlay string, err error) {
	sources := map[string][]byte{}
	s.Faults = nil
	for _, u := range s.units {
		if sources[u.name] = u.src; len(u.sites) > 0 {
			u.switchOn(s.module+"/"+search.GoPackage, len(s.Faults)+1)
			sources[u.name] = u.switched
		}
		for _, at := range u.sites {
			s.Faults = append(s.Faults, at.Fault)
		}
	}
	if len(s.Faults) == 0 {
		return "", ErrNone
	}
	search.GoFiles(sources, s.module, s.mainDir, len(s.Faults))
	return search.WriteOverlay(sources, s.root, s.scratch)
}

// switchOn writes the file with each site switched. The faulty form of a piece is a copy of
// the source, as only one fault is ever on.
func (u *unit) switchOn(helper string, first int) {
	slices.SortStableFunc(u.sites, func(a, b site) int { return cmp.Or(a.from-b.from, b.to-a.to) })
	out := fmt.Appendf(slices.Clone(u.src[:u.imports]), "; import _fault %q", helper)
	at, next := u.imports, 0
	u.owners = nil
	var copyTo func(end int)
	copyTo = func(end int) {
		for next < len(u.sites) && u.sites[next].from < end {
			i, s := next, u.sites[next]
			out, at, next = append(out, u.src[at:s.from]...), s.from, next+1
			from, faulty, closing := len(out), slices.Concat(u.src[s.from:s.From], []byte(s.Text), u.src[s.To:s.to]), ""
			switch s.kind {
			case "":
				out, closing = fmt.Appendf(out, "if !_fault.Is(%d) {\n", first+i), " }"
			case "bool":
				differs := []byte("true")
				if s.harmless {
					differs = fmt.Appendf(nil, "(\n%s) != (\n%s)", u.src[s.from:s.to], faulty)
				}
				out = fmt.Appendf(out, "(_fault.On == 0 && _fault.Note(%d, %s) == true || ", first+i, differs)
				out, closing = fmt.Appendf(out, "_fault.On == %d && (\n%s) || _fault.On != %[1]d && (\n", first+i, faulty), "))"
			default:
				out, closing = fmt.Appendf(out, "func() %s { if _fault.Is(%d) {\nreturn %s }\nreturn ", s.kind, first+i, faulty), " }()"
			}
			copyTo(s.to)
			out = append(out, closing...)
			u.owners = append(u.owners, owner{from, len(out), i})
		}
		out, at = append(out, u.src[at:end]...), end
	}
	copyTo(len(u.src))
	u.switched = out
}
