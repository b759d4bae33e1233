package engine

import (
	"testing"

	"github.com/aotc/aotc/internal/test/cgrouptest"
)

func TestCgroupLimit(t *testing.T) { cgrouptest.Check(t, cgroupLimit) }

func BenchmarkMachineMemory(b *testing.B) {
	for b.Loop() {
		machineMemory()
	}
}
