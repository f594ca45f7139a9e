package testscripts

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// browse returns a page's elements after its script has run.
func (f *folder) browse(file, fragment string) string {
	need(f.t, "chromium")
	argv := []string{
		"chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + f.path("browser"), "--dump-dom", "file://" + f.path(file) + "#" + fragment,
	}
	if os.Geteuid() == 0 {
		argv = append(argv, "--no-sandbox")
	}
	return regexp.MustCompile(`(?s)<main.*</main>`).FindString(f.must(argv...))
}

func TestReport(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.must("specfirst", "build", programs+"/tally")
	f.record(`echo b | $T --format csv; $T '--</script><img src=x>'; { sleep 9 & } | timeout 0.5 $T; true`)
	f.must("specfirst", "report")
	holds(t, f.browse("evidence/report.html", ""), "2</b>oracles", "1</b>quarantined", "<polyline", `href="#file/0"`)
	holds(t, f.browse("evidence/report.html", "file/0"), `<span class="keyword">func</span>`, `href="#line/0/24"`, "--missed")

	// The line that reports an unknown option, whose probe's text stays text.
	number, _, _ := strings.Cut(f.must("grep", "-n", "unknown option", programs+"/tally/main.go"), ":")
	line := f.browse("evidence/report.html", "line/0/"+number)
	holds(t, line, "1 of 1 probes", "&lt;/script&gt;&lt;img src=x&gt;")
	lacks(t, line, "<img")
	holds(t, f.browse("evidence/report.html", "quarantine"), "interrupted")
}

func TestReportOnTheLastGate(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.must("specfirst", "build", programs+"/tally")
	f.record(`echo '<b>x' | $T`)
	f.must("sh", "-c", `cp -r "$0" port && sed -i 's/^func main() {/&\n\tfmt.Println("<i>extra")/' port/main.go`, programs+"/tally")
	holds(t, f.run("specfirst", "gate", "./port").stdout, "FAIL")
	f.must("specfirst", "report")
	page := f.browse("evidence/report.html", "gate")
	holds(t, page, "The last check of ./port", "<b>Reference</b>", `<div class="differs">&lt;i&gt;extra`, `href="#port/0/`)
	lacks(t, page, "<i>")
	holds(t, f.browse("evidence/report.html", "port/0/1"), "no oracle executes this line", "--shared")
}
