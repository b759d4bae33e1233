package source

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// An overlay is the file that the go command's -overlay names. It maps each path to the file that is read in its place.
type overlay struct{ Replace map[string]string }

// userOverlay returns the one in GOFLAGS, with absolute paths. It is empty if there is none.
func userOverlay() (overlay, error) {
	whole := overlay{map[string]string{}}
	path := userFlags().value("overlay")
	if path == "" {
		return whole, nil
	}
	var given overlay
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &given)
	}
	if err != nil {
		return whole, fmt.Errorf("cannot read the -overlay in GOFLAGS: %w", err)
	}
	for from, to := range given.Replace {
		if to != "" { // which deletes the file
			to = absolute(to)
		}
		whole.Replace[absolute(from)] = to
	}
	return whole, nil
}

// actual returns the file that the go command reads for path.
func (o overlay) actual(path string) string { return cmp.Or(o.Replace[path], path) }

// Overlay writes files in work, and returns the value of -overlay that makes the go command see them in dir.
// That takes the place of the one in GOFLAGS, and so includes it. A file that is nil is hidden.
func Overlay(work, dir string, files map[string][]byte) (string, error) {
	o, err := userOverlay()
	if err != nil {
		return "", err
	}
	for name, text := range files {
		if text == nil {
			o.Replace[filepath.Join(dir, name)] = ""
			continue
		}
		o.Replace[filepath.Join(dir, name)] = filepath.Join(work, name)
		if err := os.WriteFile(filepath.Join(work, name), text, 0o600); err != nil {
			return "", err
		}
	}
	data, err := json.Marshal(o)
	if err != nil {
		return "", err
	}
	path := filepath.Join(work, "overlay.json")
	return path, os.WriteFile(path, data, 0o600)
}
