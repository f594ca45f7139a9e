package record

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe/secret"
)

// redact replaces each secret that the call holds by a stand-in, wherever it is. It runs
// before the call reaches the journal.
func (h *host) redact(c *call) {
	secrets := slices.Clone(h.secrets)
	for name, value := range c.Env {
		secrets = append(secrets, secret.InEnv([]string{name + "=" + value})...)
	}
	c.mapData(func(data string) string {
		secrets = append(secrets, secret.InText(data)...)
		return data
	})
	for path := range c.Files {
		secrets = append(secrets, secret.InText(filepath.Base(path))...)
	}
	if len(secrets) == 0 {
		return
	}
	replace := h.scrubber.Replacer(secrets)
	for name, value := range c.Inherited {
		c.Inherited[name] = replace(value)
	}
	noting := func(data string) string {
		clean := replace(data)
		c.Redacted = c.Redacted || clean != data
		return clean
	}
	c.mapData(noting)
	// The folders above the call's own are not stored, and must keep their real names.
	rename := func(path string) string {
		shared := commonDir(c.Dir, path)
		return shared + noting(strings.TrimPrefix(path, shared))
	}
	files, absolute := maps.Clone(c.Files), maps.Clone(c.Absolute)
	clear(c.Files)
	clear(c.Absolute)
	for path, e := range files {
		c.Files[rename(path)] = e
	}
	for spelt, actual := range absolute {
		c.Absolute[rename(spelt)] = rename(actual)
	}
}
