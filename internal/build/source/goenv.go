package source

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
)

// goEnv returns some of the go command's settings, which come from the environment or from go env -w.
var goEnv = sync.OnceValue(func() (settings struct{ GOFLAGS, GOCACHEPROG, GOENV string }) {
	// If the go command does not work, the one that these settings are for will say so.
	out, _ := exec.CommandContext(context.Background(), "go", "env", "-json", "GOFLAGS", "GOCACHEPROG", "GOENV").Output()
	_ = json.Unmarshal(out, &settings)
	return settings
})

var word = regexp.MustCompile(`'([^']*)'|"([^"]*)"|(\S+)`)

// Words splits a setting as the go command does: at spaces, but for a word that is wholly in quotes.
func Words(text string) (words []string) {
	for _, match := range word.FindAllStringSubmatch(text, -1) {
		words = append(words, strings.Join(match[1:], ""))
	}
	return words
}

// CacheProg returns the go command's cache helper, or "".
func CacheProg() string { return goEnv().GOCACHEPROG }

// environWithoutCacheProg returns an environment in which the go command has no cache helper. It would fail
// or hang with one that does, and does not check the objects that it is served: a damaged one could change a trace.
func environWithoutCacheProg() []string {
	env := os.Environ()
	if CacheProg() == "" {
		return env
	}
	// An empty variable does not override go env -w. So its file is turned off, and the settings move into the environment.
	stored, _ := os.ReadFile(goEnv().GOENV) // the go command also does without one that it cannot read
	for line := range strings.SplitSeq(string(stored), "\n") {
		if name, _, ok := strings.Cut(line, "="); ok && os.Getenv(name) == "" {
			env = append(env, line)
		}
	}
	return append(env, "GOENV=off", "GOCACHEPROG=")
}
