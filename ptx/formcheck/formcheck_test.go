package formcheck_test

import (
	"errors"
	"math"
	"strings"
	"testing"
	"unsafe"

	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ptx/form"
	"github.com/aotc/aotc/ptx/formcheck"
	"github.com/aotc/aotc/ptx/ptxas"
	"github.com/aotc/aotc/ptx/sim"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

func TestEveryFormHasAKernelThatUsesIt(t *testing.T) {
	cases := formcheck.Cases()
	for i, name := range form.All() {
		text := strings.ReplaceAll(formcheck.Module(cases[i:i+1]), ";", " ;")
		if cases[i].Form != name || len(cases[i].Rows) == 0 || !strings.Contains(strings.ReplaceAll(text, "\t", " "), " "+name+" ") {
			t.Errorf("%s is not checked by:\n%s", name, text)
		}
	}
}

func TestPtxasAcceptsEveryForm(t *testing.T) {
	tool, cases := testkit.PTXAS(t), formcheck.Cases()
	for _, arch := range ptxas.Archs() {
		assembly, err := tool.Assemble(t.Context(), formcheck.Module(cases), arch)
		if err != nil {
			t.Fatal(err)
		}
		if len(assembly.Kernels) != len(cases) {
			t.Errorf("%s: got %d kernels, want %d", arch, len(assembly.Kernels), len(cases))
		}
	}
}

func TestTheExecutorIsExact(t *testing.T) {
	cases := formcheck.Cases()
	module, err := sim.Parse(formcheck.Module(cases))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		d, memory := sim.NewDevice(), c.Memory()
		bytes := unsafe.Slice((*byte)(unsafe.Pointer(&memory[0])), 8*len(memory))
		address := d.Alloc(len(bytes))
		params := append(make([]uint64, plan.FixedParams), address, formcheck.Blank)
		if err := errors.Join(d.Write(address, bytes), d.Launch(module, c.Kernel(), c.Blocks(), formcheck.Threads, params), d.Read(address, bytes)); err != nil {
			t.Fatal(err)
		}
		want := make([]formcheck.Result, len(c.Rows))
		for row := range want {
			want[row] = expected(c, row)
		}
		if err := c.Compare(c.Results(memory), want); err != nil {
			t.Error(err)
		}
	}
}

func TestOnlyNaNsMayDiffer(t *testing.T) {
	const quiet, other, beside = 0x7fc00000, 0xffffffff, 1 << 32
	for _, c := range []struct {
		t    formcheck.Type
		a, b uint64
		same bool
	}{
		{"f32", quiet, other, true},
		{"b32", quiet, other, false},
		{"f32", quiet, other + beside, false},
		{"f32", quiet, 0x7f800000, false},
		{"f64", math.Float64bits(math.NaN()), math.MaxUint64, true},
		{"f64", 0, 1 << 63, false},
	} {
		one := formcheck.Case{Type: c.t, Rows: make([]formcheck.Row, 1)}
		if err := one.Compare([]formcheck.Result{{c.a}}, []formcheck.Result{{c.b}}); (err == nil) != c.same {
			t.Errorf("%s %#x and %#x: got %v", c.t, c.a, c.b, err)
		}
	}
}
