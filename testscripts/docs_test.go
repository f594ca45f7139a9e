package testscripts

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestWalkThroughs(t *testing.T) {
	endToEnd(t)
	t.Parallel()
	for name, want := range map[string]string{"pin": "ok  \texample.com/tally/paritytest", "port": "held out: score 1.000", "measure": "Paired by task"} {
		t.Run(name, func(t *testing.T) {
			need(t, "python3")
			clone, _ := filepath.Abs("..")
			var f *folder
			if name == "pin" { // which needs no model
				t.Parallel()
				f = newFolder(t)
			} else {
				f = agentFolder(t, "")
				m := newModel(t, script{specPhase: {probeTally, writeSpec}, codingPhase: {probeTally, writePort, done, repairPort}})
				f.env = append(f.env, "URL="+m.URL+"/v1")
			}
			f.env = append(f.env, "CLONE="+clone)
			commands := ""
			for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(f.must("cat", clone+"/docs/walk-"+name+".md"), -1) {
				commands += strings.ReplaceAll(block[1], " && ", "\n") // so that each command must succeed
			}
			holds(t, f.must("bash", "-ec", commands), want)
		})
	}
}

func TestLinksOfTheDocs(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*.md")
	for _, page := range append(pages, "../README.md") {
		text, _ := os.ReadFile(page)
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)(?:#([\w-]+))?\)`).FindAllStringSubmatch(string(text), -1) {
			target, err := os.ReadFile(filepath.Join(filepath.Dir(page), link[1]))
			headings := strings.NewReplacer(" ", "-", "`", "", ".", "", ",", "", "'", "").Replace(strings.ToLower(string(target)))
			if err != nil || link[2] != "" && !strings.Contains(headings, "#-"+link[2]+"\n") {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}
