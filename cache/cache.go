// Package cache keeps compiled code on disk under the hash of its recipe. It is part
// of the compiler and is not offered to programs; nothing reads it at run time.
//
// An entry is published by rename, so racing writers repeat work but corrupt nothing.
// It carries a checksum of its key and contents, so damage is only a miss.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
)

// format names the folder of this layout, so that another can live beside it.
const format = "v1"

// Key identifies an entry.
type Key [sha256.Size]byte

// NewKey hashes the parts of a recipe.
func NewKey(parts ...string) Key {
	var text []byte
	for _, part := range parts {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	return sha256.Sum256(text)
}

func (k Key) String() string { return hex.EncodeToString(k[:]) }

// Cache is a folder of entries. It need not exist yet.
type Cache struct{ Dir string }

func (c Cache) path(k Key) string {
	name := k.String()
	return filepath.Join(c.Dir, format, name[:2], name)
}

func checksum(k Key, data []byte) []byte {
	h := sha256.New()
	h.Write(k[:])
	h.Write(data)
	return h.Sum(nil)
}

// Get returns the entry for k, if there is one and it is whole.
func (c Cache) Get(k Key) ([]byte, bool) {
	entry, err := os.ReadFile(c.path(k))
	if err != nil || len(entry) < sha256.Size || !bytes.Equal(entry[:sha256.Size], checksum(k, entry[sha256.Size:])) {
		return nil, false
	}
	return entry[sha256.Size:], true
}

// Put stores data under k, in place of whatever is there.
func (c Cache) Put(k Key, data []byte) error {
	return WriteFile(c.path(k), append(checksum(k, data), data...))
}

// WriteFile writes a file, and the folders above it, so that no reader sees it half written.
func WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	// The go command passes over names that start with a dot.
	f, err := os.CreateTemp(filepath.Dir(path), ".tmp-")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Chmod(0o644), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}
