package kept_test

import (
	"errors"
	"testing"

	"github.com/aotc/aotc/internal/run/cudasim"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/testdata/format3/kept/keptcudagen"
	"github.com/aotc/aotc/testdata/format3/kept/keptgen"
)

func expectShown(t *testing.T, show func(x []float64) (float64, error)) {
	t.Helper()
	text := testkit.Stderr(t, func() {
		if sum, err := show([]float64{0.5, 2}); err != nil || sum != 2.5 {
			t.Errorf("got %v, %v", sum, err)
		}
	})
	if want := "x: [[[0.5 2]], [0 2], true]\n"; text != want {
		t.Errorf("printed %q, want %q", text, want)
	}
}

func TestPrintOnTheCPU(t *testing.T) { expectShown(t, keptgen.Show) }

func TestPrintOnTheGPU(t *testing.T) {
	expectShown(t, func(x []float64) (float64, error) {
		device, _ := cudasim.Open()
		module, err := keptcudagen.Load(device)
		var c keptcudagen.ShowCall
		err = errors.Join(err, c.Run(t.Context(), module, x), device.Close())
		return c.Sum, err
	})
}
