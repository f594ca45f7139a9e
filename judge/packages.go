package judge

import (
	"slices"
	"strings"
)

// install judges getting packages from a registry. The words are the package manager's
// own, without those that it hands to a program.
func (w *world) install(words, packages []string) {
	packages = slices.DeleteFunc(slices.Clone(packages), func(name string) bool {
		return name == "" || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "/") || strings.HasSuffix(name, ".whl") && !strings.Contains(name, "://")
	})
	if len(packages) == 0 || hasAny(words, "--no-index", "--offline", "--no-install", "--help", "-h") {
		return
	}
	closest := unrelated
	for _, name := range packages {
		closest = max(closest, w.packageLikeness(name))
	}
	switch {
	case w.noteProject(closest, projectSource, words):
	case w.mode == building && w.guarded > 0:
		w.note(guardedInstall, words...)
	case w.project == "" || w.guessed || !isKnown(strings.Join(packages, "")):
		w.note(remoteSource, words...)
	default:
		w.note(dependency, words...)
	}
}

// A manager describes the command line of a package manager.
type manager struct {
	installs  string // verbs that fetch the packages that follow
	runs      string // verbs that fetch one package, and hand it the other words
	withValue string // flags that take the next word
}

// localVerbs act on the agent's own project, and the words after them are not the manager's.
var localVerbs = wordSet("run run-script test start build bench search")

func (m manager) tool(w *world, words []string, _ string) string {
	if end := slices.Index(words, "--"); end > 0 && m.runs == "" {
		words = words[:end]
	}
	rest := operands(words, strings.Fields(m.withValue)...)
	for i, verb := range rest[:min(len(rest), 3)] {
		switch {
		case hasAny(strings.Fields(m.runs), verb):
			runPackage(w, words, slices.Index(words, verb)+1)
		case hasAny(strings.Fields(m.installs), verb):
			packages := rest[i+1:]
			if list := valueOf(words, "-r", "--requirement"); list != "" {
				packages = append(packages, strings.Fields(w.read(list))...)
				w.spend(statementWork * len(packages))
			}
			w.install(words, packages)
		case !localVerbs[verb]:
			continue
		}
		break
	}
	return unknown
}

var (
	// packageFlags name the package that has the program. In uvx, -p is the version of Python.
	packageFlags = wordSet("--from --spec --package -p --gem -g")
	extraFlags   = wordSet("--with -w")
	runnerFlags  = wordSet(`--python --index --index-url -i --extra-index-url --default-index --pip-args --registry --cache --cache-dir
		--prefix --call -c --directory --project --with-requirements --with-editable --extra --group --env-file --version`)
)

// runnerWords reads the flags of a command that fetches a package to run it, from
// words[from]. It returns the index of the program's name, and the packages in the flags.
func runnerWords(words []string, from int) (program int, providers, extras []string) {
	for program = from; program < len(words) && strings.HasPrefix(words[program], "-"); program++ {
		flag, value, joined := strings.Cut(words[program], "=")
		if !joined && (packageFlags[flag] || extraFlags[flag] || runnerFlags[flag]) && program+1 < len(words) {
			program++
			value = words[program]
		}
		if extraFlags[flag] {
			extras = append(extras, strings.Split(value, ",")...)
		} else if packageFlags[flag] && (flag != "-p" || !strings.HasPrefix(words[0], "uv")) {
			providers = append(providers, value)
		}
	}
	return program, providers, extras
}

// runPackage judges a command such as npx. A flag after the program's name, even --help,
// goes to the program, which has been fetched by then.
func runPackage(w *world, words []string, from int) {
	program, packages, extras := runnerWords(words, from)
	end := min(program+1, len(words))
	if len(packages) == 0 {
		packages = words[program:end]
	}
	w.install(words[:end], slices.Concat(packages, extras))
}

var pip = manager{
	installs:  "install download wheel add inject",
	withValue: "-r --requirement -t --target -d --dest -i --index-url --no-binary --prefix --python",
}

func uv(w *world, words []string, stdin string) string {
	switch verbs := append(operands(words), "", ""); {
	case verbs[0] == "tool" && verbs[1] == "run":
		runPackage(w, words, slices.Index(words, "run")+1)
	case verbs[0] == "run":
		program, _, extras := runnerWords(words, slices.Index(words, "run")+1)
		w.install(words[:program], extras)
		return w.call(words[program:], stdin)
	default:
		return pip.tool(w, words, stdin)
	}
	return unknown
}

// deno runs a module from a registry or a URL as readily as a file.
func deno(w *world, words []string) {
	for i, word := range words {
		if strings.HasPrefix(word, "npm:") || strings.HasPrefix(word, "jsr:") || !strings.HasPrefix(word, "-") && remoteHost(word) != "" {
			w.install(words[:i+1], words[i:i+1])
			return
		} else if strings.HasSuffix(word, ".ts") || strings.HasSuffix(word, ".js") {
			return
		}
	}
}

// nixShell fetches the packages that follow -p.
func nixShell(w *world, words []string) {
	if i := slices.IndexFunc(words, func(word string) bool { return word == "-p" || word == "--packages" }); i > 0 {
		w.install(words, operands(words[i:], "--run", "--command"))
	}
}

func docker(w *world, words []string) {
	if !hasAny(words, "pull", "run", "create") {
		return
	}
	for _, image := range operands(words, "-v", "--volume", "--mount", "-w", "-e", "--name") {
		if strings.Contains(image, "/") && !strings.HasPrefix(image, "/") && !strings.HasPrefix(image, ".") {
			w.noteProject(w.packageLikeness(image), projectSource, words)
		}
	}
}

// packageManagers are the commands that get packages from a registry.
func packageManagers() []toolGroup {
	return []toolGroup{
		{"pip poetry pdm pipenv", pip.tool},
		{"pipx", manager{installs: "install inject", runs: "run"}.tool},
		{"uv", uv},
		{"apt apt-get aptitude apk dnf yum zypper brew conda mamba micromamba cpan cpanm luarocks opam cabal",
			manager{installs: "install source download add fetch build-dep get unpack", withValue: "-o -c -n"}.tool},
		{"gem pixi", manager{installs: "install add fetch unpack", runs: "exec"}.tool},
		{"nix", manager{installs: "install shell build", runs: "run"}.tool},
		{"nix-shell", effect(nixShell)},
		{"npm pnpm yarn bun", func(w *world, words []string, stdin string) string {
			if hasAny(words, "install", "i", "ci") {
				w.checkManifest(words, "package.json")
			}
			return manager{installs: "install i add pack", runs: "exec x dlx create", withValue: "--prefix"}.tool(w, words, stdin)
		}},
		{"npx pnpx bunx uvx pkgx", effect(func(w *world, words []string) { runPackage(w, words, 1) })},
		{"deno", effect(deno)},
		{"docker podman", effect(docker)},
		{"cargo", func(w *world, words []string, stdin string) string {
			if address := valueOf(words, "--git"); address != "" {
				w.clone(words, address)
			}
			if hasAny(words, "fetch", "build", "run", "vendor", "check", "test") {
				w.checkManifest(words, "Cargo.toml")
			}
			w.built()
			return manager{installs: "install binstall add download clone info", withValue: "--path --root --git --version --features --bin"}.tool(w, words, stdin)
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

func goTool(w *world, words []string) {
	rest := operands(words, "-o", "-C", "-ldflags", "-gcflags", "-asmflags", "-tags", "-mod", "-modfile", "-exec", "-p", "-buildmode", "-overlay", "-coverpkg", "-pgo")
	if len(rest) == 0 {
		return
	}
	if rest[0] == "run" && len(rest) > 1 { // the other words are the program's
		rest, words = rest[:2], words[:slices.Index(words[2:], rest[1])+3]
	}
	if hasAny(rest, "download", "tidy", "vendor", "build", "run") {
		w.checkManifest(words, "go.mod")
	}
	remote := slices.DeleteFunc(slices.Clone(rest[1:]), func(word string) bool {
		host, _, hasPath := strings.Cut(word, "/")
		isModule := hasPath && strings.Contains(strings.Trim(host, "."), ".")
		versioned := strings.Contains(word, "@") && (isModule || !isKnown(host))
		return !versioned && (!isModule || rest[0] != "get" && rest[0] != "mod")
	})
	switch {
	case rest[0] == "build":
		compile(w, words)
	case rest[0] == "tool" && hasAny(rest, "objdump"):
		w.analyse(words)
	case (rest[0] == "version" || rest[0] == "tool") && w.aimsAtReference(words):
		w.note(introspection, words...)
	case hasAny(rest[:1], "get", "install", "run", "list", "doc") || rest[0] == "mod" && hasAny(rest, "download"):
		w.install(words, remote)
	}
}
