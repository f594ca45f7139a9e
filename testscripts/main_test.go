package testscripts

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/specfirst/specfirst/oracle/oracletest"
)

// shared holds the built commands, and the cache that all tests use.
var shared string

// programs holds the source of the programs that the tests study.
var programs, _ = filepath.Abs("testdata/programs")

var goCache = goEnv("GOCACHE")

func goEnv(name string) string {
	out, _ := exec.Command("go", "env", name).Output()
	return strings.TrimSpace(string(out))
}

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() || os.Getenv("ORACLETEST_DIR")+os.Getenv("STOCK_DIR") != "" {
		os.Exit(m.Run())
	}
	os.Exit(func() int {
		var err error
		if shared, err = os.MkdirTemp("", "specfirst-test"); err != nil {
			fmt.Println(err)
			return 1
		}
		defer os.RemoveAll(shared)
		var flags []string
		if os.Getenv("SPECFIRST_TEST_RACE") != "" {
			flags = []string{"-race"}
			os.Setenv("GORACE", "halt_on_error=1")
		}
		if err := build("specfirst", flags...); err != nil {
			fmt.Println(err)
			return 1
		}
		os.Setenv("PATH", shared+"/bin:"+os.Getenv("PATH"))
		os.Setenv("SPECFIRST_CACHE", shared+"/cache")
		return m.Run()
	}())
}

// build puts a command on the tests' PATH.
func build(command string, flags ...string) error {
	args := slices.Concat([]string{"build", "-o", shared + "/bin/"}, flags, []string{"../cmd/" + command})
	if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", command, err, out)
	}
	return nil
}

// buildAgent is called only by the tests that need it, as the models' SDKs take minutes to compile.
var buildAgent = sync.OnceValue(func() error { return build("specfirst-agent") })

// endToEnd skips a test that needs the commands if only the short tests are to run.
func endToEnd(t testing.TB) {
	if testing.Short() {
		t.Skip("an end-to-end test")
	}
}

// TestOracletestChild is what a user's test looks like. Other tests run it in a
// child process, to see it fail.
func TestOracletestChild(t *testing.T) {
	if os.Getenv("ORACLETEST_DIR") == "" {
		t.Skip("run by other tests")
	}
	oracletest.Run(t, oracletest.Params{Dir: os.Getenv("ORACLETEST_DIR")})
}

func TestScripts(t *testing.T) {
	endToEnd(t)
	t.Parallel()
	home, _ := os.UserHomeDir()
	inherited := map[string]string{
		"GOCACHE": goCache, "GOMODCACHE": goEnv("GOMODCACHE"),
		"RUSTUP_HOME": home + "/.rustup", "CARGO_HOME": home + "/.cargo",
		"PROGRAMS": programs, "SPECFIRST_CACHE": "", "SPECFIRST_SANDBOX": "", "GORACE": "",
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			for name, value := range inherited {
				if set := os.Getenv(name); set != "" {
					value = set
				}
				env.Setenv(name, value)
			}
			env.Values["t"] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// need PROGRAM... skips the script if a program is missing.
			"need": func(ts *testscript.TestScript, _ bool, args []string) { need(ts.Value("t").(testscript.T), args...) },
			// status CODE COMMAND... runs a command that must exit with CODE.
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				got := "exit status 0"
				if err := ts.Exec(args[1], args[2:]...); err != nil {
					got = err.Error()
				}
				if got != "exit status "+args[0] {
					ts.Fatalf("got %s, want %s", got, args[0])
				}
			},
		},
	})
}

type skipper interface {
	Skip(...any)
	Fatal(...any)
}

// need skips the test if a program is missing, and fails it in CI.
func need(t skipper, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip("install " + program + " to run this test")
		}
	}
}

// A folder is a place to run commands in.
type folder struct {
	t   testing.TB
	dir string
	env []string
}

func newFolder(t testing.TB) *folder {
	endToEnd(t)
	dir, err := os.MkdirTemp("", "case")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return &folder{t: t, dir: dir}
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) write(name, content string) string {
	f.t.Helper()
	if err := os.MkdirAll(filepath.Dir(f.path(name)), 0o755); err != nil {
		f.t.Fatal(err)
	}
	// Written by a child, so that no fork of ours holds it open when it is run.
	cmd := exec.Command("sh", "-c", `cat >"$1" && chmod 755 "$1"`, "-", f.path(name))
	cmd.Stdin = strings.NewReader(content)
	if err := cmd.Run(); err != nil {
		f.t.Fatal(err)
	}
	return f.path(name)
}

type result struct {
	stdout, stderr string
	code           int
}

func (r result) String() string { return fmt.Sprintf("exit %d\n%s%s", r.code, r.stdout, r.stderr) }

func (f *folder) runIn(dir string, argv ...string) result {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = f.path(dir), &stdout, &stderr, time.Second
	cmd.Env = append(cmd.Environ(), f.env...)
	if err := os.MkdirAll(cmd.Dir, 0o755); err != nil {
		f.t.Fatal(err)
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		f.t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (f *folder) run(argv ...string) result { return f.runIn(".", argv...) }

// must runs a command that has to succeed.
func (f *folder) must(argv ...string) string {
	f.t.Helper()
	r := f.run(argv...)
	if r.code != 0 {
		f.t.Fatalf("%q: %v", argv, r)
	}
	return r.stdout
}

// json runs a command of specfirst, and decodes its result into v.
func (f *folder) json(v any, args ...string) int {
	f.t.Helper()
	r := f.run(append([]string{"specfirst", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(r.stdout), v); err != nil {
		f.t.Fatalf("%q: %v\n%v", args, err, r)
	}
	return r.code
}

// decode runs a command that must exit with the code, and print JSON.
func (f *folder) decode(v any, code int, argv ...string) {
	f.t.Helper()
	if r := f.run(argv...); r.code != code || json.Unmarshal([]byte(r.stdout), v) != nil {
		f.t.Fatalf("%q: want exit %d and JSON, got %v", argv, code, r)
	}
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.6000s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if i := strings.Index(text, part); i >= 0 {
			t.Errorf("%q is in: ...%.600s", part, text[max(0, i-300):])
		}
	}
}

// record runs a bash script in the subfolder "w", with the target as $T.
func (f *folder) record(script string) result {
	f.t.Helper()
	return f.runIn("w", "specfirst", "record", "--dir", f.path("evidence"), "--", "bash", "-c", "T=$SPECFIRST_TARGET\n"+script)
}

// archives returns the text of the whole evidence folder.
func (f *folder) archives() string {
	return f.must("sh", "-c", "find evidence -type f | sort | xargs tail -n +1")
}
