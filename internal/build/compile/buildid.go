package compile

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"sync"
)

// buildID identifies the running compiler, so that no other's code is taken from the cache.
var buildID = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("identifying the compiler: %w", err)
	}
	if id := contentID(path); id != "" {
		return id, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("identifying the compiler: %w", err)
	}
	return fmt.Sprintf("%x", sha256.Sum256(data)), nil
})

// contentID returns the hash of its contents that the go command stamps on an ELF
// executable, or "". That is the last of the four parts of its build ID.
func contentID(path string) string {
	file, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }() // it was only read
	section := file.Section(".note.go.buildid")
	if section == nil {
		return ""
	}
	note, err := section.Data()
	if parts := bytes.Split(bytes.TrimRight(note, "\x00"), []byte("/")); err == nil && len(parts) >= 4 {
		return string(parts[len(parts)-1])
	}
	return ""
}
