//go:build linux && !android && (amd64 || arm64)

package cuda_test

import (
	"slices"
	"testing"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/run/cudasim"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/runtime/cuda"
)

// scaler returns a program like doubler's, whose factor of 3 is the mean of a large constant.
func scaler(t *testing.T) *cuda.Program {
	p := testkit.Trace(t, "x:f64[n]", func(x array) (array, array) {
		return x.Mul(x.Graph().Const(slices.Repeat([]float64{2, 4}, 512)).Mean()), x.Sum()
	})
	code, err := compile.PTX(p.Export)
	must(t, err)
	return &cuda.Program{Interface: codegen.DescribeWithData(p.Export), Plan: code.Plan, PTX: code.Text}
}

func TestConstantsAreUploadedOnceForEachDevice(t *testing.T) {
	p := scaler(t)
	size := int64(p.Interface.Data.Size)
	for range 2 {
		device, card := cudasim.Open()
		expectUsed := func(when string, want int64) {
			t.Helper()
			if got := card.Used(); got != want {
				t.Errorf("%s, the card holds %d bytes, want %d", when, got, want)
			}
		}
		first, err := cuda.Load(device, p, new(*p))
		must(t, err)
		second, err := cuda.Load(device, p)
		must(t, err)
		expectUsed("with two modules", size)
		must(t, first.Close())

		c := doubleCall{program: p, module: second}
		must(t, c.host(t.Context(), []float64{1, 2}))
		must(t, c.card(t.Context(), upload(t, device, []float64{5}, 1)))
		onCard := make([]float64, 1)
		if must(t, c.onCard.Read(onCard)); onCard[0] != 15 {
			t.Errorf("got %v on the card, want 15", onCard)
		}
		before := card.Used()
		must(t, second.Close())
		expectUsed("with no module", before-size)

		_, err = cuda.Load(device, p)
		must(t, err)
		must(t, device.Close())
		expectUsed("once the device is closed", 0)
	}
}

func TestConstantsThatCannotBeUploaded(t *testing.T) {
	p := scaler(t)
	device, card := cudasim.Open()
	card.Memory = 1000
	_, err := cuda.Load(device, p)
	expectError(t, err, "bytes for constants")
	p.Interface.Data.Contents = "short"
	_, err = cuda.Load(device, p)
	expectError(t, err, "has 5 bytes")
	if card.Used() != 0 || card.Modules() != 0 {
		t.Errorf("%d bytes and %d modules are left", card.Used(), card.Modules())
	}
	must(t, device.Close())
}
