package loop_test

import (
	"strings"
	"testing"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// program builds one that has a size n and an array x of f64.
func program(build func(b *loop.Builder, n, x *loop.Instr), funcs ...*loop.Func) *loop.Program {
	b := loop.NewBuilder()
	build(b, b.Add(&loop.Instr{Kind: loop.Param, Type: loop.Scalar(ir.I64)}), b.Add(&loop.Instr{Kind: loop.Param, Type: loop.Pointer(ir.F64), N: 1}))
	return &loop.Program{Body: b.Block, Funcs: funcs}
}

// filler stores a constant.
func filler(x float64) *loop.Func {
	b, to := loop.NewBuilder(), &loop.Instr{Kind: loop.Arg, Type: loop.Pointer(ir.F64)}
	b.Store(to, b.Float(ir.F64, x), nil)
	return &loop.Func{Params: []*loop.Instr{to}, Body: b.Block}
}

func alloc(b *loop.Builder, bytes *loop.Instr) *loop.Instr {
	return b.Add(&loop.Instr{Kind: loop.Alloc, Type: loop.Pointer(ir.Bool), Args: []*loop.Instr{bytes}})
}

func TestVerify(t *testing.T) {
	fill := filler(1)
	call := func(b *loop.Builder, f *loop.Func, args ...*loop.Instr) {
		b.Add(&loop.Instr{Kind: loop.Call, Callee: f, Args: args})
	}
	for want, build := range map[string]func(b *loop.Builder, n, x *loop.Instr){
		"": func(b *loop.Builder, n, x *loop.Instr) {
			b.Parallel(n, nil, func(b *loop.Builder, i *loop.Instr) { call(b, fill, b.Offset(x, i)) })
		},
		"offset: its operand 1 has no value there": func(b *loop.Builder, n, x *loop.Instr) {
			b.Offset(x, b.For(b.Int(0), n, 1, func(*loop.Builder, *loop.Instr) {}))
		},
		"store: its operand 1 has no value there": func(b *loop.Builder, n, x *loop.Instr) {
			var loaded *loop.Instr
			b.If(b.Apply(ir.Lt, b.Int(0), n), func(b *loop.Builder) { loaded = b.Load(x, 1, nil) })
			b.Store(x, loaded, nil)
		},
		"cannot take [*f64 i64]": func(b *loop.Builder, n, x *loop.Instr) { b.Store(x, n, nil) },
		"cannot take [f64 i64]":  func(b *loop.Builder, n, x *loop.Instr) { b.Apply(ir.Add, b.Load(x, 1, nil), n) },
		"cannot take [*f64 boolx4]": func(b *loop.Builder, _, x *loop.Instr) {
			b.Add(&loop.Instr{Kind: loop.Load, Type: loop.Type{DType: ir.F64, Lanes: 8}, Args: []*loop.Instr{x, b.Const(loop.Type{DType: ir.Bool, Lanes: 4}, 0)}})
		},
		"a var from outside its task": func(b *loop.Builder, n, _ *loop.Instr) {
			v := b.Var(n)
			b.Parallel(n, nil, func(b *loop.Builder, i *loop.Instr) { b.Set(v, i) })
		},
		"other than by get and set": func(b *loop.Builder, n, x *loop.Instr) { b.Offset(x, b.Var(n)) },
		"not directly in a repeat":  func(b *loop.Builder, n, _ *loop.Instr) { b.Do(loop.Exit, 0, b.Apply(ir.Eq, n, n)) },
		"never released":            func(b *loop.Builder, n, _ *loop.Instr) { alloc(b, n) },
		"not of the last alloc": func(b *loop.Builder, n, _ *loop.Instr) {
			first, second := alloc(b, n), alloc(b, n)
			b.Do(loop.Release, 0, first)
			b.Do(loop.Release, 0, second)
		},
		"it has 0 operands, and needs 1":  func(b *loop.Builder, _, _ *loop.Instr) { b.Do(loop.Poll, 0) },
		"cannot take [i64]":               func(b *loop.Builder, n, _ *loop.Instr) { call(b, fill, n) },
		"not among the earlier functions": func(b *loop.Builder, _, x *loop.Instr) { call(b, filler(1), x) },
	} {
		if err := program(build, fill).Verify(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDigestsTellFunctionsApartByTheirCallees(t *testing.T) {
	caller := func(f *loop.Func) *loop.Func {
		return &loop.Func{Params: f.Params, Body: &loop.Block{Instrs: []*loop.Instr{{Kind: loop.Call, Callee: f, Args: f.Params}}}}
	}
	a, b, other := filler(1), filler(1), filler(2)
	p := loop.Program{Funcs: []*loop.Func{a, b, other, caller(a), caller(b), caller(other)}}
	digests := ir.Map(p.Funcs, func(f *loop.Func) loop.Digest { return p.Digests()[f] })
	if digests[0] != digests[1] || digests[1] == digests[2] || digests[3] != digests[4] || digests[4] == digests[5] {
		t.Errorf("got %x", digests)
	}
}
