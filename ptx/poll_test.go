package ptx_test

import (
	"testing"

	"github.com/aotc/aotc/internal/run/cudasim"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/ptx"
	"github.com/aotc/aotc/runtime/cuda"
	"github.com/aotc/aotc/runtime/native"
)

// A look at the status is a barrier. So if one of a block's warps ran out of fuel before another, they would hang.
func TestWarpsThatShareATaskLookTogether(t *testing.T) {
	const long, cost = 20, 1000
	type body = func(*loop.Builder)
	counted := func(b *loop.Builder, n *loop.Instr, work body) {
		b.For(b.Int(0), n, 1, func(b *loop.Builder, _ *loop.Instr) { work(b) })
	}
	for name, repeat := range map[string]func(b *loop.Builder, warp *loop.Instr, work body){
		"a loop's bound": func(b *loop.Builder, warp *loop.Instr, work body) {
			counted(b, b.Apply(ir.Mul, warp, b.Int(long)), work)
		},
		"a branch": func(b *loop.Builder, warp *loop.Instr, work body) {
			b.If(b.Apply(ir.Eq, warp, b.Int(1)), func(b *loop.Builder) { counted(b, b.Int(long), work) })
		},
		"an exit on a variable": func(b *loop.Builder, warp *loop.Instr, work body) {
			left := b.Var(b.Int(1))
			b.If(b.Apply(ir.Eq, warp, b.Int(1)), func(b *loop.Builder) { b.Set(left, b.Int(long)) })
			b.Repeat(func(b *loop.Builder) {
				work(b)
				b.Set(left, b.Apply(ir.Sub, b.Get(left), b.Int(1)))
				b.Do(loop.Exit, 0, b.Apply(ir.Eq, b.Get(left), b.Int(0)))
			})
		},
	} {
		b := loop.NewBuilder()
		b.Parallel(b.Int(1), nil, func(b *loop.Builder, _ *loop.Instr) {
			warp := b.Add(&loop.Instr{Kind: loop.Warp, Type: loop.Scalar(ir.I64)})
			own := b.Offset(b.Add(&loop.Instr{Kind: loop.Shared, Type: loop.Pointer(ir.I64), N: 2}), warp)
			repeat(b, warp, func(b *loop.Builder) {
				b.Store(own, warp, nil)
				b.Do(loop.Poll, 0, b.Int(cost))
			})
			b.Do(loop.Barrier, 0)
		}).N = 2
		code, err := ptx.Compile(&loop.Program{Body: b.Block})
		if err != nil {
			t.Fatal(err)
		}
		device, _ := cudasim.Open()
		p := &cuda.Program{Interface: &native.Program{Name: "F"}, Plan: code.Plan, PTX: code.Text}
		module, err := cuda.Load(device, p)
		if err != nil {
			t.Fatal(err)
		}
		var c cuda.Call
		if err := c.Run(t.Context(), module, c.Begin(p), nil); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
