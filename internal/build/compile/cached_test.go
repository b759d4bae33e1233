package compile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/internal/build/config"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

func returning(n int64) *export.Export {
	b := ir.NewBuilder()
	return &export.Export{Package: "m", Name: "F", Func: &ir.Func{Body: b.Return(b.Int(n))}}
}

func TestEachMissHasItsReason(t *testing.T) {
	c := &Compiler{Cache: cache.Cache{Dir: t.TempDir()}, Warn: func(err error) { t.Error(err) }}
	expect := func(e *export.Export, target, tool, reason string) string {
		t.Helper()
		want := e.Func.String() + target + tool
		if c.LLVM, c.PTXAS = (&codegen.LLVM{Version: tool}), nil; tool != "" {
			c.PTXAS = &Assembler{version: tool}
		}
		r, err := throughCache(c, Prepare(e), target, func() (string, error) { return want, nil })
		if err != nil || r.Artifact != want || r.Reason != reason || r.Cached != (reason == "") {
			t.Fatalf("got %+v, %v; want the reason %q", r, err, reason)
		}
		return filepath.Join(c.Cache.Dir, "v2", r.Key.String()+".aotc")
	}
	const first, cpu = "this is the first build that the cache knows of", config.AMD64
	one, two := returning(1), returning(2)
	expect(one, cpu, "18", first)
	expect(one, cpu, "18", "")
	expect(one, config.CUDA, "", first)
	expect(one, config.CUDA, "12", "ptxas's version changed from none to 12")
	expect(two, cpu, "19", "the program changed, and LLVM's version changed from 18 to 19")
	expect(one, cpu, "18", "")
	// The hit was the last build.
	entry := expect(two, cpu, "18", "the program changed")
	if err := os.Truncate(entry, 40); err != nil {
		t.Fatal(err)
	}
	expect(two, cpu, "18", "its entry in the cache was damaged")
	if err := os.Remove(entry); err != nil {
		t.Fatal(err)
	}
	expect(two, cpu, "18", "its entry was trimmed or removed from the cache")
	two.Func.MaxOps = 10
	expect(two, cpu, "18", "limits.ops changed")

	defer func(id func() string) { Identity = id }(Identity)
	Identity = func() string { return "another" }
	expect(two, cpu, "18", "the compiler changed")
}
