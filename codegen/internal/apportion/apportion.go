// Package apportion says how a profile's samples are divided among the lines that share the body of a loop.
//
// A sample shows which instruction the processor had finished last. That tells which block it was in, but says little of
// the lines within one: a processor runs hundreds of instructions at once, and those that come first in a step are done
// while it still waits for the end of the step before. Of four equal exponentials in a row, the first gets a fortieth of the samples.
//
// So a block's samples are divided by an estimate of what each of its instructions costs. But nothing
// can estimate a cache miss, so a sample that follows an access to memory stays with that access.
package apportion

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// A Share is a part of some time. Its position is empty for work that no line asked for, such as checking a call's sizes.
type Share struct {
	Pos      ir.Pos
	Fraction float64
}

// A Block holds the shares of one block's own instructions, which add up to 1.
type Block struct{ Shares []Share }

// A Source is what an instruction is part of.
type Source struct {
	Block  *Block
	Access *ir.Pos // if it reads or writes memory
}

// Between returns the shares of a sample that was taken after one instruction, and before the next in the code.
func Between(done, next Source) []Share {
	if done.Access != nil && done.Block == next.Block { // otherwise a jump has led here
		return []Share{{*done.Access, 1}}
	}
	return next.Block.Shares
}

// Sources holds that of each instruction of a program, and of each block.
type Sources struct {
	Instrs map[*loop.Instr]Source
	Blocks map[*loop.Block]Source
}

// Program returns the sources in p.
func Program(p *loop.Program) *Sources {
	s := &Sources{map[*loop.Instr]Source{}, map[*loop.Block]Source{}}
	s.block(p.Body, ir.Pos{}, nil)
	for _, f := range p.Funcs {
		var pos ir.Pos
		if i := slices.IndexFunc(f.Body.Instrs, func(in *loop.Instr) bool { return in.Pos != nil }); i >= 0 {
			pos = *f.Body.Instrs[i].Pos
		}
		s.block(f.Body, pos, nil)
	}
	return s
}

// block adds b, which is for what is at around. Critical holds the instructions that the nearest loop waits for.
func (s *Sources) block(b *loop.Block, around ir.Pos, critical map[*loop.Instr]bool) {
	own := &Block{Shares: []Share{{around, jumpCycles}}}
	places, total := map[ir.Pos]int{around: 0}, jumpCycles
	s.Blocks[b] = Source{Block: own}
	for _, in := range b.Instrs {
		pos, source, cycles := around, Source{Block: own}, issueCycles(in)
		if in.Pos != nil {
			pos = *in.Pos
		}
		if critical[in] {
			cycles = latency(in)
		}
		if accesses(in) {
			source.Access = &pos
		} else if i := slices.IndexFunc(in.Args, isLookUp); i >= 0 && in.Kind == loop.Apply && !critical[in] {
			source.Access = s.Instrs[in.Args[i]].Access // amd64 makes one instruction of the two
		}
		for _, inner := range in.Blocks {
			if in.Kind == loop.For || in.Kind == loop.Repeat {
				s.block(inner, pos, criticalPath(inner))
				source = s.Blocks[inner] // its counting is part of each step
			} else {
				s.block(inner, pos, critical)
			}
		}
		s.Instrs[in] = source
		if _, known := places[pos]; !known && cycles > 0 {
			places[pos], own.Shares = len(own.Shares), append(own.Shares, Share{Pos: pos})
		}
		own.Shares[places[pos]].Fraction += cycles
		total += cycles
	}
	for i := range own.Shares {
		own.Shares[i].Fraction /= total
	}
}

// isLookUp reports whether in loads one element at an index that is data, and so may be anywhere.
func isLookUp(in *loop.Instr) bool {
	return in.Kind == loop.Load && in.Type.Lanes == 1 && in.Mask() != nil
}

func accesses(in *loop.Instr) bool {
	return in.Kind == loop.Load || in.Kind == loop.Store || in.Kind == loop.Gather || in.Kind == loop.Scatter
}
