package mlir_test

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/test/fuzzkit"
	"github.com/aotc/aotc/jaxfile/mlir"
)

// numbers encodes each in its longest form.
func numbers(values ...int) (encoded []byte) {
	for _, n := range values {
		encoded = binary.LittleEndian.AppendUint64(append(encoded, 0), uint64(n))
	}
	return encoded
}

func section(id byte, parts ...[]byte) []byte {
	content := slices.Concat(parts...)
	return slices.Concat([]byte{id}, numbers(len(content)), content)
}

// bytecode has one kind of op, builtin.module, and one attribute, which is the location of each.
func bytecode(location, ops []byte) []byte {
	return slices.Concat([]byte(mlir.Magic), numbers(6), []byte("StableHLO_v1.15.0\x00"),
		section(0, numbers(2, 7, 8), []byte("builtin\x00module\x00")),
		section(1, numbers(1, 0, 1, 0, 1, 1<<1)),
		section(3, numbers(1, 0, 0, 1, len(location)<<1|1)), section(2, location),
		section(8, numbers(0)), section(4, ops))
}

func TestWhatAnyBytesCanCostIsBounded(t *testing.T) {
	const unknownLocation, callSite, hasRegions = 15, 10, 16
	block, nowhere := func(ops int) []byte { return numbers(ops << 1) }, numbers(unknownLocation)
	leaf := []byte{1, 0, 1}
	nest := func(values int) []byte {
		return slices.Concat(block(1), numbers(0), []byte{hasRegions}, numbers(0, 1<<1, 1, values))
	}
	for _, c := range []struct {
		bytes []byte
		kind  error
		want  string
	}{
		{bytecode(nowhere, slices.Repeat(nest(0), 100)), mlir.ErrTooLarge, "more than 64 levels"},
		{bytecode(numbers(callSite, 0, 0), slices.Concat(block(1), leaf)), mlir.ErrTooLarge, "nested attributes"},
		{bytecode(nowhere, slices.Concat(block(1_000_001), slices.Repeat(leaf, 1_000_001))), mlir.ErrTooLarge, "more than 1000000 ops"},
		{bytecode(nowhere, slices.Concat(slices.Repeat(nest(1<<20), 10), make([]byte, 1<<20))), mlir.ErrTooLarge, "values and attributes"},
		{bytecode(nowhere, block(1<<28)), mlir.ErrDamaged, "has only 0 bytes"},
		{bytecode(nowhere, slices.Concat(nest(0), block(0))), mlir.ErrDamaged, "no function main"},
	} {
		done := fuzzkit.Bound(t, 300<<20)
		if _, err := mlir.Read(c.bytes); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
		done()
	}
}
