package ptx_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// A productForm says which of a batch of products' matrices lie by columns.
type productForm struct {
	dtype     ir.DType
	x, y, out bool
}

// productSizes are the items, rows, terms and columns.
type productSizes struct{ b, m, k, n int }

func turnedIf(turned bool, x aot.Array) aot.Array {
	if turned {
		return x.Transpose(0, 2, 1)
	}
	return x
}

func laidOut[T int | string](turned bool, items, rows, columns T) []T {
	if turned {
		return []T{items, columns, rows}
	}
	return []T{items, rows, columns}
}

func (f productForm) program(t *testing.T) *testkit.Program {
	t.Helper()
	x, y := strings.Join(laidOut(f.x, "b", "m", "k"), ","), strings.Join(laidOut(f.y, "b", "k", "n"), ",")
	return testkit.Trace(t, fmt.Sprintf("x:%s[%s] y:%[1]s[%[3]s]", f.dtype, x, y), func(x, y aot.Array) aot.Array {
		return turnedIf(f.out, turnedIf(f.x, x).Dot(turnedIf(f.y, y)))
	})
}

func (f productForm) args(s productSizes) []gpufit.Array {
	return []gpufit.Array{gpufit.Random(1, laidOut(f.x, s.b, s.m, s.k)...), gpufit.Random(2, laidOut(f.y, s.b, s.k, s.n)...)}
}

// wholeNumbers returns some from -8 to 8, whose products and sums are exact in any order.
func wholeNumbers(seed uint64, shape ...int) testkit.Value {
	x := testkit.Random(seed, shape...)
	x.Data = ir.Map(testkit.Floats(x), func(v float64) ir.Scalar { return ir.I64.FromInt(int64(9 * v)) })
	x.DType = ir.I64
	return x
}

// expectExact checks a product against three loops, which are much quicker than the interpreter.
func (f productForm) expectExact(t *testing.T, p *testkit.Program, s productSizes) {
	t.Helper()
	x, y := wholeNumbers(1, laidOut(f.x, s.b, s.m, s.k)...), wholeNumbers(2, laidOut(f.y, s.b, s.k, s.n)...)
	want := testkit.Value{DType: ir.I64, Shape: laidOut(f.out, s.b, s.m, s.n), Data: make([]ir.Scalar, s.b*s.m*s.n)}
	at := func(a testkit.Value, turned bool, item, row, column int) *ir.Scalar {
		if turned {
			row, column = column, row
		}
		return &a.Data[(item*a.Shape[1]+row)*a.Shape[2]+column]
	}
	for result := range want.Data {
		item, i, j := result/(s.m*s.n), result/s.n%s.m, result%s.n
		for k := range s.k {
			*at(want, f.out, item, i, j) += *at(x, f.x, item, i, k) * *at(y, f.y, item, k, j)
		}
	}
	got, err := p.OnGPU(x, y)
	if err == nil {
		err = testkit.Compare(got[0], testkit.Array(f.dtype, want), 0)
	}
	if err != nil {
		t.Errorf("%+v: %v", s, err)
	}
}

func TestProductsOfEachShapeAndLayout(t *testing.T) {
	forms := []productForm{{ir.F32, false, false, false}, {ir.F32, true, true, true}, {ir.F64, false, true, false}, {ir.I32, true, false, false}}
	if testkit.IsLong() {
		forms = append(forms, productForm{ir.F64, true, false, true}, productForm{ir.U64, true, true, false})
	}
	for _, f := range forms {
		t.Run(fmt.Sprint(f), func(t *testing.T) {
			t.Parallel()
			p := f.program(t)
			for _, s := range []productSizes{
				{0, 3, 3, 3}, {2, 0, 70, 40}, {2, 40, 70, 0}, {2, 5, 0, 3}, {1, 40, 0, 35}, // empty
				{3, 6, 6, 6}, {2, 17, 19, 32}, {2, 3, 1100, 2}, {1, 8, 70, 7}, // warps
				{1, 130, 17, 5}, {1, 31, 70, 129}, {2, 65, 16, 33}, {1, 33, 150, 67}, // blocks
			} {
				f.expectExact(t, p, s)
			}
		})
	}
}

// Only with so many tiles are they large, or is a sum of several runs left whole.
func TestProductsThatFillTheCard(t *testing.T) {
	testkit.Long(t)
	for _, f := range []productForm{{ir.F32, false, true, false}, {ir.F64, true, false, false}} {
		t.Run(fmt.Sprint(f), func(t *testing.T) {
			t.Parallel()
			p := f.program(t)
			p.GPU().Driver.Multiprocessors = 1
			f.expectExact(t, p, productSizes{200 / (f.dtype.Bytes() / 4), 101, 17, 99})
			f.expectExact(t, p, productSizes{128, 33, map[ir.DType]int{ir.F32: 260, ir.F64: 1030}[f.dtype], 2})
		})
	}
}

func TestAProductSpreadsANaNOnlyAlongItsLines(t *testing.T) {
	t.Parallel()
	p := productForm{dtype: ir.F32}.program(t)
	for _, s := range []productSizes{{2, 5, 7, 6}, {2, 35, 70, 34}} {
		x, y := testkit.Random(1, s.b, s.m, s.k), testkit.Random(2, s.b, s.k, s.n)
		x.Data[s.k], y.Data[s.k*s.n] = ir.F64.FromFloat(math.NaN()), ir.F64.FromFloat(math.Inf(1)) // each follows the end of some terms
		expectInterpreted(t, p, 1e-5, x, y)
	}
}

func TestALongProductKeepsItsAccuracy(t *testing.T) {
	t.Parallel()
	const terms = 20_000
	gram := func(x aot.Array) aot.Array { return x.Transpose().Dot(x.OnesLike()) }
	stepped := func(x aot.Array) aot.Array { // which one warp computes
		return aot.Vmap(x, func(x aot.Array) aot.Array {
			return aot.While(x.Graph().Zeros(aot.F32, 5, 5), func(s aot.Array) aot.Array { return s.At(0, 0).Lt(1) }, func(s aot.Array) aot.Array { return s.Add(gram(x)) })
		})
	}
	for signature, f := range map[string]func(aot.Array) aot.Array{"x:f32[1,n,5]": stepped, "x:f32[1,n,d]": func(x aot.Array) aot.Array { return gram(x.At(0)) }} {
		x := testkit.Array(ir.F32, slices.Repeat([]float64{0.1}, 5*terms))
		x.Shape = []int{1, terms, 5}
		got, err := testkit.Trace(t, signature, f).OnGPU(x)
		if err != nil {
			t.Fatal(err)
		}
		if sum := testkit.Floats(got[0])[0]; math.Abs(sum/(terms*0.1)-1) > 4e-6 { // as on a CPU
			t.Errorf("%s: the sum is %v", signature, sum)
		}
	}
}

func TestProductsInAMappedLoop(t *testing.T) {
	for _, types := range []string{"f32[b,6,6]", "f32[b,12,12]", "f64[b,17,17]"} {
		t.Run(types, func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, "x:"+types+" n", func(x aot.Array, n aot.Dim) aot.Array {
				return aot.Vmap(x, func(f aot.Array) aot.Array {
					return aot.For(n, f, func(_, p aot.Array) aot.Array { return f.Transpose().Dot(f.Dot(p).Dot(f.Transpose())).Tanh() })
				})
			})
			side, _ := p.Func.Body.Params[0].Shape[1].Static()
			expectInterpreted(t, p, 1e-4, testkit.Random(1, 3, int(side), int(side)), 2)
			if kernels := p.GPU().Code.Plan.Kernels; len(kernels) != 1 {
				t.Errorf("got the kernels %v", kernels)
			}
		})
	}
}

func TestAProductAddsStraightIntoALoopsSum(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "xs:f32[t,k,m]", func(xs aot.Array) aot.Array {
		sum, _ := aot.Scan(xs.Graph().Ones(aot.F32, xs.Dim(2), xs.Dim(2)), xs, func(sum, x aot.Array) (aot.Array, struct{}) {
			return sum.Add(x.Transpose().Dot(x)), struct{}{}
		})
		return sum
	})
	for _, s := range [][2]int{{0, 5}, {7, 5}, {70, 47}} { // one warp does the first two, and the last has parts
		expectInterpreted(t, p, 0, wholeNumbers(1, 2, s[0], s[1]))
	}
	few, many := gpufit.Record(t, p, gpufit.Random(1, 2, 16, 100)), gpufit.Record(t, p, gpufit.Random(1, 3, 16, 100))
	if len(many) != len(few)+1 {
		t.Errorf("a step should be one launch; two have %vand three %v", few, many)
	}
}

func TestProductsShareTheirKernels(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f32[256,100] u:f32[100,70] v:f32[256,90]", func(x, u, v aot.Array) aot.Array {
		return x.Dot(u).Transpose().Dot(v).Dot(v.Transpose())
	})
	if n := strings.Count(p.GPU().Code.Text, ".entry"); n != 2 {
		t.Errorf("there are %d kernels; want one that multiplies, and one that adds up parts", n)
	}
}

func TestProductsAreFit(t *testing.T) {
	plain, gradient, right := productForm{dtype: ir.F32}, productForm{dtype: ir.F32, x: true}, productForm{dtype: ir.F32, y: true}
	cases := []struct {
		productForm
		size  int
		sizes func(n int) productSizes
	}{
		{gradient, 1 << 16, func(n int) productSizes { return productSizes{1, 64, n, 64} }},
		{plain, 100_000, func(n int) productSizes { return productSizes{n, 16, 16, 16} }},
		{right, 64, func(n int) productSizes { return productSizes{n, 128, 32, 128} }},
		{gradient, 1_000_000, func(n int) productSizes { return productSizes{1, 64, n, 64} }},
		{gradient, 1_000_000, func(n int) productSizes { return productSizes{1, 10, n, 3} }},
		{productForm{dtype: ir.F64}, 100_000, func(n int) productSizes { return productSizes{1, 50, n, 50} }},
		{plain, 128, func(n int) productSizes { return productSizes{1, n, 784, 512} }},
		{plain, 4096, func(n int) productSizes { return productSizes{1, n, 512, 10} }},
		{right, 4097, func(n int) productSizes { return productSizes{1, 7, 1001, n} }},
		{plain, 2048, func(n int) productSizes { return productSizes{1, n, 600, n} }},
		{productForm{ir.F32, true, true, true}, 1001, func(n int) productSizes { return productSizes{1, n, 333, n} }},
		{productForm{ir.F64, false, true, false}, 2001, func(n int) productSizes { return productSizes{1, n, 333, n} }},
		{right, 100_000, func(n int) productSizes { return productSizes{n, 6, 6, 6} }},
	}
	programs := map[productForm]*testkit.Program{}
	for _, c := range cases[:testkit.Amount(3, len(cases))] {
		if programs[c.productForm] == nil {
			programs[c.productForm] = c.program(t)
		}
		t.Log(c.productForm, c.sizes(c.size))
		gpufit.Check(t, programs[c.productForm], gpufit.Case{Size: c.size, Larger: 2 * c.size, Args: func(n int) []gpufit.Array { return c.args(c.sizes(n)) }})
	}
}
