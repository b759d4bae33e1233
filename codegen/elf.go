package codegen

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aotc/aotc/codegen/internal/llvmir"
)

// This file cuts what one run of LLVM has made into an Object for each of its parts.

// An elfFile is what LLVM made of some joined units.
type elfFile struct {
	arch     string
	sections []section
	symbols  []elf.Symbol
	named    map[string]elf.Symbol
	lines    map[int][]Line // of each part
}

type section struct {
	elf.SectionHeader
	index       elf.SectionIndex
	data        []byte
	relocations []elf.Rela64 // the places in data that refer to symbols
}

func readELF(data []byte) (*elfFile, error) {
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	o := &elfFile{arch: AMD64, named: map[string]elf.Symbol{}}
	if file.Machine == elf.EM_AARCH64 {
		o.arch = ARM64
	}
	if o.symbols, err = file.Symbols(); err != nil {
		return nil, err
	}
	if o.lines, err = readLines(file); err != nil {
		return nil, err
	}
	for _, symbol := range o.symbols {
		o.named[symbol.Name] = symbol
	}
	for i, s := range file.Sections {
		if s.Flags&elf.SHF_WRITE != 0 && s.Size > 0 {
			return nil, fmt.Errorf("it has the writable section %s", s.Name)
		}
		var data []byte
		if s.Type != elf.SHT_NOBITS {
			if data, err = s.Data(); err != nil {
				return nil, err
			}
		}
		o.sections = append(o.sections, section{SectionHeader: s.SectionHeader, index: elf.SectionIndex(i), data: data})
	}
	for _, s := range o.sections {
		if s.Type == elf.SHT_RELA {
			relocations := make([]elf.Rela64, len(s.data)/binary.Size(elf.Rela64{}))
			if _, err := binary.Decode(s.data, binary.LittleEndian, relocations); err != nil {
				return nil, err
			}
			o.sections[s.Info].relocations = relocations
		}
	}
	// Code comes first. The file's order depends on all its parts, and an object must not.
	slices.SortStableFunc(o.sections, func(a, b section) int {
		return cmp.Or(cmp.Compare(b.Flags&elf.SHF_EXECINSTR, a.Flags&elf.SHF_EXECINSTR), strings.Compare(a.Name, b.Name))
	})
	return o, nil
}

// target returns the symbol that r refers to. The list leaves out the null symbol, which is number 0.
func (o *elfFile) target(r elf.Rela64) elf.Symbol { return o.symbols[elf.R_SYM64(r.Info)-1] }

// cut returns one part of the file.
func (o *elfFile) cut(part int) (*Object, error) {
	c := cutter{elfFile: o, part: part, placed: map[elf.SectionIndex]placement{}}
	for _, pass := range []func(section) error{c.place, c.relocate, c.findFrame} {
		for _, s := range o.sections {
			if err := pass(s); err != nil {
				return nil, fmt.Errorf("in %s of LLVM's object: %w", s.Name, err)
			}
		}
	}
	if c.object.Frame == 0 {
		return nil, errors.New("LLVM's object does not give its stack sizes")
	}
	c.object.Bytes, c.object.Lines = c.code, o.lines[part]
	return &c.object, nil
}

// A cutter makes the object of one part.
type cutter struct {
	*elfFile
	part   int
	placed map[elf.SectionIndex]placement
	code   text
	object Object
}

// A placement says that a section's bytes from one offset up to another are in the code, starting at a third.
type placement struct{ from, to, at int }

// share returns the offsets between which the part's bytes lie in a section.
func (c *cutter) share(s section) (from, to int) {
	if owner, owned := llvmir.PartOf(s.Name); owned && owner != c.part {
		return 0, 0
	} else if start, pooled := c.named[llvmir.StartOf(s.Name, c.part)]; pooled {
		return int(start.Value), int(c.named[llvmir.EndOf(s.Name, c.part)].Value)
	}
	return 0, len(s.data)
}

func (c *cutter) place(s section) error {
	switch from, to := c.share(s); {
	case s.Flags&elf.SHF_ALLOC == 0, s.Name == ".eh_frame", from == to:
	case s.Addralign > CodeAlignment:
		return fmt.Errorf("it needs an alignment of %d", s.Addralign)
	default:
		// A pool of constants of one size needs only that alignment, whatever its labels have asked for.
		c.placed[s.index] = placement{from, to, c.code.place(s.data[from:to], int(cmp.Or(s.Entsize, s.Addralign, 1)))}
	}
	return nil
}

// findFrame reads the size of the function's frame. A call also has a return address, and may realign the stack.
func (c *cutter) findFrame(s section) error {
	if s.Name != ".stack_sizes" {
		return nil
	}
	// An entry is a function's address, in 8 bytes, and then the size of its frame.
	for _, function := range s.relocations {
		if _, ours := c.placed[c.target(function).Section]; ours {
			size, n := binary.Uvarint(s.data[function.Off+8:])
			if n <= 0 {
				return errors.New("a size is cut short")
			}
			c.object.Frame += int(size) + 2*CodeAlignment
		}
	}
	return nil
}

// relocate fills in the addresses within the part, and notes those of its imports.
func (c *cutter) relocate(s section) error {
	p := c.placed[s.index]
	for _, r := range s.relocations {
		if int(r.Off) < p.from || int(r.Off) >= p.to {
			continue // it is not in this part's share
		}
		kind, at, symbol := elf.R_TYPE64(r.Info), p.at+int(r.Off)-p.from, c.target(r)
		if _, err := patcher(c.arch, kind); err != nil {
			return err
		}
		if place, imported := llvmir.ImportOf(symbol.Name); imported {
			c.object.References = append(c.object.References, Reference{At: at, Import: place, Addend: int(r.Addend), Type: kind})
			continue
		}
		home, defined := c.placed[symbol.Section]
		if !defined {
			return fmt.Errorf("the symbol %q is not defined", symbol.Name)
		}
		if err := c.code.relocate(c.arch, kind, at, home.at+int(symbol.Value)-home.from+int(r.Addend)); err != nil {
			return err
		}
	}
	return nil
}
