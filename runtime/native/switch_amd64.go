//go:build linux || darwin

package native

import (
	"errors"

	"golang.org/x/sys/cpu"
)

func enter(t *thread, function, words uintptr, task int64)

func reenter(t *thread)

var (
	hasV3 = cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1 && cpu.X86.HasBMI2
	hasV4 = hasV3 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512CD &&
		cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL
)

func chooseEntry(p *Program) (uintptr, error) {
	switch v3, v4 := p.Code(); {
	case hasV4:
		return v4, nil
	case hasV3:
		return v3, nil
	}
	return 0, errors.New("the compiled code needs a processor with AVX2 and FMA (x86-64-v3)")
}
