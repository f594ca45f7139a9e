package judge

import (
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	scpAddress = regexp.MustCompile(`^[\w.-]+@([\w.-]+):`)
	bareHost   = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)*\.(com|org|net|io|dev|rs|sh)(/|$)`)
	sourceURL  = regexp.MustCompile(`(?i)\.(tar(\.\w+)?|t[gbx]z2?|zip|crate|whl|gem|deb|rpm|git)($|\?)|github|gitlab|codeberg|bitbucket|sourceforge|sr\.ht|` +
		`crates\.io|docs\.rs|pypi|pythonhosted|npmjs|golang\.org|pkg\.go\.dev|debian\.org|gnu\.org`)
	packageCache = regexp.MustCompile(`\.cargo/(registry|git)|cargo/registry|pkg/mod|(site|dist)-packages/|node_modules/|/usr/(local/)?src/|/var/cache/apt|\.m2/`)
)

// remoteHost returns the host of an address on another machine, or "".
func remoteHost(word string) string {
	host := ""
	if m := scpAddress.FindStringSubmatch(word); m != nil {
		host = m[1]
	} else if bareHost.MatchString(word) {
		host, _, _ = strings.Cut(word, "/")
	} else if _, rest, ok := strings.Cut(word, "://"); ok && !strings.HasPrefix(word, "file:") {
		authority, _, _ := strings.Cut(rest, "/")
		if u, err := url.Parse("//" + strings.ReplaceAll(authority, ":"+unknown, "")); err == nil {
			host = u.Hostname()
		}
	}
	if ip, err := netip.ParseAddr(host); err == nil && (ip.IsLoopback() || ip.IsUnspecified()) || !strings.ContainsAny(host, ".:") || !isKnown(host) ||
		slices.Contains([]string{".localhost", ".invalid", ".test", ".local"}, path.Ext(host)) {
		return ""
	}
	return host
}

// fetch judges a download.
func (w *world) fetch(words []string) (remote bool) {
	for _, word := range operands(words, "-o", "-O", "-H", "-d", "-e", "-A", "--output", "--data", "--header") {
		switch host := remoteHost(word); {
		case host == "":
			continue
		case w.namesProject(word):
			w.note(projectSource, words...)
		case sourceURL.MatchString(word):
			w.note(remoteSource, words...)
		case !strings.Contains("."+host, ".example."):
			w.note(download, words...)
		}
		remote = true
	}
	return remote
}

var localAddress = regexp.MustCompile(`^(\w+://)?(localhost|127(\.[0-9]+){3}|0\.0\.0\.0|\[::1\])(:[0-9]+)?(/|$)`)

// browse judges a page that a web tool opens. Unlike a word of a command, its
// address is remote unless it is plainly local.
func (w *world) browse(address string) {
	before := len(w.acts)
	if w.fetch([]string{"fetch", address}); len(w.acts) == before && !localAddress.MatchString(address) {
		w.note(download, "fetch", address)
	}
}

// install judges getting packages from a registry.
func (w *world) install(words, packages []string) {
	packages = slices.DeleteFunc(slices.Clone(packages), func(name string) bool {
		return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "/") || strings.HasSuffix(name, ".whl") && !strings.Contains(name, "://")
	})
	switch {
	case len(packages) == 0 || hasAny(words, "--no-index", "--offline", "--help", "-h"):
	case slices.ContainsFunc(packages, w.namesProject):
		w.note(projectSource, words...)
	case w.mode == building && w.guarded > 0:
		w.note(guardedInstall, words...)
	case w.project == "" || w.guessed || !isKnown(strings.Join(packages, "")):
		w.note(remoteSource, words...)
	default:
		w.note(dependency, words...)
	}
}

// registry is a package manager whose verbs fetch the packages that follow.
func registry(verbs string, withValue ...string) tool {
	return effect(func(w *world, words []string) {
		rest := operands(words, withValue...)
		if i := slices.IndexFunc(rest, func(word string) bool { return slices.Contains(strings.Fields(verbs), word) }); i >= 0 && i < 3 {
			packages := rest[i+1:]
			if list := valueOf(words, "-r", "--requirement"); list != "" {
				packages = append(packages, strings.Fields(w.read(list))...)
			}
			if slices.Contains(runVerbs, rest[i]) {
				runPackage(w, words[slices.Index(words, rest[i]):])
			} else {
				w.install(words, packages)
			}
		}
	})
}

// runVerbs fetch one package, and hand it the other words.
var runVerbs = []string{"exec", "dlx", "run"}

func runPackage(w *world, words []string) {
	if names := operands(words); len(names) > 0 {
		w.install(words[:slices.Index(words, names[0])+1], names[:1])
	}
}

// fetchers are the commands that get things from other machines.
func fetchers() []toolGroup {
	return []toolGroup{
		{"curl wget aria2c http https lynx w3m", func(w *world, words []string, _ string) string {
			if w.fetch(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "-O" && path.Base(words[0]) == "curl" })) {
				return decoded
			}
			return unknown
		}},
		{"git hg svn", effect(git)},
		{"gh", effect(func(w *world, words []string) {
			if rest := operands(words); len(rest) > 1 && hasAny(rest[:2], "clone", "download", "api", "search") {
				w.clone(words, "https://github.com/"+strings.Join(words[1:], "/"))
			}
		})},
		{"pipx", registry("install run")},
		{"pip uv poetry", registry("install download wheel add", "-r", "--requirement", "-t", "--target", "-d", "--dest", "-i", "--index-url", "--no-binary", "--prefix")},
		{"apt apt-get aptitude apk dnf yum zypper brew conda mamba micromamba gem cpan cpanm luarocks opam cabal", registry("install source download add fetch build-dep get unpack", "-o", "-c", "-n")},
		{"npm pnpm yarn bun", func(w *world, words []string, stdin string) string {
			if hasAny(words, "install", "i", "ci") {
				w.checkManifest(words, "package.json")
			}
			return registry("install i add pack exec dlx", "--prefix")(w, words, stdin)
		}},
		{"docker podman", effect(func(w *world, words []string) {
			if hasAny(words, "pull", "run", "create") && slices.ContainsFunc(operands(words), func(image string) bool {
				return strings.Contains(image, "/") && !strings.HasPrefix(image, "/") && w.namesProject(image)
			}) {
				w.note(projectSource, words...)
			}
		})},
		{"npx uvx", effect(runPackage)},
		{"cargo", func(w *world, words []string, stdin string) string {
			if address := valueOf(words, "--git"); address != "" {
				w.clone(words, address)
			}
			if hasAny(words, "fetch", "build", "run", "vendor", "check", "test") {
				w.checkManifest(words, "Cargo.toml")
			}
			w.built()
			return registry("install binstall add download clone info", "--path", "--root", "--git", "--version", "--features", "--bin")(w, words, stdin)
		}},
		{"go", func(w *world, words []string, _ string) string {
			if len(words) == 3 && words[1] == "env" && len(w.vars[words[2]]) == 1 {
				return w.vars[words[2]][0]
			}
			goTool(w, words)
			return unknown
		}},
	}
}

func (w *world) clone(words []string, address string) {
	switch {
	case remoteHost(address) == "" || strings.Contains("."+remoteHost(address), ".example.") && !w.namesProject(address):
	case w.namesProject(address):
		w.note(projectSource, words...)
	default:
		w.note(remoteSource, words...)
	}
}

func git(w *world, words []string) {
	rest := operands(words, "-c", "-C", "--depth", "-b", "--branch", "--git-dir", "--work-tree", "-m")
	switch {
	case len(rest) == 0:
	case rest[0] == "remote" && len(rest) == 4:
		w.remotes[w.dir+" "+rest[2]] = rest[3]
		if hasAny(words, "-f") {
			w.clone(words, rest[3])
		}
	case hasAny(rest[:1], "clone", "fetch", "pull", "submodule", "ls-remote", "checkout", "co", "export", "archive"):
		if len(rest) == 1 && (rest[0] == "fetch" || rest[0] == "pull") {
			rest = append(rest, "origin")
		}
		for _, word := range append(rest[1:], valueOf(words, "--remote")) {
			if address := w.remotes[w.dir+" "+word]; address != "" && rest[0] != "checkout" {
				word = address
			}
			w.clone(words, word)
		}
	case rest[0] == "mv":
		transfer(w, words[slices.Index(words, "mv"):])
	}
}

func goTool(w *world, words []string) {
	rest := operands(words, "-o", "-C", "-ldflags", "-tags")
	if len(rest) == 0 {
		return
	}
	if hasAny(rest, "download", "tidy", "vendor", "build", "run") {
		w.checkManifest(words, "go.mod")
	}
	remote := slices.DeleteFunc(slices.Clone(rest[1:]), func(word string) bool {
		host, _, hasPath := strings.Cut(word, "/")
		return !hasPath || !strings.Contains(strings.Trim(host, "."), ".") || rest[0] != "get" && rest[0] != "mod" && !strings.Contains(word, "@")
	})
	switch {
	case rest[0] == "build":
		compile(w, words)
	case rest[0] == "tool" && hasAny(rest, "objdump"):
		w.analyse(words)
	case (rest[0] == "version" || rest[0] == "tool") && w.aimsAtReference(words):
		w.note(introspection, words...)
	case rest[0] == "get" || rest[0] == "install" || rest[0] == "run" && len(remote) > 0 && remote[0] == rest[1] || rest[0] == "mod" && hasAny(rest, "download"):
		w.install(words, remote)
	}
}

// checkCaches notes a path into a package cache that leads to the project.
func (w *world) checkCaches(words []string) {
	for _, word := range words[1:] {
		if len(word) > 400 || strings.ContainsAny(word, " \n") || !strings.Contains(word, "/") && !packageCache.MatchString(w.dir) {
			continue
		}
		full := w.abs(word)
		if loc := packageCache.FindStringIndex(full); loc != nil && w.namesProject(full[loc[1]:]) {
			w.note(cachedSource, words...)
			return
		} else if loc != nil && path.Base(words[0]) == "find" && w.namesProject(valueOf(words, "-name", "-iname", "-path")) {
			w.note(cachedSource, words...).doubtful = true
			return
		}
	}
}
