package source

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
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

// DropCacheProg makes the go commands that this process starts from now on do without their cache helper.
// An empty variable does not override go env -w, so the other stored settings move into the environment.
func DropCacheProg() error {
	stored, err := os.ReadFile(goEnv().GOENV)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	for line := range strings.SplitSeq(string(stored), "\n") {
		if name, value, ok := strings.Cut(line, "="); ok && name != "" && os.Getenv(name) == "" {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return errors.Join(err, os.Setenv("GOENV", "off"), os.Unsetenv("GOCACHEPROG"))
}
