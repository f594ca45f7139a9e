package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/internal/kernel"
)

// tempDirs are the folders in which any program expects to write, and where in the
// scratch folder a job has its own.
var tempDirs = map[string]string{"/tmp": "tmp", "/dev/shm": probe.Shared}

// A tempMap gives a job its own /tmp and /dev/shm, with any sandbox or none. Programs
// may lie in the machine's, so what is there stays readable, under each name that the
// job does not create itself.
//
// A tracer does the redirecting. Most programs never write there, so a job first runs
// without one, and runs again if the supervisor sees that it is needed.
type tempMap struct {
	root string   // the scratch folder
	kept []string // paths that the job cannot run without

	mu     sync.Mutex
	own    map[string]bool // paths such as /tmp/x that are the job's
	wanted bool            // an untraced program tried to create one
}

func newTempMap(root string, job *Job) *tempMap {
	m := &tempMap{root: root, kept: append(filepath.SplitList(strings.Join(job.Program.Command, ":")), root), own: map[string]bool{}}
	for _, s := range job.Probe.Steps {
		// A program that is told the path has no use for a fixed one.
		if slices.ContainsFunc(s.Args, func(arg probe.Text) bool { return strings.Contains(string(arg), "{{tmp}}") }) {
			continue
		}
		for _, f := range slices.Concat(s.Files, s.Want.Changes) {
			area, rest, _ := strings.Cut(f.Path, "/")
			for dir, place := range tempDirs {
				if name, _, _ := strings.Cut(rest, "/"); area == place && name != "" && !strings.Contains(name, "{{") {
					m.own[dir+"/"+name] = true
				}
			}
		}
	}
	return m
}

// needsTracer reports whether the job is known to use the folders.
func (m *tempMap) needsTracer() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.wanted || len(m.own) > 0
}

// split returns the folder that holds a clean path, and the path's part up to the
// first name in it. The folder is empty if the path is not the job's to take.
func (m *tempMap) split(path string) (dir, top string) {
	for dir := range maps.Keys(tempDirs) {
		if !files.Within(path, dir) {
			continue
		}
		name, _, _ := strings.Cut(strings.TrimPrefix(path[len(dir):], "/"), "/")
		top := filepath.Join(dir, name)
		// Every Java program keeps such a folder, and does well without.
		if strings.HasPrefix(name, "hsperfdata_") || name != "" && slices.ContainsFunc(m.kept, func(k string) bool { return files.Within(k, top) }) {
			break
		}
		return dir, top
	}
	return "", ""
}

// claims notes that an untraced program is about to create the path, and reports
// whether that takes a tracer.
func (m *tempMap) claims(path string) bool {
	dir, top := m.split(path)
	m.mu.Lock()
	defer m.mu.Unlock()
	claimed := dir != "" && path == top
	m.wanted = m.wanted || claimed
	return claimed
}

// redirect returns where a clean path of a traced program leads, or "" if it stays.
// The folders themselves are redirected only if whole is set, so that a program can
// still walk through them.
func (m *tempMap) redirect(path string, use kernel.Use, whole bool) string {
	// After opening /tmp, a program finds its own folder where the real one was.
	if rest, ok := strings.CutPrefix(path, m.root+"/tmp/"); ok {
		if name, _, _ := strings.Cut(rest, "/"); files.Within(m.root, "/tmp/"+name) {
			return "/tmp/" + rest
		}
	}
	dir, top := m.split(path)
	if dir == "" || path == dir && !whole {
		return ""
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if path != dir && !m.own[top] {
		if _, err := os.Lstat(top); err == nil && (path != top || use&kernel.Creates == 0) {
			return ""
		}
		m.own[top] = true
	}
	place := m.root + "/" + tempDirs[dir]
	if tempDirs[dir] == probe.Shared {
		_ = os.Mkdir(place, probe.FolderMode)
	}
	return place + path[len(dir):]
}
