package fuse_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/passes/internal/fuse"
)

func fused(t *testing.T, text string) *kernel.Func {
	t.Helper()
	f, err := ir.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	k := fuse.Funcs([]*ir.Func{f})[0]
	if err := k.Verify(); err != nil {
		t.Fatal(err)
	}
	return k
}

const (
	softmax = `func n
{ %0:f64[n]
	%1 = elementwise fn=neg %0 : f64[n]
	%2 = elementwise fn=exp %1 : f64[n]
	%3 = reduce fn=add axes=[0] %2 : f64
	%4 = broadcast %3 : f64[n]
	%5 = elementwise fn=div %2 %4 : f64[n]
} %5`

	// The first update must copy the argument, and the second can go on in that copy.
	updates = `func n
{ %0:f64[n] %1:f64 %2:i64
	%3 = scatter %0 %1 %2 : f64[n]
	%4 = scatter fn=add %3 %1 %2 : f64[n]
} %4`

	// The old version is read after the second update.
	readLate = `func n
{ %0:f64[n] %1:f64 %2:i64
	%3 = scatter %0 %1 %2 : f64[n]
	%4 = scatter fn=add %3 %1 %2 : f64[n]
	%5 = elementwise fn=add %3 %4 : f64[n]
} %5`

	joined = `func n
{ %0:f64[n,n]
	%1 = dot %0 %0 : f64[n,n]
	%2 = concat axes=[0] %0 %1 : f64[2*n,n]
} %2`

	called = `callee 0 p0
{ %0:f64[p0] %1:f64 %2:i64
	%3 = scatter %0 %1 %2 : f64[p0]
} %3
func n
{ %4:f64[n] %5:f64 %6:i64
	%7 = elementwise fn=neg %4 : f64[n]
	%8 = call sizes=[n] callee=0 %7 %5 %6 : f64[n]
	%9 = call sizes=[n] callee=0 %8 %5 %6 : f64[n]
} %9`
)

func TestTheKernelIR(t *testing.T) {
	for text, want := range map[string]string{
		softmax: `func n
{ %0:f64[n]
	nest [n] reads %0
		fused %1 = elementwise fn=neg %0 : f64[n]
		%2 = elementwise fn=exp %1 : f64[n]
		%3 = reduce fn=add axes=[0] %2 : f64
	nest [n] reads %2 %3
		fused %4 = broadcast %3 : f64[n]
		%5 = elementwise fn=div %2 %4 : f64[n]
} %5
`,
		updates: `func n
{ %0:f64[n] %1:f64 %2:i64
	scatter reads %0 %1 %2
		%3 = scatter %0 %1 %2 : f64[n]
	scatter reads %3 %1 %2 overwrites %3
		%4 = scatter fn=add %3 %1 %2 : f64[n]
} %4
`,
		joined: `func n
{ %0:f64[n,n]
	library reads %0
		%1 = dot %0 %0 : f64[n,n] (%1 goes into %2 at n)
	nest [n,n] reads %0
		%3 = reshape %0 : f64[n,n] (%3 goes into %2 at 0)
	concat reads %3 %1
		%2 = concat axes=[0] %3 %1 : f64[2*n,n]
} %2
`,
		called: `func n
{ %0:f64[n] %1:f64 %2:i64
	nest [n] reads %0
		%3 = elementwise fn=neg %0 : f64[n]
	call 0 reads %3 %1 %2 overwrites %3
		%4 = call sizes=[n] %3 %1 %2 : f64[n]
	call 0 reads %4 %1 %2 overwrites %4
		%5 = call sizes=[n] %4 %1 %2 : f64[n]
} %5
callee 0 p0
{ %6:f64[p0](in result 0) %7:f64 %8:i64
	scatter reads %6 %7 %8 overwrites %6
		%9 = scatter %6 %7 %8 : f64[p0]
} %9
`,
	} {
		if got := fused(t, text).String(); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
}

func TestAClampOfStoredIndicesIsNotStoredToo(t *testing.T) {
	plan := fused(t, `func n m
{ %0:f64[m] %1:f64[m] %2:i32[n] %3:i64
	%4 = elementwise fn=convert %2 : i64[n]
	%5 = elementwise fn=mul %4 %4 : i64[n]
	%6 = elementwise fn=add %5 %4 : i64[n]
	%7 = elementwise fn=div %6 %4 : i64[n]
	%8 = broadcast %3 : i64[n]
	%9 = elementwise fn=min %7 %8 : i64[n]
	%10 = gather %0 %9 : f64[n]
	%11 = gather %1 %9 : f64[n]
	%12 = scatter fn=add %0 %11 %7 : f64[m]
	%13 = scatter fn=add %1 %10 %7 : f64[m]
} %12 %13`).String()
	if !strings.Contains(plan, "fused %9") || strings.Contains(plan, "fused %7") {
		t.Errorf("want %%7 stored and %%9 fused, but got\n%s", plan)
	}
}

func TestTheVerifierRefusesAPlanThatWouldReadWhatIsNotThere(t *testing.T) {
	for _, c := range []struct {
		text, want string
		spoil      func(b *kernel.Block)
	}{
		{softmax, "no earlier step defines", func(b *kernel.Block) { slices.Reverse(b.Steps) }},
		{softmax, "its own nest has yet to compute", func(b *kernel.Block) {
			b.Steps[0].Ops, b.Steps[0].Reads = append(b.Steps[0].Ops, b.Steps[1].Op()), append(b.Steps[0].Reads, b.Steps[1].Reads...)
		}},
		{softmax, "after its last use", func(b *kernel.Block) { b.LastUse[b.Steps[0].Op().Results[0]] = 0 }},
		{softmax, "does not list all that it reads", func(b *kernel.Block) { b.Steps[1].Reads = nil }},
		{softmax, "cannot be in a library", func(b *kernel.Block) { b.Steps[1].Kind = kernel.Library }},
		{softmax, "result 0 is not kept", func(b *kernel.Block) { b.Steps = b.Steps[:1] }},
		{joined, "cannot be computed an element at a time", func(b *kernel.Block) { b.Fused[b.Steps[0].Op().Results[0]] = true }},
		{updates, "overwrites its argument 0", func(b *kernel.Block) { b.Steps[0].InPlace = map[int]int{0: 0} }},
		{readLate, "overwrites its argument 0", func(b *kernel.Block) { b.Steps[1].InPlace = map[int]int{0: 0} }},
		{called, "not in the memory that its block takes it to be in", func(b *kernel.Block) { b.Steps[1].InPlace = nil }},
	} {
		f := fused(t, c.text)
		c.spoil(f.Body)
		if err := f.Verify(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestABranchLeavesACarryWhereItIs(t *testing.T) {
	// The carry %4 is replaced by %6 or kept, as a best-so-far is. %6 is the first branch's, and is dead afterwards or not.
	for _, stacked := range []string{"%5", "%6"} {
		loop := fused(t, `func n m
{ %0:f64[n] %1:i64[m]
	%2, %20 = scan sizes=[m] carries=1 %0 %1 : f64[n] `+map[string]string{"%5": "i64[m]", "%6": "f64[m,n]"}[stacked]+`
	{ %3:i64 %4:f64[n] %5:i64
		%6 = elementwise fn=exp %4 : f64[n]
		%7 = switch %5 | %6 %4 : f64[n]
		{ %8:f64[n] %9:f64[n]
		} %8
		{ %10:f64[n] %11:f64[n]
		} %11
	} %7 `+stacked+`
} %2 %20`).Body.Steps[0].Blocks[0]
		branch := loop.Steps[len(loop.Steps)-1]
		if copies := len(branch.Blocks[1].Steps); copies > 0 {
			t.Errorf("stacking %s, the branch that keeps the carry copies it", stacked)
		}
	}
}
