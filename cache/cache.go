// Package cache keeps compiled code on disk under the hash of its recipe. It is part
// of the compiler and is not offered to programs; nothing reads it at run time.
//
// There are no locks. An entry is published by rename and carries a checksum of its key
// and contents, so racing writers and trimmers repeat work but corrupt nothing, and
// damage is only a miss. A Team passes the same files to other machines. docs/cache.md has the format.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// format names the folder of this layout, so that another can live beside it.
const format = "v2"

// The names of the cache's files. Nothing under another name is ever removed.
const (
	entrySuffix  = ".aotc"
	kernelSuffix = ".aotc-kernel"
	noteSuffix   = ".aotc-note"
	tempPrefix   = ".aotc-tmp-"
	tallyName    = "aotc-tally"
)

// The reasons why a cache cannot give or take an entry.
var (
	ErrMissing = errors.New("there is no such entry")
	ErrDamaged = errors.New("the entry is damaged")
	ErrNoPlace = errors.New("there is no home folder to keep the cache in")
)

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

// Label says what an entry was built for.
type Label struct {
	Package string `json:"package"`
	Export  string `json:"export"`
	Target  string `json:"target"`
}

func (l Label) key() Key { return NewKey(l.Package, l.Export, l.Target) }

// Cache is a folder of entries. It need not exist yet.
type Cache struct {
	Dir  string           // if it is empty, the cache holds nothing
	Size int64            // the most bytes of entries to keep; 0 for no limit
	Now  func() time.Time // nil for the real clock
}

func (c Cache) now() time.Time {
	if c.Now == nil {
		return time.Now()
	}
	return c.Now()
}

func (c Cache) path(name string) string { return filepath.Join(c.Dir, format, name) }

// Get returns the entry for k, or ErrMissing or ErrDamaged. It counts as a use.
func (c Cache) Get(k Key) ([]byte, error) { return c.use(k, entrySuffix) }

// Has reports whether there is a file in the place of k's entry. It reads nothing.
func (c Cache) Has(k Key) bool {
	_, err := os.Lstat(c.path(k.String() + entrySuffix))
	return c.Dir != "" && err == nil
}

// Put stores data under k, in place of whatever is there, and trims the cache if that is due.
func (c Cache) Put(k Key, label Label, data []byte) error {
	file := seal(k, label, data)
	if c.Size > 0 && int64(len(file)) > c.Size {
		return fmt.Errorf("the code of %s takes %d bytes, which is more than cache.size", label.Export, len(file))
	}
	if err := c.write(k.String()+entrySuffix, file); err != nil {
		return err
	}
	return c.grew(len(file))
}

// grew counts some new bytes, and trims the cache if that is due.
func (c Cache) grew(bytes int) error {
	if c.tally(bytes) {
		return nil
	}
	_, err := c.Trim()
	return err
}

// Note returns what SetNote last stored for a label. A note outlives the entries of its
// label, so that it can tell why one is missing.
func (c Cache) Note(label Label) ([]byte, error) { return c.use(label.key(), noteSuffix) }

// SetNote stores a few bytes for a label.
func (c Cache) SetNote(label Label, data []byte) error {
	return c.write(label.key().String()+noteSuffix, seal(label.key(), label, data))
}

func (c Cache) use(k Key, suffix string) ([]byte, error) {
	_, data, err := c.read(k, suffix)
	if err == nil {
		_ = os.Chtimes(c.path(k.String()+suffix), time.Time{}, c.now()) // a read-only cache still serves
	}
	return data, err
}

func checksum(k Key, body []byte) []byte {
	h := sha256.New()
	h.Write(k[:])
	h.Write(body)
	return h.Sum(nil)
}

// seal returns the contents of a file: a checksum, a line for the label, and the data.
func seal(k Key, label Label, data []byte) []byte {
	line, _ := json.Marshal(label) // strings always encode
	body := slices.Concat(line, []byte("\n"), data)
	return append(checksum(k, body), body...)
}

func (c Cache) read(k Key, suffix string) (label Label, data []byte, _ error) {
	path := c.path(k.String() + suffix)
	info, err := os.Lstat(path)
	switch {
	case c.Dir == "" || err != nil:
		return label, nil, ErrMissing
	case !info.Mode().IsRegular(): // reading a pipe would never end
		return label, nil, ErrDamaged
	}
	file, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return label, nil, ErrMissing
	}
	if err != nil {
		return label, nil, ErrDamaged
	}
	return unseal(k, file)
}

// unseal undoes seal, or returns ErrDamaged.
func unseal(k Key, file []byte) (label Label, data []byte, _ error) {
	if len(file) < sha256.Size || !bytes.Equal(file[:sha256.Size], checksum(k, file[sha256.Size:])) {
		return label, nil, ErrDamaged
	}
	line, data, _ := bytes.Cut(file[sha256.Size:], []byte("\n"))
	if json.Unmarshal(line, &label) != nil {
		return Label{}, nil, ErrDamaged
	}
	return label, data, nil
}
