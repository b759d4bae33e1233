package cache

import (
	"os"
	"testing"
)

func TestDamageIsAMiss(t *testing.T) {
	c, key, other := Cache{t.TempDir()}, NewKey("a", "b"), NewKey("ab", "")
	if _, ok := c.Get(key); ok || key == other {
		t.Fatal("an empty cache has an entry, or two recipes have one key")
	}
	for name, damage := range map[string]func([]byte) []byte{
		"cut short":     func(entry []byte) []byte { return entry[:len(entry)-1] },
		"emptied":       func([]byte) []byte { return nil },
		"a flipped bit": func(entry []byte) []byte { entry[len(entry)-1] ^= 1; return entry },
		"another key's": func([]byte) []byte { return append(checksum(other, []byte("code")), "code"...) },
	} {
		if err := c.Put(key, []byte("code")); err != nil {
			t.Fatal(err)
		}
		entry, err := os.ReadFile(c.path(key))
		if got, ok := c.Get(key); err != nil || !ok || string(got) != "code" {
			t.Fatalf("got %q, %t, %v", got, ok, err)
		}
		if err := os.WriteFile(c.path(key), damage(entry), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, ok := c.Get(key); ok {
			t.Errorf("an entry that is %s gave %q", name, got)
		}
	}
}
