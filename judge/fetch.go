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
	sourceURL  = regexp.MustCompile(archive.String() + `|github|gitlab|codeberg|bitbucket|sourceforge|sr\.ht|` +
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
		case w.noteProject(w.addressLikeness(word), projectSource, words):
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
		{"gh", effect(gh)},
	}
}

func gh(w *world, words []string) {
	rest := operands(words)
	if len(rest) < 2 || !hasAny(rest[:2], "clone", "download", "api", "search", "view") {
		return
	}
	closest := unrelated
	for _, word := range append(rest[1:], valueOf(words, "--repo", "-R")) {
		if remoteHost(word) == "" && strings.Contains(word, "/") {
			word = "github.com/" + strings.TrimPrefix(word, "/")
		}
		closest = max(closest, w.addressLikeness(word))
	}
	if w.isProject(rest[len(rest)-1]) {
		closest = named
	}
	if !w.noteProject(closest, projectSource, words) {
		w.note(remoteSource, words...)
	}
}

func (w *world) clone(words []string, address string) {
	host := remoteHost(address)
	if host == "" {
		return
	}
	closest := max(w.addressLikeness(address), w.likeness(address, path.Base(strings.ReplaceAll(address, ":", "/"))))
	if !w.noteProject(closest, projectSource, words) && !strings.Contains("."+host, ".example.") {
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

// checkCaches notes a path into a package cache that leads to the project.
func (w *world) checkCaches(words []string) {
	sought, inCache := valueOf(words, "-name", "-iname", "-path"), len(words) > 1 && packageCache.MatchString(w.dir)
	for _, word := range words[1:] {
		if len(word) > 400 || strings.ContainsAny(word, " \n") || !strings.Contains(word, "/") && !inCache {
			continue
		}
		full := w.abs(word)
		loc := packageCache.FindStringIndex(full)
		if loc == nil {
			continue
		}
		closest := w.cacheLikeness(full[loc[1]:])
		if path.Base(words[0]) == "find" {
			closest = max(closest, min(mentioned, w.likeness(sought, sought)))
		}
		if w.noteProject(closest, cachedSource, words) {
			return
		}
	}
}
