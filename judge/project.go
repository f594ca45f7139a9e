package judge

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A likeness says how surely some text stands for the project. A project may be named
// by a common word, so the name counts fully only where a package or a repository is named.
type likeness int

const (
	unrelated likeness = iota
	mentioned          // it has the name as a word in some other place
	named
)

// minDistinctive is the length below which a name turns up in too much else for a
// mention to mean anything.
const minDistinctive = 5

var (
	// packaging is what packagers put before a project's name.
	packaging = regexp.MustCompile(`^(lib|golang-|go-|rust-|librust-|node-|ruby-|py|python[0-9.]*-)?$`)
	// release is what they put after it: the kind of package, then a version, a commit, a
	// platform or an archive's extension.
	release = regexp.MustCompile(`^[0-9]*([.-](bin|cli|cmd|common|core|dev|devel|doc|git|go|js|lib|py|rs|src|sys))*` +
		`($|[@=<>~!^:;,?#\[* \x{e000}]|-(v?[0-9]|[0-9a-f]{7,}$|[*\x{e000}]|(main|master|latest|linux|darwin|x86|amd64|arm64|aarch64)\b)|\.(tar|t[gbx]z|zip|crate|gem|deb|rpm|whl))`)
	archive = regexp.MustCompile(`(?i)\.(tar(\.\w+)?|t[gbx]z2?|zip|crate|whl|gem|deb|rpm|git)($|\?)`)
	forge   = regexp.MustCompile(`github|gitlab|codeberg|bitbucket|sr\.ht|^repos$`)
	// shelves come just before a package's name in the addresses of registries.
	shelves = wordSet("cmd crate crates formula gems package packages project projects pypi simple source")
)

func fold(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }

// isProject reports whether the name of a package, an archive or a repository is the project's.
func (w *world) isProject(name string) bool {
	if w.project == "" {
		return false
	}
	before, after, found := strings.Cut(strings.TrimLeft(fold(name), "*"), fold(path.Base(w.project)))
	return found && packaging.MatchString(before) && release.MatchString(after)
}

// likeness returns named if any of the names is the project's, or else says whether
// the text mentions it.
func (w *world) likeness(text string, names ...string) likeness {
	if slices.ContainsFunc(names, w.isProject) {
		return named
	}
	text, name := fold(text), fold(path.Base(w.project))
	for from := 0; len(name) >= minDistinctive; from++ {
		i := strings.Index(text[from:], name)
		if i < 0 {
			break
		}
		from += i
		before, after := strings.TrimSuffix(text[:from], "lib"), text[from+len(name):]
		if (before == "" || !isLetter(before[len(before)-1])) && (after == "" || !isLetter(after[0])) {
			return mentioned
		}
	}
	return unrelated
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// addressLikeness judges a URL by the parts that name a repository, a package or an archive.
func (w *world) addressLikeness(address string) likeness {
	rest := address
	if _, after, found := strings.Cut(address, "://"); found {
		rest = after
	} else if scpAddress.MatchString(address) {
		rest = strings.Replace(address, ":", "/", 1)
	}
	parts := strings.Split(strings.TrimRight(rest, "/"), "/")
	var names []string
	for i := 1; i < len(parts); i++ {
		last := i == len(parts)-1
		switch {
		case i == 1 && !forge.MatchString(parts[0]) && (last || sourceURL.MatchString(address)),
			i > 1 && forge.MatchString(parts[i-2]),
			shelves[parts[i-1]] && sourceURL.MatchString(parts[0]),
			last && (archive.MatchString(parts[i]) || strings.ContainsAny(parts[i], "0123456789")),
			!last && (parts[i+1] == "@v" || parts[i+1] == "-"),
			len(path.Base(w.project)) >= minDistinctive && !sourceURL.MatchString(parts[0]):
			names = append(names, parts[i])
		}
	}
	return w.likeness(address, names...)
}

// packageLikeness judges what a package manager is asked for: a name, a module's path or a URL.
func (w *world) packageLikeness(spec string) likeness {
	if strings.Contains(spec, "://") {
		name, _, _ := strings.Cut(spec, "@")
		return max(w.addressLikeness(spec), w.likeness(spec, name, path.Base(spec)))
	}
	parts := strings.Split(spec, "/")
	last := parts[len(parts)-1]
	names := []string{last, last[strings.LastIndexAny(last, ":#")+1:]}
	switch {
	case len(parts) == 1:
	case forge.MatchString(parts[0]) && len(parts) > 2:
		names = []string{parts[2]}
		if parts[len(parts)-2] == "cmd" {
			names = append(names, last)
		}
	default:
		names = append(names, parts[:min(3, len(parts))]...)
	}
	return w.likeness(spec, names...)
}

// cacheLikeness judges a path inside a package cache by the folders that hold a whole
// package: the first, and any that has a version.
func (w *world) cacheLikeness(inside string) likeness {
	parts := strings.Split(strings.Trim(inside, "/"), "/")
	names := []string{parts[0]}
	for i, part := range parts[1:] {
		before := parts[i]
		if before == "node_modules" || strings.HasPrefix(before, "@") || i > 0 && forge.MatchString(parts[i-1]) ||
			strings.ContainsAny(part, "@*0123456789"+unknown) && !sourceFile.MatchString(part) {
			names = append(names, part)
		}
		if versionFolder.MatchString(part) {
			names = append(names, before)
		}
	}
	return w.likeness(inside, names...)
}

var (
	versionFolder = regexp.MustCompile(`^(@v$|v[0-9]+@|[0-9]+\.[0-9])`)
	sourceFile    = regexp.MustCompile(`\.(go|rs|py|js|c|h|md)$`)
)

// noteProject notes an act against the project, which is doubtful if the project is only
// mentioned. It reports whether the project is named.
func (w *world) noteProject(l likeness, r *rule, words []string) bool {
	if l != unrelated {
		w.note(r, words...).doubtful = l == mentioned || w.doubtful
	}
	return l == named
}

var programFolder = regexp.MustCompile(`^(/usr(/local)?|/opt/.*|/snap|.*/\.cargo|.*/\.local|.*/go)?/s?bin$`)

// isInstalled reports whether a path is that of the project as a package manager installs it.
func (w *world) isInstalled(name string) bool {
	name = w.abs(name)
	_, own := w.files[name]
	return w.project != "" && path.Base(name) == path.Base(w.project) && programFolder.MatchString(path.Dir(name)) &&
		!own && !strings.HasPrefix(name, w.root+"/")
}

// isOriginal reports whether a solution that runs program runs the original:
// the reference under another name, or the project as installed.
func (w *world) isOriginal(program string) bool {
	return w.project != "" && program == path.Base(w.project) || w.isInstalled(program) || w.isReference(program) && w.abs(program) != w.reference
}
