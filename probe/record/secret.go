package record

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// minSecret is the length from which a value is worth hiding and unlikely to
// occur by chance.
const minSecret = 8

var (
	secretName = regexp.MustCompile(`(?i)token|secret|passw|passphrase|credential|cookie|apikey|(^|[_.-])(keys?|pass|pat|auth|webhook|dsn|pem|p12|netrc|env|rsa|ed25519)($|[_.-])`)
	secretText = regexp.MustCompile(`(?i)(token|secret|passw(or)?d|credentials?|[_-]key|apikey)\w*["']?\s*[:=]\s*["']?[^\s"']{8}|PRIVATE KEY-----|://[^/\s:]+:[^/\s@]+@|(bearer|authorization: *basic) +[\w.~+/=-]{8}`)
	// issuedToken matches the forms that well-known services give their tokens.
	issuedToken = regexp.MustCompile(`\b(gh[opsur]_|github_pat_|glpat-|sk-|[rs]k_live_|xox[abprs]-|hf_|npm_|pypi-|AIza|eyJ)[\w-]{16}|\bA[KS]IA[A-Z0-9]{16}|hooks\.slack\.com/`)
)

// secretsIn returns the values in env that look like secrets.
func secretsIn(env map[string]string) []string {
	var secrets []string
	for name, value := range env {
		if u, err := url.Parse(value); err == nil && u.User != nil {
			if password, _ := u.User.Password(); len(password) >= minSecret {
				secrets = append(secrets, password)
			}
		}
		isWord := strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == "" && len(value) < 12
		if len(value) >= minSecret && !filepath.IsAbs(value) && !isWord && (secretName.MatchString(name) || strings.HasSuffix(name, "_PWD") || issuedToken.MatchString(value)) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// redact replaces each secret of the environment, wherever the call holds it,
// by a stand-in of the same length. A program that only passes a value along
// therefore still gives an oracle.
func (h *host) redact(c *call) {
	secrets := append(secretsIn(c.Env), h.secrets...)
	if len(secrets) == 0 {
		return
	}
	c.mapData(redactor(secrets))
}

// Redact replaces the secrets of this process's environment in text.
func Redact(text string) string { return redactor(secretsIn(envMap(os.Environ())))(text) }

func redactor(secrets []string) func(string) string {
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return func(s string) string {
		for _, secret := range secrets {
			if strings.Contains(s, secret) {
				s = strings.ReplaceAll(s, secret, "REDACTED"+strings.Repeat("X", len(secret)-minSecret))
			}
		}
		return s
	}
}

// looksSecret reports whether a file that no argument names may hold a secret.
func looksSecret(path string, s state) bool {
	const head = 64 << 10
	text := s.Data[:min(head, len(s.Data))]
	return secretName.MatchString(filepath.Base(path)) || secretText.MatchString(text) || issuedToken.MatchString(text)
}
