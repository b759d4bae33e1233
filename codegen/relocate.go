package codegen

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
)

// A text is machine code and constants that are being put together.
type text []byte

// place appends some bytes at a multiple of alignment, which is a power of two, and returns their offset.
func (c *text) place(bytes []byte, alignment int) (at int) {
	*c = append(*c, make([]byte, -len(*c)&(alignment-1))...)
	at, *c = len(*c), append(*c, bytes...)
	return at
}

// relocate applies an ELF relocation.
func (c *text) relocate(arch string, kind uint32, at, target int) error {
	patch, err := patcher(arch, kind)
	if err != nil {
		return err
	}
	return patch(c, at, target)
}

// A patch makes the instruction or word at one offset refer to another.
type patch func(c *text, at, target int) error

func patcher(arch string, kind uint32) (patch, error) {
	var name fmt.Stringer = elf.R_X86_64(kind)
	if arch == ARM64 {
		name = elf.R_AARCH64(kind)
	}
	switch name {
	case elf.R_X86_64_PC32, elf.R_X86_64_PLT32, elf.R_AARCH64_PREL32:
		return distance, nil
	case elf.R_AARCH64_CALL26, elf.R_AARCH64_JUMP26:
		return branch, nil
	case elf.R_AARCH64_ADR_PREL_PG_HI21:
		return page, nil
	case elf.R_AARCH64_ADD_ABS_LO12_NC, elf.R_AARCH64_LDST8_ABS_LO12_NC:
		return withinPage(1), nil
	case elf.R_AARCH64_LDST16_ABS_LO12_NC:
		return withinPage(2), nil
	case elf.R_AARCH64_LDST32_ABS_LO12_NC:
		return withinPage(4), nil
	case elf.R_AARCH64_LDST64_ABS_LO12_NC:
		return withinPage(8), nil
	case elf.R_AARCH64_LDST128_ABS_LO12_NC:
		return withinPage(16), nil
	}
	return nil, fmt.Errorf("the relocation %s depends on where the code is loaded", name)
}

func (c *text) word(at int) uint32 { return binary.LittleEndian.Uint32((*c)[at:]) }

func (c *text) setWord(at int, word uint32) { binary.LittleEndian.PutUint32((*c)[at:], word) }

// add appends an arm64 instruction, and returns its offset.
func (c *text) add(instruction uint32) int {
	return c.place(binary.LittleEndian.AppendUint32(nil, instruction), 4)
}

func distance(c *text, at, target int) error {
	c.setWord(at, uint32(target-at))
	return nil
}

// These are arm64's instructions with their operands 0, and how far they reach.
const (
	opB, branchReach = 0x14000000, 1 << 27
	opADR, adrReach  = 0x10000000, 1 << 20
	opADD, opSUB     = 0x91400000, 0xd1400000 // of a 12-bit number of pages
	pageSize         = 1 << 12
)

func branch(c *text, at, target int) error {
	if d := target - at; d < -branchReach || d >= branchReach {
		return errors.New("the code and constants of one export exceed 128 MiB, which is as far as a branch goes on arm64")
	}
	c.setWord(at, c.word(at)&^(1<<26-1)|uint32((target-at)>>2)&(1<<26-1))
	return nil
}

// page replaces an ADRP, which would need the code to start on a page: Go cannot align it
// that far. Pages are counted from the start of the code instead, and their addresses
// found with ADR. One that is out of its reach is worked out in a detour after the code.
func page(c *text, at, target int) error {
	register, start := c.word(at)&31, target&^(pageSize-1)
	adr := func(d int) uint32 { return opADR | uint32(d&3)<<29 | uint32(d>>2)&(1<<19-1)<<5 | register }
	if d := start - at; -adrReach <= d && d < adrReach {
		c.setWord(at, adr(d))
		return nil
	}
	d := start - c.place(nil, 4)
	detour, op, pages := c.add(adr(d%pageSize)), uint32(opADD), d/pageSize
	if pages < 0 {
		op, pages = opSUB, -pages
	}
	for ; pages > 0; pages -= 1<<12 - 1 {
		c.add(op | uint32(min(pages, 1<<12-1))<<10 | register<<5 | register)
	}
	c.setWord(at, opB)
	if err := branch(c, at, detour); err != nil {
		return err
	}
	return branch(c, c.add(opB), at+4)
}

// withinPage patches an offset that counts units of the given size.
func withinPage(unit int) patch {
	return func(c *text, at, target int) error {
		if target%unit != 0 {
			return fmt.Errorf("a constant is not aligned to %d bytes", unit)
		}
		c.setWord(at, c.word(at)|uint32(target&(pageSize-1)/unit)<<10)
		return nil
	}
}
