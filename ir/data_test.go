package ir_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/ir"
)

func vectorOf(t ir.DType, n int) ir.Type { return ir.Type{DType: t, Shape: ir.Shape{ir.Int(n)}} }

func TestSmallDataIsAConst(t *testing.T) {
	unaligned := []byte{9, 0xfe, 0xff, 0xff, 0xff, 1, 2, 0, 0}[1:]
	op := ir.NewBuilder().Data(vectorOf(ir.I32, 2), unaligned).From(ir.Const)
	if want := []ir.Scalar{ir.I32.FromInt(-2), 513}; op == nil || !slices.Equal(op.Data, want) {
		t.Errorf("got %v, want a const of %v", op, want)
	}
}

func TestLargeDataIsKeptWithoutACopy(t *testing.T) {
	b := ir.NewBuilder()
	ones, twos := bytes.Repeat([]byte{1}, 1200), bytes.Repeat([]byte{2}, 1200)
	b.Data(vectorOf(ir.F32, 300), ones)
	b.Data(vectorOf(ir.Bool, 1200), ones)
	b.Data(vectorOf(ir.Bool, 1200), twos)
	blobs := ir.Map(b.Region.Ops, func(op *ir.Op) *ir.Blob { return op.Blob })
	switch {
	case &blobs[0].Bytes[0] != &ones[0]:
		t.Error("the elements were copied")
	case blobs[0].Digest == blobs[1].Digest:
		t.Error("elements of different types have one digest")
	case !bytes.Equal(blobs[2].Bytes, ones) || blobs[2].Digest != blobs[1].Digest || twos[0] != 2:
		t.Error("true was not made 1 in a copy")
	}
}

func TestLargeDataIsReplacedWhenItIsCopiedIntoATrace(t *testing.T) {
	apart := ir.NewBuilder()
	r := apart.Return(apart.Data(vectorOf(ir.Bool, 300), bytes.Repeat([]byte{1}, 300)))
	if err := (&ir.Func{Body: r}).Verify(); err == nil {
		t.Error("a function with a blob in it verifies")
	}
	b := ir.NewBuilder()
	b.Large = func(b *ir.Builder, t ir.Type, _ *ir.Blob) *ir.Value { return b.Params(t)[0] }
	if got, want := b.Return(b.Inline(r)...).String(), "{ %0:bool[300]\n} %0\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDataOfTheWrongLength(t *testing.T) {
	for _, n := range []int{4, 9, 12} {
		err := ir.Guard("test", func() error {
			ir.NewBuilder().Data(vectorOf(ir.F32, 2), make([]byte, n))
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), "bytes are not a f32[2]") {
			t.Errorf("%d bytes give %v", n, err)
		}
	}
}
