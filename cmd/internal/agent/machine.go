package agent

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// A Machine is what the sandboxes of a run see of this one: the system and the
// compilers. It lists what may be read, as a copy of a secret can be anywhere.
type Machine struct {
	sandbox.Options

	blind []string // hidden from outside agents too
	env   []string
	temp  string // holds each room's own folders
}

// A View says what to add to and take from a Machine.
type View struct {
	Sandbox sandbox.Options
	Read    []string
	Hide    []string
	Venv    string // a Python virtual environment to activate
	Modules bool   // Go's module cache is readable
}

var (
	systemDirs = []string{"/bin", "/etc", "/lib", "/lib32", "/lib64", "/nix", "/opt", "/sbin", "/snap", "/usr"}
	// keyFiles are where the system's folders hold keys, or settings that may.
	keyFiles = []string{"/etc/environment", "/etc/gshadow", "/etc/gshadow-", "/etc/profile.d", "/etc/shadow", "/etc/shadow-", "/etc/ssh", "/etc/ssl/private"}
	// besideBin are the parts of an installation, around its folder of programs.
	besideBin = []string{"conf", "include", "lib", "lib64", "libexec", "pyvenv.cfg", "release"}
	// passedVars choose a compiler or a locale, and hold no key.
	passedVars = []string{"GOROOT", "JAVA_HOME", "PYENV_ROOT", "PYENV_VERSION", "RUSTUP_TOOLCHAIN"}
)

// realPaths returns those of the paths that exist, absolute and without links.
func realPaths(paths ...string) (found []string) {
	for _, path := range paths {
		if abs, err := files.RealPath(path); err == nil && path != "" && abs != "/" && !slices.Contains(found, abs) {
			found = append(found, abs)
		}
	}
	return found
}

// installation returns the paths that the programs in a folder need.
func installation(bin string) []string {
	paths := []string{bin}
	if filepath.Base(bin) == "shims" {
		return []string{filepath.Dir(bin)} // of a version manager
	}
	for _, name := range besideBin {
		paths = append(paths, filepath.Join(bin, "..", name))
	}
	return paths
}

// NewMachine finds the compilers, and checks that a sandbox can be had.
func NewMachine(ctx context.Context, v View) (*Machine, error) {
	home, _ := os.UserHomeDir()
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	for _, path := range v.Read {
		if _, err := os.Stat(path); err != nil {
			return nil, err
		}
	}
	out, _ := source.Runner{Dir: "/"}.Run(ctx, "go", "env", "GOROOT", "GOMODCACHE", "GOCACHE")
	goDirs := append(strings.Split(string(out), "\n"), "", "")
	cargo, rustup := cmp.Or(os.Getenv("CARGO_HOME"), home+"/.cargo"), cmp.Or(os.Getenv("RUSTUP_HOME"), home+"/.rustup")

	path := realPaths(slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })...)
	if goDirs[0] != "" { // the go on PATH may only be one that fetches another
		path = realPaths(append([]string{goDirs[0] + "/bin"}, path...)...)
	}
	m := &Machine{Options: v.Sandbox}
	for _, venv := range realPaths(v.Venv) {
		path, m.env = append([]string{venv + "/bin"}, path...), []string{"VIRTUAL_ENV=" + venv}
	}
	read := slices.Concat(systemDirs, []string{goDirs[0], rustup})
	for _, dir := range path {
		read = append(read, installation(dir)...)
	}
	for _, name := range []string{"cc", "java", "node", "python3", v.Venv + "/bin/python3"} {
		if found, err := exec.LookPath(name); err == nil {
			read = append(read, installation(filepath.Dir(realPaths(found)[0]))...)
		}
	}
	if v.Modules {
		read, m.blind = append(read, goDirs[1]), realPaths(v.Hide...)
		m.env = append(m.env, "GOMODCACHE="+goDirs[1])
	} else {
		m.blind = realPaths(append(v.Hide, goDirs[1], goDirs[2], cargo+"/registry", cargo+"/git")...)
	}
	m.Hide = append(realPaths(keyFiles...), m.blind...)
	// A folder on PATH may be the user's home, or lie in the hidden source.
	read = slices.DeleteFunc(realPaths(read...), func(dir string) bool {
		return files.Within(home, dir) || slices.ContainsFunc(m.Hide, func(hidden string) bool { return files.Within(dir, hidden) })
	})
	for _, dir := range realPaths(slices.Concat(read, v.Read, []string{self})...) {
		if !slices.ContainsFunc(read, func(outer string) bool { return outer != dir && files.Within(dir, outer) }) || !slices.Contains(read, dir) {
			m.Read = append(m.Read, dir)
		}
	}
	if m.temp, err = os.MkdirTemp(sandbox.ShortTemp(), "sfa"); err != nil {
		return nil, err
	}
	m.env = append(m.env, "PATH="+strings.Join(path, ":"), "LANG=C.UTF-8", "TERM=dumb", "RUSTUP_HOME="+rustup,
		"GOPROXY=off", "GOTOOLCHAIN=local", "CARGO_NET_OFFLINE=true", "PYTHONDONTWRITEBYTECODE=1")
	for _, name := range passedVars {
		if value := os.Getenv(name); value != "" {
			m.env = append(m.env, name+"="+value)
		}
	}
	if err := m.chooseIsolation(); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

func (m *Machine) chooseIsolation() error {
	shell, err := sandbox.OpenShell(sandbox.ShellOptions{Options: m.Options, Helper: sandbox.Helper{Argv: []string{"/bin/sh", "-c", ":"}}})
	if err == nil {
		m.Isolation = shell.Isolation()
		shell.Close()
	}
	return err
}

// With returns the options of a pool that may also read the given paths.
func (m *Machine) With(paths ...string) sandbox.Options {
	opts, paths := m.Options, realPaths(paths...)
	opts.Read = slices.Concat(opts.Read, paths)
	opts.Hide = slices.DeleteFunc(slices.Clone(opts.Hide), func(path string) bool { return slices.Contains(paths, path) })
	return opts
}

// Protections say what kept an agent honest.
type Protections struct {
	Sandbox        sandbox.Isolation `json:"sandbox"`
	NoNetwork      bool              `json:"no_network"`
	NoKeys         bool              `json:"no_keys"`
	OnlyToolchains bool              `json:"only_toolchains_readable"`
	SecretsHidden  bool              `json:"reference_and_oracles_hidden"`
}

// Protections returns those that apply to an agent.
func (m *Machine) Protections(a *Agent) Protections {
	confined := m.Isolation != sandbox.None
	strict := confined && a.Command == ""
	return Protections{m.Isolation, strict, strict, strict, confined}
}

// Close removes the rooms' temporary folders.
func (m *Machine) Close() error { return files.RemoveAll(m.temp) }
