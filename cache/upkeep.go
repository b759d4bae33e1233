package cache

import (
	"cmp"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"time"
)

const (
	// A temporary file of this age has lost its writer.
	tempLife = time.Hour
	noteLife = 90 * 24 * time.Hour
)

var (
	keyedName = regexp.MustCompile(`^([0-9a-f]{64})(\..*)$`)
	tempName  = regexp.MustCompile(`^` + regexp.QuoteMeta(tempPrefix) + `\d+$`)
)

// Entry describes an entry. Only List and Verify read it, and so set Label and Damaged.
type Entry struct {
	Key  Key
	Size int64
	Used time.Time
	Label
	Damaged bool
	Kernel  bool // it is one function, and not a whole export
}

func (e Entry) suffix() string {
	if e.Kernel {
		return kernelSuffix
	}
	return entrySuffix
}

// Bytes returns the sum of the entries' sizes.
func Bytes(entries []Entry) (total int64) {
	for _, e := range entries {
		total += e.Size
	}
	return total
}

// contents are the files in a cache that are aotc's.
type contents struct {
	entries   []Entry // most recently used first
	notes     []Entry
	leftovers []string // of writers that were killed
}

func (c Cache) scan() (found contents, _ error) {
	if c.Dir == "" {
		return found, ErrNoPlace
	}
	files, err := os.ReadDir(c.path(""))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return found, err
	}
	for _, file := range files {
		info, err := file.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return found, err
		}
		if tempName.MatchString(file.Name()) && c.now().Sub(info.ModTime()) > tempLife {
			found.leftovers = append(found.leftovers, file.Name())
		}
		name := keyedName.FindStringSubmatch(file.Name())
		if name == nil {
			continue
		}
		key, _ := hex.DecodeString(name[1]) // the pattern has checked it
		e := Entry{Key: Key(key), Used: info.ModTime(), Kernel: name[2] == kernelSuffix}
		if info.Mode().IsRegular() {
			e.Size = info.Size()
		}
		switch name[2] {
		case entrySuffix, kernelSuffix:
			found.entries = append(found.entries, e)
		case noteSuffix:
			found.notes = append(found.notes, e)
		}
	}
	slices.SortStableFunc(found.entries, func(a, b Entry) int { return b.Used.Compare(a.Used) })
	return found, nil
}

// drop removes all that it can of some files, and returns the first failure.
func (c Cache) drop(doomed contents) (err error) {
	for _, e := range doomed.entries {
		err = cmp.Or(err, c.remove(e.Key.String()+e.suffix()))
	}
	for _, e := range doomed.notes {
		err = cmp.Or(err, c.remove(e.Key.String()+noteSuffix))
	}
	for _, name := range doomed.leftovers {
		err = cmp.Or(err, c.remove(name))
	}
	return err
}

// List reads every entry, which does not count as a use. The most recently used is first.
func (c Cache) List() (entries []Entry, _ error) {
	found, err := c.scan()
	for _, e := range found.entries {
		var fault error
		if e.Label, _, fault = c.read(e.Key, e.suffix()); !errors.Is(fault, ErrMissing) {
			e.Damaged = fault != nil
			entries = append(entries, e)
		}
	}
	return entries, err
}

// Verify removes the entries that are damaged. It returns them, and those that are whole.
func (c Cache) Verify() (damaged, whole []Entry, _ error) {
	entries, err := c.List()
	if err != nil {
		return nil, nil, err
	}
	damaged = slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return !e.Damaged })
	return damaged, slices.DeleteFunc(entries, func(e Entry) bool { return e.Damaged }), c.drop(contents{entries: damaged})
}

// Trim removes what killed writers left, and old notes. If the entries exceed c.Size, it removes
// the least recently used until a tenth is free, so that the next build need not trim. It returns those.
func (c Cache) Trim() (removed []Entry, _ error) {
	doomed, err := c.scan()
	if err != nil {
		return nil, err
	}
	total, kept := Bytes(doomed.entries), len(doomed.entries)
	if c.exceeds(total) {
		// The newest may have that tenth.
		for c.exceeds(total) || kept > 1 && total > c.Size-c.Size/10 {
			kept--
			total -= doomed.entries[kept].Size
		}
	}
	doomed.entries = doomed.entries[kept:]
	doomed.notes = slices.DeleteFunc(doomed.notes, func(e Entry) bool { return c.now().Sub(e.Used) < noteLife })
	if err := c.drop(doomed); err != nil || !isFolder(c.path("")) {
		return doomed.entries, err
	}
	return doomed.entries, c.resetTally(total)
}

// Clean removes every entry, and returns them. It leaves the folder and any file that is being
// written, since a build may be using them.
func (c Cache) Clean() (removed []Entry, _ error) {
	doomed, err := c.scan()
	if err != nil {
		return nil, err
	}
	return doomed.entries, cmp.Or(c.drop(doomed), c.remove(tallyName))
}
