package ptx_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/matrices"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// A batchShape is a number of matrices, and their rows and columns.
type batchShape [3]int

// A spectralTest is a program for batches of matrices of one type.
type spectralTest struct {
	*testing.T
	program *testkit.Program
	dtype   ir.DType
}

// forFloats traces f with each type in place of the T in its signature. The quick tests take only f64, which is blocked sooner.
func forFloats(t *testing.T, signature string, f any, test func(spectralTest)) {
	t.Parallel()
	for _, dtype := range []ir.DType{ir.F64, ir.F32}[:testkit.Amount(1, 2)] {
		t.Run(dtype.String(), func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, strings.ReplaceAll(signature, "T", dtype.String()), f)
			p.Archs = nil // the tests of fitness assemble these kernels
			test(spectralTest{t, p, dtype})
		})
	}
}

// shapes returns the quick ones, and in the long tests those for the type too.
func (s spectralTest) shapes(quick, f64, f32 []batchShape) []batchShape {
	if s.dtype == ir.F32 {
		return f32
	}
	return slices.Concat(quick, f64[:testkit.Amount(0, len(f64))])
}

func (s spectralTest) run(args ...any) []testkit.Value {
	s.Helper()
	got, err := s.program.OnGPU(args...)
	if err != nil {
		s.Fatal(err)
	}
	return got
}

// expect allows so many roundings of the largest element.
func (s spectralTest) expect(what string, got, want testkit.Value, roundings float64) {
	s.Helper()
	if err := matrices.Compare(got, want, s.dtype, roundings); err != nil {
		s.Errorf("%s: %v", what, err)
	}
}

func (s spectralTest) expectOrthonormal(what string, columns testkit.Value) {
	s.Helper()
	s.expect("the vectors of "+what, matrices.Times(matrices.Transposed(columns), columns), matrices.Identities(columns.Shape[0], columns.Shape[2]), 40)
}

func (s spectralTest) expectInterpreted(args ...testkit.Value) {
	s.Run(fmt.Sprint(ir.Map(args, func(a testkit.Value) []int { return a.Shape })), func(t *testing.T) {
		expectInterpreted(t, s.program, 20*testkit.Rounding(s.dtype), testkit.Args(args)...)
	})
}

func eachQR(a aot.Array) [2]aot.Array {
	return aot.Vmap(a, func(a aot.Array) [2]aot.Array { q, r := linalg.QR(a); return [2]aot.Array{q, r} })
}

func eachFit(a, b aot.Array) aot.Array {
	return aot.Vmap([2]aot.Array{a, b}, func(x [2]aot.Array) aot.Array { return linalg.LeastSquares(x[0], x[1]) })
}

func eachEigh(a aot.Array) [2]aot.Array {
	return aot.Vmap(a, func(a aot.Array) [2]aot.Array { w, v := linalg.Eigh(a); return [2]aot.Array{w.Unsqueeze(0), v} })
}

func eachSVD(a aot.Array) [3]aot.Array {
	return aot.Vmap(a, func(a aot.Array) [3]aot.Array {
		u, s, vt := linalg.SVD(a)
		return [3]aot.Array{u, s.Unsqueeze(0), vt}
	})
}

func TestQROfManyShapes(t *testing.T) {
	forFloats(t, "a:T[b,m,n]", eachQR, func(s spectralTest) {
		for _, shape := range s.shapes(
			[]batchShape{{0, 2, 2}, {2, 0, 0}, {2, 6000, 0}, {1, 1, 1}, {3, 5, 3}, {130, 3, 3}, {1, 33, 32}, {1, 290, 17}},
			[]batchShape{{1, 71, 71}, {2, 72, 72}, {1, 4500, 16}, {2, 273, 33}, {1, 5121, 1}},
			[]batchShape{{2, 64, 64}, {1, 101, 101}, {1, 320, 33}, {1, 1030, 10}},
		) {
			s.expectInterpreted(testkit.Random(1, shape[:]...))
		}
	})
}

// A tree of QRs could give these other signs, or other columns where the matrix leaves them open.
func TestQRKeepsTheChoicesOfItsDefinition(t *testing.T) {
	forFloats(t, "a:T[b,m,n]", eachQR, func(s spectralTest) {
		for _, shape := range s.shapes([]batchShape{{4, 5, 4}}, []batchShape{{4, 310, 18}}, []batchShape{{4, 9, 9}}) {
			noise, m := testkit.Random(1, shape[:]...), shape[1]
			s.expectInterpreted(matrices.Of(shape[0], m, shape[2], func(b, i, j int) float64 {
				kept := []bool{false, i <= j, i == m-1-j, j%3 != 1 && i > 0}[b] // zero, triangular, reversing, and with some columns of zeros
				if !kept {
					return 0
				}
				return matrices.At(noise, b, i, j)
			}))
		}
	})
}

func TestLeastSquaresOfManyShapes(t *testing.T) {
	forFloats(t, "a:T[b,m,n] sides:T[b,m,k]", eachFit, func(s spectralTest) {
		for i, shape := range s.shapes(
			[]batchShape{{2, 4, 3}, {2, 5, 0}, {40, 7, 2}, {1, 600, 10}, {2, 200, 3}},
			[]batchShape{{2, 300, 17}, {1, 100, 70}},
			[]batchShape{{1, 1100, 10}, {2, 9, 4}, {1, 400, 33}},
		) {
			s.expectInterpreted(testkit.Random(1, shape[:]...), testkit.Random(2, shape[0], shape[1], []int{1, 2, 0, 1, 35}[i%5]))
		}
	})
}

// hardMatrices visits batches whose values are hard to tell apart, or are far from 1. A shape has up to three.
func hardMatrices(shape batchShape, dtype ir.DType, visit func(what string, a testkit.Value)) {
	all := matrices.Spectra(shape[1], shape[2], dtype)
	for name, scale := range map[string]float64{"near overflow": dtype.Float(dtype.Highest()-1) / 1024, "near underflow": dtype.Float(1) * 0x1p60} {
		all[name] = matrices.Of(3, shape[1], shape[2], func(b, i, j int) float64 { return matrices.At(all["random"], b, i, j) * scale })
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		visit(fmt.Sprint(name, shape), matrices.Of(shape[0], shape[1], shape[2], func(b, i, j int) float64 { return matrices.At(all[name], 2-b, i, j) }))
	}
}

func TestQROfHardMatrices(t *testing.T) {
	forFloats(t, "a:T[b,m,n]", eachQR, func(s spectralTest) {
		for _, shape := range s.shapes([]batchShape{{3, 6, 5}}, []batchShape{{1, 300, 17}}, []batchShape{{3, 9, 9}}) {
			hardMatrices(shape, s.dtype, func(what string, a testkit.Value) {
				got := s.run(a)
				s.expect("q r of "+what, matrices.Times(got[0], got[1]), a, 40)
				s.expect("r of "+what, got[1], matrices.Upper(got[1]), 0)
				s.expectOrthonormal(what, got[0])
			})
		}
	})
}

func (s spectralTest) expectEigh(what string, a testkit.Value) {
	s.Helper()
	a = matrices.Of(a.Shape[0], a.Shape[1], a.Shape[1], func(b, i, j int) float64 { return matrices.At(a, b, i, j) + matrices.At(a, b, j, i) })
	got := s.run(a)
	s.expect("v w vᵀ of "+what, matrices.Times(matrices.TimesValues(got[1], got[0]), matrices.Transposed(got[1])), a, 200)
	s.expectOrthonormal(what, got[1])
}

func (s spectralTest) expectSVD(what string, a testkit.Value) {
	s.Helper()
	got := s.run(a)
	s.expect("u s vt of "+what, matrices.Times(matrices.TimesValues(got[0], got[1]), got[2]), a, 200)
	s.expectOrthonormal(what, got[0])
	s.expectOrthonormal(what, matrices.Transposed(got[2]))
	if slices.ContainsFunc(testkit.Floats(got[1]), math.Signbit) {
		s.Errorf("%s has a negative singular value", what)
	}
}

func TestEighOfManyShapes(t *testing.T) {
	forFloats(t, "a:T[b,n,n]", eachEigh, func(s spectralTest) {
		for _, shape := range s.shapes(
			[]batchShape{{0, 2, 2}, {2, 0, 0}, {1, 1, 1}, {2, 2, 2}, {20, 3, 3}, {2, 9, 9}},
			[]batchShape{{1, 50, 50}, {2, 51, 51}, {1, 97, 97}},
			[]batchShape{{5, 4, 4}, {1, 33, 33}, {1, 71, 71}},
		) {
			s.expectEigh(fmt.Sprint(shape), testkit.Random(1, shape[:]...))
		}
		for _, shape := range s.shapes([]batchShape{{2, 5, 5}}, []batchShape{{1, 52, 52}}, []batchShape{{3, 8, 8}}) {
			hardMatrices(shape, s.dtype, s.expectEigh)
		}
	})
}

func TestSVDOfManyShapes(t *testing.T) {
	forFloats(t, "a:T[b,m,n]", eachSVD, func(s spectralTest) {
		for _, shape := range s.shapes(
			[]batchShape{{0, 2, 2}, {2, 0, 3}, {2, 3, 0}, {1, 1, 1}, {20, 3, 3}, {2, 5, 9}, {1, 4, 600}, {1, 51, 50}},
			[]batchShape{{1, 49, 49}, {2, 65, 70}, {1, 1, 3000}},
			[]batchShape{{5, 4, 4}, {1, 1000, 10}, {1, 80, 72}},
		) {
			s.expectSVD(fmt.Sprint(shape), testkit.Random(1, shape[:]...))
		}
		for _, shape := range s.shapes([]batchShape{{2, 5, 4}}, []batchShape{{1, 50, 51}}, []batchShape{{3, 6, 8}}) {
			hardMatrices(shape, s.dtype, s.expectSVD)
		}
	})
}

func TestEighAndSVDOfWhatIsNotFinite(t *testing.T) {
	testkit.Long(t)
	f := func(a aot.Array) []aot.Array {
		eigh, svd := eachEigh(a), eachSVD(a)
		return slices.Concat(eigh[:], svd[:])
	}
	forFloats(t, "a:T[b,n,n]", f, func(s spectralTest) {
		for _, shape := range s.shapes([]batchShape{{3, 3, 3}}, []batchShape{{3, 52, 52}}, []batchShape{{3, 5, 5}}) {
			n := shape[1]
			a := matrices.Identities(shape[0], n)
			a.Data[n-1], a.Data[3*n*n-1] = ir.F64.FromFloat(math.NaN()), ir.F64.FromFloat(math.Inf(-1))
			for i, result := range s.run(a) {
				for j, x := range testkit.Floats(result) {
					if item := 3 * j / len(result.Data); math.IsNaN(x) != (item != 1) {
						s.Fatalf("at size %d, result %d of item %d has %v", n, i, item, x)
					}
				}
			}
		}
	})
}

func TestQRFailsOnWhatIsNotFinite(t *testing.T) {
	forFloats(t, "a:T[b,m,n]", eachQR, func(s spectralTest) {
		for _, shape := range s.shapes([]batchShape{{4, 3, 3}}, []batchShape{{4, 300, 18}}, nil) {
			a, size := testkit.Random(1, shape[:]...), shape[1]*shape[2]
			for b, at := range []int{0, size - 1, size - shape[2]} {
				a.Data[b*size+at] = ir.F64.FromFloat([]float64{math.Inf(1), math.Inf(-1), math.NaN()}[b])
			}
			r := testkit.Floats(s.run(a)[1])
			for b, item := range slices.Collect(slices.Chunk(r, len(r)/4)) {
				if failed := slices.ContainsFunc(item, math.IsNaN); failed != (b < 3) {
					s.Errorf("item %d of %v has a NaN: %t", b, shape, failed)
				}
			}
		}
	})
}

// factorisations returns every result of each, for a matrix that is not wide.
func factorisations(a aot.Array) []aot.Array {
	q, r := linalg.QR(a)
	w, v := linalg.Eigh(a.Slice(0, 0, a.Dim(1)))
	u, s, vt := linalg.SVD(a.Transpose())
	return []aot.Array{q, r, linalg.LeastSquares(a, a.Sin().Sum(1)), w, v, u, s, vt}
}

func TestSVDOfViews(t *testing.T) {
	testkit.Long(t)
	// The batch has two axes, which lie within the matrix's, and cannot be joined.
	f := func(a aot.Array) []aot.Array {
		return aot.Vmap(a.Transpose(3, 1, 2, 0), func(a aot.Array) []aot.Array {
			return aot.Vmap(a.Reverse(1), func(a aot.Array) []aot.Array {
				u, s, vt := linalg.SVD(a)
				return []aot.Array{u, s, vt}
			})
		})
	}
	forFloats(t, "a:T[n,c,m,b]", f, func(s spectralTest) {
		s.expectInterpreted(testkit.Random(1, 3, 2, 4, 3))
		s.expectInterpreted(testkit.Random(1, 5, 2, 1100, 2))
	})
}

func TestQREighAndSVDOfStaticShapes(t *testing.T) {
	for _, shape := range [][2]int{{7, 6}, {1, 1}, {0, 0}, {320, 17}}[:testkit.Amount(1, 4)] {
		t.Run(fmt.Sprint(shape), func(t *testing.T) {
			forFloats(t, fmt.Sprintf("a:T[%d,%d]", shape[0], shape[1]), factorisations, func(s spectralTest) {
				s.expectInterpreted(testkit.Random(1, shape[:]...))
			})
		})
	}
}

func TestGradientsOfQREighAndSVD(t *testing.T) {
	testkit.Long(t)
	f := func(a aot.Array) aot.Array {
		return aot.Grad(a, func(a aot.Array) aot.Array {
			return aot.Concat(0, ir.Map(aot.Vmap(a, factorisations), func(x aot.Array) aot.Array { return x.Sin().Reshape(-1) })...).Sum()
		})
	}
	forFloats(t, "a:T[b,m,n]", f, func(s spectralTest) {
		for _, shape := range s.shapes(nil, []batchShape{{2, 5, 3}, {1, 320, 17}}, []batchShape{{2, 5, 3}}) {
			s.expectInterpreted(testkit.Random(1, shape[:]...))
		}
	})
}

func TestQREighAndSVDWithinAWarp(t *testing.T) {
	f := func(a aot.Array) aot.Array {
		type state struct{ Done, A aot.Array }
		return aot.Vmap(a, func(a aot.Array) aot.Array {
			// Each element decides for itself when to stop, so the loop is a warp's task.
			return aot.While(state{a.IsNaN().Any(), a}, func(s state) aot.Array { return s.Done.Not() }, func(s state) state {
				r := factorisations(s.A)
				return state{s.Done.Not(), r[0].Add(r[5].Mul(r[6].Sin()).Dot(r[7]).Transpose()).Add(r[1].Add(r[2]).Add(r[3]).Add(r[4]).Sin().Sum(0))}
			}).A
		})
	}
	t.Run("in shared memory", func(t *testing.T) {
		forFloats(t, "a:T[5,9,6]", f, func(s spectralTest) {
			if code := s.program.GPU().Code; len(code.Plan.Kernels) > 3 || !strings.Contains(code.Text, "ld.shared") {
				s.Fatalf("the kernels are not within a warp's shared memory: %v", code.Plan.Kernels)
			}
			s.expectInterpreted(testkit.Random(1, 5, 9, 6))
		})
	})
	forFloats(t, "a:T[b,m,n]", f, func(s spectralTest) {
		if launches := gpufit.RecordWhole(s, s.program, gpufit.Random(1, 2, 5, 3)); len(launches) > 3 {
			s.Fatalf("the kernels are not within a warp:%v", launches)
		}
		for _, shape := range s.shapes([]batchShape{{2, 0, 0}, {2, 1, 1}, {2, 5, 3}}, []batchShape{{2, 35, 34}, {6, 3000, 2}}, []batchShape{{2, 40, 6}}) {
			s.expectInterpreted(testkit.Random(1, shape[:]...))
		}
	})
}

// The more matrices there are, the smaller are their teams, down to one thread. These batches are of three matrices, over and over.
func TestQREighAndSVDInSmallTeams(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	p := testkit.Trace(t, "a:f32[b,m,n]", func(a aot.Array) []aot.Array { return aot.Vmap(a, factorisations) })
	p.Archs = nil
	p.GPU().Driver.Multiprocessors = 1
	s := spectralTest{t, p, ir.F32}
	for _, shape := range []batchShape{{600, 4, 3}, {33_000, 2, 2}} {
		three := testkit.Random(1, 3, shape[1], shape[2])
		want, err := p.Interpret(passes.Simplified, three)
		if err != nil {
			t.Fatal(err)
		}
		repeated := func(x testkit.Value) testkit.Value {
			x.Data, x.Shape = slices.Repeat(x.Data, shape[0]/3+1)[:shape[0]*len(x.Data)/3], slices.Concat(shape[:1], x.Shape[1:])
			return x
		}
		for i, got := range s.run(repeated(three)) {
			s.expect(fmt.Sprint("result ", i, " of ", shape), got, repeated(want[i]), 200)
		}
	}
}
