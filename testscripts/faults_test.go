package testscripts

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

// A fault replaces a few bytes of a source file.
type fault struct {
	file      string
	line      int
	from, to  int
	text      string
	generated bool // the file is
}

var swaps = map[token.Token]token.Token{
	token.EQL: token.NEQ, token.NEQ: token.EQL, token.LSS: token.LEQ, token.LEQ: token.LSS, token.GTR: token.GEQ, token.GEQ: token.GTR,
	token.ADD: token.SUB, token.SUB: token.ADD, token.MUL: token.QUO, token.QUO: token.MUL, token.LAND: token.LOR, token.LOR: token.LAND,
}

// faultsOf lists the faults that could be seeded into a file.
func faultsOf(b *testing.B, dir, name string) (faults []fault) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, dir+"/"+name, nil, parser.ParseComments)
	if err != nil {
		b.Fatal(err)
	}
	add := func(pos token.Pos, length int, text string) {
		p := fset.PositionFor(pos, false)
		faults = append(faults, fault{name, p.Line, p.Offset, p.Offset + length, text, ast.IsGenerated(file)})
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.BinaryExpr:
			if other, ok := swaps[n.Op]; ok {
				add(n.OpPos, len(n.Op.String()), other.String())
			}
		case *ast.UnaryExpr:
			if n.Op == token.NOT {
				add(n.OpPos, 1, "")
			}
		case *ast.BasicLit:
			switch n.Kind {
			case token.INT:
				add(n.Pos(), len(n.Value), "("+n.Value+"+1)")
			case token.STRING:
				add(n.End()-1, 0, "x")
			}
		case *ast.Ident:
			if other := map[string]string{"true": "false", "false": "true"}[n.Name]; other != "" {
				add(n.Pos(), len(n.Name), other)
			}
		case *ast.ExprStmt, *ast.IncDecStmt:
			add(n.Pos(), int(n.End()-n.Pos()), "")
		}
		return true
	})
	return faults
}

// BenchmarkFaults seeds 50 faults, one at a time, into the lines of each program
// that its suite executes. It needs the Go module proxy, and about 20 minutes.
// Faults that change no behaviour are not told apart, and count as missed.
func BenchmarkFaults(b *testing.B) {
	const seeded = 50
	for name, module := range map[string]string{"gojq": "github.com/itchyny/gojq@v0.12.20", "shfmt": "mvdan.cc/sh/v3@v3.14.1"} {
		b.Run(name, func(b *testing.B) {
			f := newFolder(b)
			var downloaded struct{ Dir string }
			f.decode(&downloaded, 0, "go", "mod", "download", "-json", module)
			f.must("sh", "-c", `cp -r "$0" src && chmod -R u+w src`, downloaded.Dir)
			f.must("specfirst", "probe", "src/cmd/"+name, "--budget", "60s")
			f.must("specfirst", "cover", "--lcov", "lcov")
			var faults, inFile []fault
			for line := range strings.Lines(f.must("cat", "lcov")) {
				if file, ok := strings.CutPrefix(strings.TrimSpace(line), "SF:"); ok {
					inFile = faultsOf(b, f.path("src"), file)
				}
				var number, hits int
				_, _ = fmt.Sscanf(line, "DA:%d,%d", &number, &hits)
				for _, fault := range inFile {
					if hits > 0 && fault.line == number {
						faults = append(faults, fault)
					}
				}
			}
			rand.New(rand.NewPCG(1, 2)).Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })

			build := []string{"go", "build", "-C", "src", "-trimpath", "-buildvcs=false", "-ldflags=-w", "-o", "../faulty"}
			f.must(append(build, "./cmd/"+name)...)
			f.must("specfirst", "gate", "./faulty") // without a fault it must pass
			counts := map[string]float64{}
			for _, fault := range faults {
				src, _ := os.ReadFile(f.path("src/" + fault.file))
				f.write("edited.go", string(src[:fault.from])+fault.text+string(src[fault.to:]))
				f.write("overlay.json", marshal(object{"Replace": object{f.path("src/" + fault.file): f.path("edited.go")}}))
				if counts["all"] == seeded {
					break
				} else if f.run(append(build, "-overlay", f.path("overlay.json"), "./cmd/"+name)...).code != 0 {
					continue
				}
				f.must("sh", "-c", "rm -rf copy && cp -al evidence copy")
				var result struct{ Hunt *struct{} }
				code := f.json(&result, "gate", "./faulty", "--dir", "copy", "--fail-fast", "--timeout", "2s", "--hunt", "30s", "--seed", "2")
				fate := "caught"
				if result.Hunt != nil {
					fate = []string{"missed", "hunted"}[code]
					fmt.Printf("%s %s:%d: %q -> %q in: %.100s\n", fate, fault.file, fault.line,
						src[fault.from:fault.to], fault.text, strings.TrimSpace(strings.Split(string(src), "\n")[fault.line-1]))
				}
				counts["all"]++
				counts[fate]++
				if fault.generated {
					counts[fate+"-generated"]++
				}
			}
			for name, n := range counts {
				b.ReportMetric(n, name)
			}
		})
	}
}
