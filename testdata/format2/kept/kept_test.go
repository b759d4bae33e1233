package kept_test

import (
	"errors"
	"testing"

	"github.com/aotc/aotc/internal/run/cudasim"
	"github.com/aotc/aotc/testdata/format2/kept/keptcudagen"
	"github.com/aotc/aotc/testdata/format2/kept/keptgen"
)

func expectLastRow(t *testing.T, odd bool, half float32, square int64, err error) {
	t.Helper()
	if err != nil || !odd || half != 149.5 || square != 299*299 {
		t.Errorf("got %t, %v, %d, %v", odd, half, square, err)
	}
}

func TestConstantsOnTheCPU(t *testing.T) {
	odd, half, square, err := keptgen.Lookup(299)
	expectLastRow(t, odd, half, square, err)
}

func TestConstantsOnTheGPU(t *testing.T) {
	device, _ := cudasim.Open()
	module, err := keptcudagen.Load(device)
	var c keptcudagen.LookupCall
	err = errors.Join(err, c.Run(t.Context(), module, 299), device.Close())
	expectLastRow(t, c.Odd, c.Half, c.Square, err)
}
