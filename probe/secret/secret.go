// Package secret keeps credentials out of what specfirst stores.
//
// It knows a secret in two ways. [InEnv] takes the values of variables with names such as
// API_TOKEN, and [InText] finds tokens in the forms that well-known services give them. A
// [Scrubber] replaces each by a stand-in of the same form, so that a program which only
// passes a value along, or checks its shape, behaves as it did:
//
//	secrets := append(secret.InEnv(os.Environ()), secret.InText(text)...)
//	text = new(secret.Scrubber).Replacer(secrets)(text)
package secret

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// likelyLength is the length from which a value is unlikely to occur by chance.
const likelyLength = 8

var (
	// sureName matches a name whose value is a secret, whatever it looks like.
	sureName = regexp.MustCompile(`(?i)(token|secret|passw(or)?d|passphrase|credentials?|[_.-](pass|pwd|pat|pin)|^pass|` +
		`(api|access|secret|private|auth|licen[sc]e|signing|encryption|master)[_.-]?key)([_.-]?[0-9]+)?$`)
	// likelyName matches one whose value is a secret if it looks like one.
	likelyName = regexp.MustCompile(`(?i)token|secret|passw|passphrase|credential|cookie|apikey|(^|[_.-])(keys?|pass|pat|auth|webhook|dsn|pem|p12|netrc|rsa|ed25519)($|[_.-])`)
	settings   = []string{"yes", "off", "true", "false", "none", "null", "auto", "unset"}
	urlSecret  = regexp.MustCompile(`://[^/\s:@]*:([^/\s]+)@`)
)

// IsName reports whether a variable or a file of that name may hold a secret.
func IsName(name string) bool { return sureName.MatchString(name) || likelyName.MatchString(name) }

func isSecret(name, value string) bool {
	if len(value) < 3 || slices.Contains(settings, strings.ToLower(value)) || !IsName(name) {
		return false
	}
	if _, err := os.Stat(value); err == nil && filepath.IsAbs(value) {
		return false // it says where the secret is
	}
	isWord := strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == "" && len(value) < 12
	return sureName.MatchString(name) || len(value) >= likelyLength && !isWord
}

// InEnv returns the secrets among settings of the form NAME=VALUE: the values of variables
// with secret names, the passwords in URLs, and well-known tokens.
func InEnv(env []string) (secrets []string) {
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		if isSecret(name, value) {
			secrets = append(secrets, value, url.QueryEscape(value))
		}
		for _, m := range urlSecret.FindAllStringSubmatch(value, -1) {
			if plain, err := url.PathUnescape(m[1]); err == nil && len(plain) >= 3 {
				secrets = append(secrets, m[1], plain)
			}
		}
		secrets = append(secrets, InText(value)...)
	}
	return slices.DeleteFunc(secrets, isStandIn)
}

// A form is how a service's tokens start, and an expression for the rest.
type form struct {
	prefixes []string
	rest     *regexp.Regexp
}

func forms(rest string, prefixes ...string) form {
	return form{prefixes, regexp.MustCompile(`^` + rest)}
}

var tokenForms = []form{
	forms(`[A-Za-z0-9]{16,}`, "ghp_", "gho_", "ghs_", "ghu_", "ghr_", "sk_live_", "rk_live_", "sk_test_", "whsec_", "hf_", "npm_", "gsk_",
		"dop_v1_", "shpat_", "AGE-SECRET-KEY-1"),
	forms(`[\w-]{16,}`, "github_pat_", "glpat-", "xoxa-", "xoxb-", "xoxp-", "xoxr-", "xoxs-", "xapp-", "AIza", "ya29.", "dckr_pat_"),
	forms(`[\w-]{20,}`, "sk-", "xai-", "pypi-Ag"),
	forms(`[A-Z0-9]{16}`, "AKIA", "ASIA"),
	forms(`[\w-]{8,}\.[\w-]{8,}\.[\w-]*`, "eyJ"),
	forms(`[\w-]{16,}\.[\w-]{16,}`, "SG."),
	forms(`[\w/]{20,}`, "hooks.slack.com/services/"),
	forms(`(?:[\sA-Za-z0-9+/=:,\\]|-[\w]){40,}`, "PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"),
}

var assignment = regexp.MustCompile(`^(?:export +)?([A-Z][A-Z0-9_]*) *= *["']?([^\s"'$]{8,})`)

// InText returns the well-known tokens in a text, and the values that its lines give to
// variables with secret names, as those of a .env file do. Stand-ins do not count.
func InText(text string) (secrets []string) {
	// A search for each fixed start is many times as fast as one expression.
	each := func(start string, found func(at int) (next int)) {
		for from := 0; ; {
			i := strings.Index(text[from:], start)
			if i < 0 {
				return
			}
			from = max(found(from+i), from+i+len(start))
		}
	}
	for _, f := range tokenForms {
		for _, prefix := range f.prefixes {
			each(prefix, func(at int) int {
				// So short a start may also end a word, as in "task-".
				if len(prefix) == 3 && at > 0 && text[at-1] >= 'a' && text[at-1] <= 'z' && !strings.HasSuffix(text[:at], `\n`) {
					return at
				}
				rest := f.rest.FindString(text[at+len(prefix):])
				if rest != "" {
					secrets = append(secrets, prefix+rest)
				}
				return at + len(prefix) + len(rest)
			})
		}
	}
	const longestName = 80
	for _, word := range []string{"TOKEN", "SECRET", "PASS", "KEY", "_PWD"} {
		each(word, func(at int) int {
			from := max(0, at-longestName)
			from += strings.LastIndexByte(text[from:at], '\n') + 1
			if m := assignment.FindStringSubmatch(text[from:]); m != nil && isSecret(m[1], m[2]) {
				secrets = append(secrets, m[2])
			}
			return at
		})
	}
	return slices.DeleteFunc(secrets, isStandIn)
}

var credentials = regexp.MustCompile(`(?i)(token|secret|passw(or)?d|credentials?|[_-]key|apikey)\w*["']?\s*[:=]\s*["']?[^\s"']{8}|PRIVATE KEY-----|://[^/\s:]+:[^/\s@]+@|(bearer|authorization: *basic) +[\w.~+/=-]{8}`)

// Suspect reports whether a file may hold a secret that [InText] would not find.
func Suspect(name, content string) bool {
	const head = 64 << 10
	return IsName(name) || slices.Contains(strings.Split(name, "."), "env") || credentials.MatchString(content[:min(head, len(content))])
}
