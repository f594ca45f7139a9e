package secret_test

import (
	"strings"
	"testing"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/secret"
)

// The tokens are put together here, so that no scanner takes this file for a leak.
var body = strings.Repeat("Mq7", 12)

func TestStandInsKeepTheForm(t *testing.T) {
	x := strings.Repeat("x", len(body))
	for text, want := range map[string]string{
		"--token=ghp_" + body:                                               "--token=ghp_" + x,
		"q=%3Dghp_" + body + "&a":                                           "q=%3Dghp_" + x + "&a",
		"AKIA" + strings.Repeat("Q7", 8):                                    "AKIA" + strings.Repeat("X", 16),
		"eyJ" + body + "." + body + "." + body:                              "eyJ" + x + "." + x + "." + x,
		"export DB_PASSWORD='0123-beef'\n":                                  "export DB_PASSWORD='aaaa-aaaa'\n",
		"ghp_" + body + " ghp_" + body[1:] + "b":                            "ghp_" + x + " ghp_" + x[1:] + "y",
		"-----BEGIN PRIVATE KEY-----\n" + body + "\n" + body + "\n-----END": "-----BEGIN PRIVATE KEY-----\n" + x + "\n" + x + "\n-----END",
		"task-" + body:                                                      "task-" + body,
		"SORT_KEY=surname":                                                  "SORT_KEY=surname",
	} {
		got := new(secret.Scrubber).Replacer(secret.InText(text))(text)
		if got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
		if left := secret.InText(got); len(left) > 0 {
			t.Errorf("the stand-in %q counts as a secret", left)
		}
	}
}

func TestVariables(t *testing.T) {
	for _, c := range []struct{ setting, text, want string }{
		{"DB_PASSWORD=word", "a word, and a sword", "a xxxx, and a sword"},
		{"PGPASSWORD=k9z", "-pk9z", "-pxxx"},
		{"AWS_SECRET_ACCESS_KEY=/no/Such9", "k=/no/Such9", "k=/xx/xxxxx"},
		{"CACHE_URL=redis://:p%40ss@host", "p%40ss p@ss", "x%40xx x@xx"},
		{"MAX_TOKENS=4096", "4096", "4096"},
		{"TOKENIZERS_PARALLELISM=false", "false", "false"},
		{"CREDENTIALS=/dev/null", "/dev/null", "/dev/null"},
		{"NODE_ENV=production-2", "production-2", "production-2"},
	} {
		if got := new(secret.Scrubber).Replacer(secret.InEnv([]string{c.setting}))(c.text); got != c.want {
			t.Errorf("with %s, %q became %q, want %q", c.setting, c.text, got, c.want)
		}
	}
}

func TestHolds(t *testing.T) {
	token := probe.Text("ghp_" + body)
	for name, s := range map[string]probe.Step{
		"argument":  {Call: probe.Call{Args: []probe.Text{token}}},
		"file name": {Call: probe.Call{Files: []probe.File{{Path: "work/" + string(token)}}}},
		"stderr":    {Want: probe.Outcome{Stderr: token}},
		"variable":  {Want: probe.Outcome{Changes: []probe.File{{Path: "work/f", Data: "is hunter22"}}}},
		"":          {Want: probe.Outcome{Stdout: "ghp_short"}},
	} {
		if got := secret.Holds(&probe.Probe{Steps: []probe.Step{s}}, []string{"hunter22"}); got != (name != "") {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
