package jax_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/jax"
	"github.com/aotc/aotc/internal/test/fuzzkit"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/jaxfile"
)

// damageable are small exports that between them have most kinds of op.
var damageable = []string{"pick", "scan_grad", "indexing", "cnn", "order", "sizes", "solve", "fft", "callbacks"}

// tryDamaged translates a file for the arguments that it says it takes. It may fail, but only with a message, and in bounded memory.
func tryDamaged(t *testing.T, file []byte) {
	defer fuzzkit.Bound(t, 1<<30)()
	f, err := jaxfile.Read(file)
	if fuzzkit.Explains(t, err); err != nil || len(f.In) == 0 {
		return
	}
	e, err := testkit.TryTrace(signature("x", f.In, "x"), func(g *aot.Graph, x arrays) arrays { return jax.Call(g, file, x...) })
	if fuzzkit.Explains(t, err); err == nil {
		if err := e.Func.Verify(); err != nil {
			t.Errorf("it was accepted, and gives a program that is not well formed: %v", err)
		}
	}
}

func TestDamagedFilesGetAMessage(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, name := range damageable {
		whole := exported(t, name)
		for range testkit.Amount(15, 100) {
			file := slices.Clone(whole)
			file[rng.IntN(len(file))] ^= 1 << rng.IntN(8)
			tryDamaged(t, file)
		}
	}
}

func FuzzCall(f *testing.F) {
	for _, name := range damageable {
		f.Add(exported(f, name))
	}
	f.Fuzz(tryDamaged)
}
