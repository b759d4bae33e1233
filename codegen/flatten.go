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

// Code is position-independent machine code with its constants, in one read-only block.
type Code struct {
	Bytes []byte
	Entry int // the offset of the entry point
	Stack int // the most stack that it uses, in bytes
}

// CodeAlignment is the alignment that Code.Bytes needs.
const CodeAlignment = llvmir.PoolAlignment

func (c *Code) pad() { c.Bytes = append(c.Bytes, make([]byte, -len(c.Bytes)&(CodeAlignment-1))...) }

// An object is what LLVM made of some joined modules.
type object struct {
	machine  elf.Machine
	sections []section
	symbols  []elf.Symbol
	named    map[string]elf.Symbol
}

type section struct {
	elf.SectionHeader
	index       elf.SectionIndex
	data        []byte
	relocations []elf.Rela64 // the places in data that refer to symbols
}

func readObject(data []byte) (*object, error) {
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	o := &object{machine: file.Machine, named: map[string]elf.Symbol{}}
	if o.symbols, err = file.Symbols(); err != nil {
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
	return o, nil
}

// target returns the symbol that r refers to. The list leaves out the null symbol, which is number 0.
func (o *object) target(r elf.Rela64) elf.Symbol { return o.symbols[elf.R_SYM64(r.Info)-1] }

// flatten links one part of the object by itself. Go's linker cannot be given the object: in
// a static binary it leaves the relocations unapplied, and says nothing.
func (o *object) flatten(part int) (*Code, error) {
	l := linker{object: o, part: part, placed: map[elf.SectionIndex]placement{}}
	// The object's order depends on the other parts, and the code must not.
	sections := slices.SortedStableFunc(slices.Values(o.sections), func(a, b section) int {
		return cmp.Or(cmp.Compare(b.Flags&elf.SHF_EXECINSTR, a.Flags&elf.SHF_EXECINSTR), strings.Compare(a.Name, b.Name))
	})
	for _, pass := range []func(section) error{l.place, l.relocate, l.addFrames} {
		for _, s := range sections {
			if err := pass(s); err != nil {
				return nil, fmt.Errorf("in %s of LLVM's object: %w", s.Name, err)
			}
		}
	}
	if l.code.Stack == 0 {
		return nil, errors.New("LLVM's object does not give its stack sizes")
	}
	entry, ok := o.named[llvmir.EntryOf(part)]
	if !ok {
		return nil, fmt.Errorf("LLVM's object lacks %s", llvmir.EntryOf(part))
	}
	l.code.pad()
	var err error
	l.code.Entry, err = l.address(entry)
	return &l.code, err
}

// A linker makes the code of one part.
type linker struct {
	*object
	part   int
	placed map[elf.SectionIndex]placement
	code   Code
}

// A placement says that a section's bytes from one offset up to another are in the code, starting at a third.
type placement struct{ from, to, at int }

// share returns the offsets between which the part's bytes lie in a section.
func (l *linker) share(s section) (from, to int) {
	if owner, owned := llvmir.PartOf(s.Name); owned && owner != l.part {
		return 0, 0
	}
	to = len(s.data)
	if start, ok := l.named[llvmir.StartOf(s.Name, l.part)]; ok {
		from = int(start.Value)
	}
	if next, ok := l.named[llvmir.StartOf(s.Name, l.part+1)]; ok {
		to = int(next.Value)
	}
	return from, to
}

func (l *linker) place(s section) error {
	switch from, to := l.share(s); {
	case s.Flags&elf.SHF_ALLOC == 0, s.Name == ".eh_frame", from == to:
	case s.Addralign > CodeAlignment:
		return fmt.Errorf("it needs an alignment of %d", s.Addralign)
	default:
		l.placed[s.index] = placement{from, to, len(l.code.Bytes)}
		l.code.Bytes = append(l.code.Bytes, s.data[from:to]...)
		l.code.pad()
	}
	return nil
}

// addFrames counts the stack of the part's functions. Nothing is recursive, so the sum of their
// frames is enough. Each call also has a return address, and may realign the stack.
func (l *linker) addFrames(s section) error {
	if s.Name != ".stack_sizes" {
		return nil
	}
	// An entry is a function's address, in 8 bytes, and then the size of its frame.
	for _, function := range s.relocations {
		if _, ours := l.placed[l.target(function).Section]; ours {
			size, n := binary.Uvarint(s.data[function.Off+8:])
			if n <= 0 {
				return errors.New("a size is cut short")
			}
			l.code.Stack += int(size) + 2*CodeAlignment
		}
	}
	return nil
}

func (l *linker) address(symbol elf.Symbol) (int, error) {
	p, ok := l.placed[symbol.Section]
	if !ok {
		return 0, fmt.Errorf("the symbol %q is not defined", symbol.Name)
	}
	return p.at + int(symbol.Value) - p.from, nil
}

func (l *linker) relocate(s section) error {
	p := l.placed[s.index]
	for _, r := range s.relocations {
		if int(r.Off) < p.from || int(r.Off) >= p.to {
			continue // it is not in this part's share
		}
		patch, err := patcher(l.machine, elf.R_TYPE64(r.Info))
		if err != nil {
			return err
		}
		target, err := l.address(l.target(r))
		if err != nil {
			return err
		}
		if err := patch(&l.code, p.at+int(r.Off)-p.from, target+int(r.Addend)); err != nil {
			return err
		}
	}
	return nil
}
