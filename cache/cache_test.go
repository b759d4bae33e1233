package cache

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"
)

var label = Label{"example.com/m", "F", "amd64"}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// A fixture is a cache with a clock that stands still, whose entries are numbered.
type fixture struct {
	Cache
	t     *testing.T
	clock time.Time
}

// newFixture returns a cache with room for the given number of entries.
func newFixture(t *testing.T, room int) *fixture {
	f := &fixture{t: t, clock: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)}
	f.Cache = Cache{Dir: t.TempDir(), Size: int64(room * len(seal(key(0), label, code(0)))), Now: func() time.Time { return f.clock }}
	return f
}

func key(i int) Key     { return NewKey(strconv.Itoa(i)) }
func code(i int) []byte { return bytes.Repeat([]byte{byte(i), '\n'}, 20) }

func (f *fixture) entry(i int) string   { return f.path(key(i).String() + entrySuffix) }
func (f *fixture) wait(d time.Duration) { f.clock = f.clock.Add(d) }

// put adds entries, a second apart.
func (f *fixture) put(numbers ...int) {
	f.t.Helper()
	for _, i := range numbers {
		f.wait(time.Second)
		check(f.t, f.Put(key(i), label, code(i)))
	}
}

func (f *fixture) expectGet(i int, want error) {
	f.t.Helper()
	if got, err := f.Get(key(i)); !errors.Is(err, want) || err == nil && !bytes.Equal(got, code(i)) || err != nil && got != nil {
		f.t.Fatalf("entry %d gave %q and the error %v, not %v", i, got, err, want)
	}
}

// expectList takes the entries in order of use, latest first.
func (f *fixture) expectList(want ...int) {
	f.t.Helper()
	entries, err := f.List()
	check(f.t, err)
	if !slices.EqualFunc(entries, want, func(e Entry, i int) bool { return e.Key == key(i) && e.Label == label && !e.Damaged }) {
		f.t.Fatalf("got %v, want the entries %v", entries, want)
	}
}

func plant(t *testing.T, path string, data []byte) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o600))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestKeysKeepTheirPartsApart(t *testing.T) {
	if NewKey("a", "b") == NewKey("ab", "") {
		t.Fatal("two recipes have one key")
	}
}

func TestEveryTruncationAndFlippedBitIsDamage(t *testing.T) {
	f := newFixture(t, 10)
	f.expectGet(1, ErrMissing)
	f.put(1)
	whole, err := os.ReadFile(f.entry(1))
	check(t, err)
	faulty := [][]byte{append(slices.Clone(whole), 0), seal(key(2), label, code(1))}
	for i := range whole {
		faulty = append(faulty, whole[:i])
		for bit := range 8 {
			faulty = append(faulty, slices.Clone(whole))
			faulty[len(faulty)-1][i] ^= 1 << bit
		}
	}
	for _, file := range faulty {
		plant(t, f.entry(1), file)
		f.expectGet(1, ErrDamaged)
	}
	f.put(1)
	f.expectGet(1, nil)
}

func TestAFolderInAnEntrysPlaceIsMovedAside(t *testing.T) {
	f := newFixture(t, 10)
	plant(t, filepath.Join(f.entry(1), "mine"), []byte("mine"))
	check(t, os.Mkdir(f.entry(2), 0o777), os.Mkdir(f.path(tallyName), 0o777))
	for _, i := range []int{1, 2} {
		f.expectGet(i, ErrDamaged)
		f.put(i)
		f.expectGet(i, nil)
	}
	if kept, _ := filepath.Glob(f.path("*/mine")); len(kept) != 1 {
		t.Errorf("the folder's file is at %v", kept)
	}
}

func TestVerifyRemovesOnlyDamage(t *testing.T) {
	f := newFixture(t, 10)
	f.put(1, 2, 3)
	plant(t, f.entry(2), []byte("junk"))
	damaged, whole, err := f.Verify()
	if err != nil || len(whole) != 2 || len(damaged) != 1 || damaged[0].Key != key(2) {
		t.Fatalf("got %v, %v, %v", damaged, whole, err)
	}
	f.expectList(3, 1)
}

func TestACacheWithNoPlace(t *testing.T) {
	f := newFixture(t, 10)
	f.put(1)
	t.Chdir(f.Dir)
	f.Dir = ""
	f.expectGet(1, ErrMissing)
	_, cleanErr := f.Clean()
	for _, err := range []error{f.Put(key(2), label, code(2)), cleanErr} {
		if !errors.Is(err, ErrNoPlace) {
			t.Errorf("got %v", err)
		}
	}
}
