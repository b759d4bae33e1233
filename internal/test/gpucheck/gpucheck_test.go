package gpucheck

import (
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/run/cudasim"
	"github.com/aotc/aotc/runtime/cuda"
	"github.com/aotc/aotc/runtime/cuda/driver"
)

// faulty is a card that subtracts f64s when it should add them.
type faulty struct{ *cudasim.Driver }

func (f faulty) Load(text string) (driver.Module, error) {
	return f.Driver.Load(strings.ReplaceAll(text, "add.rn.f64", "sub.rn.f64"))
}

func checkOn(t *testing.T, d driver.Driver) (*Check, *strings.Builder) {
	out := &strings.Builder{}
	c := &Check{Device: cuda.OpenDriver(d, cuda.Options{}), Out: out, Tiny: true}
	t.Cleanup(func() {
		if err := c.Device.Close(); err != nil {
			t.Error(err)
		}
	})
	return c, out
}

func TestAFaultyCardIsCaught(t *testing.T) {
	c, out := checkOn(t, faulty{cudasim.New()})
	if c.forms(t.Context()); c.failed != 1 || strings.Count(out.String(), "rows differ") != 1 || !strings.Contains(out.String(), "add.rn.f64 of") {
		t.Errorf("the forms gave:\n%s", out)
	}
	if err := c.compareSample(t.Context(), randomSample(0), []int{33}); err == nil || !strings.Contains(err.Error(), "size 33: result") {
		t.Errorf("a program gave %v", err)
	}
}
