package loop

import (
	"crypto/sha256"
	"encoding/binary"
	"strconv"
)

// A Digest is equal for functions that have the same code, callees included.
type Digest [sha256.Size]byte

// Digests returns that of each of p's Funcs.
func (p *Program) Digests() map[*Func]Digest {
	digests := map[*Func]Digest{}
	for _, f := range p.Funcs {
		e := encoder{numbers: map[*Instr]int{}, digests: digests}
		e.write(len(f.Params))
		for _, param := range f.Params {
			e.instr(param)
		}
		e.block(f.Body)
		digests[f] = sha256.Sum256(e.bytes)
	}
	return digests
}

// An encoder writes every field of every instruction but its position, in a form that could be read back.
type encoder struct {
	bytes   []byte
	numbers map[*Instr]int
	digests map[*Func]Digest
}

func (e *encoder) write(numbers ...int) {
	for _, n := range numbers {
		e.bytes = binary.AppendVarint(e.bytes, int64(n))
	}
}

func (e *encoder) block(b *Block) {
	e.write(len(b.Instrs))
	for _, in := range b.Instrs {
		e.instr(in)
	}
}

// instr writes in whole the first time, and then only its number.
func (e *encoder) instr(in *Instr) {
	if number, known := e.numbers[in]; known {
		e.write(number)
		return
	}
	e.numbers[in] = len(e.numbers)
	e.write(e.numbers[in], int(in.Kind), int(in.Type.DType), in.Type.Lanes, int(in.Fn), len(in.Args), len(in.Data), len(in.Blocks))
	e.bytes = binary.AppendVarint(e.bytes, in.N)
	for _, flag := range []bool{in.Type.Pointer, in.Short, in.Interleaved, in.Apart, in.Rare, in.Literal} {
		e.bytes = strconv.AppendBool(e.bytes, flag)
	}
	for _, x := range in.Data {
		e.bytes = binary.AppendUvarint(e.bytes, uint64(x))
	}
	if in.Kind == Call {
		callee := e.digests[in.Callee]
		e.bytes = append(e.bytes, callee[:]...)
	}
	for _, arg := range in.Args {
		e.instr(arg)
	}
	for _, b := range in.Blocks {
		e.block(b)
	}
}
