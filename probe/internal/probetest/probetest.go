// Package probetest generates awkward probes for property tests.
package probetest

import (
	"flag"
	"io/fs"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/specfirst/specfirst/probe"
)

// Main runs the tests with a fixed seed, which -rapid.seed overrides.
func Main(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

var pieces = rapid.OneOf(
	rapid.SampledFrom([]string{
		"\n", "\r\n", "\r", " ", "\t", "\x00", "\xff", "\ufeff", "\u00a0", "\\", `\n`, "'", `"`, "$", "$'", "#", "&", "%", "%41", "=", ".",
		"-- x --\n", "-- --\n", "-- ", " --", "{", "{{", "}}", "{{work}}", "{{open}}", "{{digits}}", "{{v1}}", " (escaped)", "é",
	}),
	rapid.StringN(0, 3, -1),
	rapid.Map(rapid.SliceOfN(rapid.Byte(), 1, 3), func(b []byte) string { return string(b) }),
)

// Bytes draws a string full of what needs escaping.
func Bytes(t *rapid.T) string {
	return strings.Repeat(strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "bytes"), ""), rapid.SampledFrom([]int{1, 1, 1, 50}).Draw(t, "times"))
}

// Text draws the Text of some [Bytes].
func Text(t *rapid.T) probe.Text { return probe.Quote(Bytes(t)) }

func without(t *rapid.T, chars string) string {
	s := Bytes(t)
	for _, c := range chars {
		s = strings.ReplaceAll(s, string(c), "")
	}
	return s[:min(len(s), 60)]
}

// Files draws a tree in the working folder.
func Files(t *rapid.T) []probe.File {
	var files []probe.File
	dir := "work"
	for i := range rapid.IntRange(0, 4).Draw(t, "files") {
		f := probe.File{Kind: rapid.SampledFrom([]probe.Kind{probe.Plain, probe.Folder, probe.Link}).Draw(t, "kind")}
		f.Path = dir + "/" + string(f.Kind)[:1] + string(rune('0'+i)) + without(t, "/\x00")
		switch f.Kind {
		case probe.Plain:
			f.Data, f.Mode = Text(t), rapid.SampledFrom([]fs.FileMode{0o644, 0o755 | fs.ModeSetuid, 0o400}).Draw(t, "mode")
		case probe.Folder:
			dir, f.Mode = "work/"+f.Path[strings.LastIndex(f.Path, "/")+1:], rapid.SampledFrom([]fs.FileMode{0o755, 0o700}).Draw(t, "mode")
			f.Path = dir
		default:
			f.Data = probe.Quote("x" + without(t, "\x00"))
		}
		files = append(files, f)
	}
	probe.SortFiles(files)
	return files
}

// Call draws a call with arguments, an environment, files and stdin.
func Call(t *rapid.T) probe.Call {
	c := probe.Call{Env: map[string]probe.Text{}, Files: Files(t), Stdin: probe.Input{
		Device: rapid.SampledFrom([]probe.Device{probe.Pipe, probe.Regular}).Draw(t, "stdin"), Data: Text(t),
	}}
	for range rapid.IntRange(0, 3).Draw(t, "args") {
		c.Args = append(c.Args, probe.Quote(without(t, "\x00")))
		c.Env["X"+without(t, "=\x00")] = probe.Quote(without(t, "\x00"))
	}
	return c
}
