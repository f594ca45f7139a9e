package record

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/sandbox"
	"github.com/specfirst/specfirst/probe/secret"
)

// A host is the machine and environment in which a session began.
type host struct {
	setup
	env       map[string]string
	zone      string
	installed []string // folders that hold programs rather than their input
	secrets   []string
	scrubber  *secret.Scrubber
	script    bool // the target is one
}

// systemDirs are taken to exist wherever a probe is replayed.
var systemDirs = []string{
	"/bin", "/etc", "/lib", "/lib32", "/lib64", "/nix", "/opt", "/run", "/sbin", "/snap", "/usr",
	"/var/cache", "/var/lib", "/var/run",
}

// shellVars change with every shell or terminal, and are not the caller's doing.
var shellVars = []string{"_", "PWD", "OLDPWD", "SHLVL", "TMUX", "TMUX_PANE", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "PS1", "PS2"}

// ambientVars are inherited settings that commonly change what programs do,
// and hold no secret.
var ambientVars = []string{
	"LANG", "LANGUAGE", "TZ", "TERM", "COLORTERM", "COLUMNS", "LINES", "NO_COLOR", "FORCE_COLOR", "CLICOLOR",
	"CLICOLOR_FORCE", "LS_COLORS", "LESS", "PAGER", "EDITOR", "VISUAL", "SHELL", "USER", "LOGNAME", "CI", "POSIXLY_CORRECT",
	"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME",
	"RUST_BACKTRACE", "RUST_LIB_BACKTRACE", "RUST_LOG", "GOTRACEBACK", "GODEBUG", "PYTHONIOENCODING", "PYTHONUNBUFFERED",
}

// isSetting reports whether a variable is one of those, the locale, or named after
// the program.
func isSetting(name, program string) bool {
	own := strings.HasPrefix(name, strings.ToUpper(strings.ReplaceAll(program, "-", "_"))+"_") && !secret.IsName(name)
	return own || slices.Contains(ambientVars, name) || strings.HasPrefix(name, "LC_")
}

func envMap(env []string) map[string]string {
	m := map[string]string{}
	for _, setting := range env {
		if name, value, _ := strings.Cut(setting, "="); name != "" {
			m[name] = value
		}
	}
	return m
}

// unrecorded returns env without what the session added.
func (s setup) unrecorded(env []string) []string {
	var kept []string
	for _, setting := range env {
		if strings.HasPrefix(setting, "PATH=") {
			setting = strings.Replace(setting, filepath.Dir(s.shim())+":", "", 1)
		}
		if !strings.HasPrefix(setting, TargetVar+"=") {
			kept = append(kept, setting)
		}
	}
	return kept
}

func newHost(s setup) host {
	h := host{setup: s, env: envMap(s.unrecorded(s.HostEnv))}
	h.secrets, h.scrubber, h.script = secret.InEnv(s.HostEnv), new(secret.Scrubber), sandbox.Executable(s.Target.Path).Script != ""
	if link, err := os.Readlink("/etc/localtime"); err == nil {
		if _, zone, _ := strings.Cut(link, "zoneinfo/"); !strings.HasSuffix(zone, "UTC") {
			h.zone = zone
		}
	}
	// A version manager keeps a whole installation around its bin folder.
	h.installed = append(slices.Clone(systemDirs), s.Dir, s.Target.Path)
	home := h.env["HOME"]
	for _, dir := range filepath.SplitList(h.env["PATH"]) {
		parent := filepath.Dir(dir)
		if files.Within(parent, home+"/.local") {
			h.installed = append(h.installed, dir, home+"/.local/lib")
		} else if strings.HasPrefix(parent, home+"/.") {
			h.installed = append(h.installed, parent)
		}
	}
	return h
}

// newCall begins a call, keeping of its environment only what the caller set.
func (h *host) newCall(args, environ []string, dir string) *call {
	env := envMap(h.unrecorded(environ))
	c := &call{
		Target: h.Target, Args: args, Dir: dir,
		Env: map[string]string{}, Ambient: map[string]string{}, Inherited: map[string]string{},
		PWD: env["PWD"], Home: h.env["HOME"], Temp: filepath.Clean(cmp.Or(h.env["TMPDIR"], "/tmp")), HostPath: h.env["PATH"],
		Streams: map[int]recordedStream{}, Files: map[string]*entry{}, Absolute: map[string]string{},
	}
	for name, value := range env {
		inherited, had := h.env[name]
		switch {
		case slices.Contains(shellVars, name):
		case (!had || inherited != value) && (name != "TERM" || env["TMUX"] == h.env["TMUX"]):
			c.Env[name] = value
		case isSetting(name, h.Target.Name):
			c.Ambient[name] = value
		case name != "PATH" && name != "HOME" && name != "TMPDIR": // a replay has its own
			c.Inherited[name] = value
		}
	}
	if _, set := env["TZ"]; !set && h.zone != "" {
		c.Ambient["TZ"] = h.zone
	}
	removed := func(name string) bool {
		_, had := h.env[name]
		_, has := env[name]
		return had && !has
	}
	cleared := !slices.ContainsFunc(slices.Collect(maps.Keys(h.env)), func(name string) bool {
		_, set := c.Env[name]
		return !removed(name) && !set && name != "PATH" && name != "HOME" && !slices.Contains(shellVars, name)
	})
	for _, name := range []string{"HOME", "PATH", "PWD", "TMPDIR", "TZ"} {
		if _, has := env[name]; removed(name) || !has && cleared && (removed("PATH") || removed("HOME")) {
			c.Unset = append(c.Unset, name)
		}
	}
	return c
}
