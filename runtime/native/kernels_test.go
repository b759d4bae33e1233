package native_test

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/fft"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/internal/test/matrices"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// No verifier checks a library kernel's addresses, so these tests run each between guard pages,
// at sizes on both sides of those where it changes its method.

// A kernelTest is a program for elements of one type.
type kernelTest struct {
	*testing.T
	program *testkit.Program
	dtype   ir.DType
}

// forTypes traces f with each type in place of the T in its signature. The quick tests take only the first.
func forTypes(t *testing.T, types []ir.DType, signature string, f any, test func(kernelTest)) {
	for _, dtype := range types[:testkit.Amount(1, len(types))] {
		t.Run(dtype.String(), func(t *testing.T) {
			p := testkit.Trace(t, strings.ReplaceAll(signature, "T", dtype.String()), f)
			guard(t, p, true)
			test(kernelTest{t, p, dtype})
		})
	}
}

// run uses several threads. In the long tests, the oldest variant must give the same bits on one.
func (k kernelTest) run(args ...any) []testkit.Value {
	k.Helper()
	on := func(variant, threads int) []testkit.Value {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		call := k.program.Fresh(variant) // whose memory is no larger than these sizes need
		call.Allocate = k.program.Allocate
		results, err := call.Run(k.Context(), nil, testkit.Arrays(k.program.Export, args))
		if err != nil {
			k.Fatal(err)
		}
		return results
	}
	results := on(testkit.Variants()-1, 3)
	if testkit.IsLong() {
		for i, other := range on(0, 1) {
			if err := testkit.Compare(other, results[i], 0); err != nil {
				k.Errorf("the variants or the threads change result %d: %v", i, err)
			}
		}
	}
	return results
}

// expect allows so many roundings of the largest element.
func (k kernelTest) expect(what string, got, want testkit.Value, roundings float64) {
	k.Helper()
	if err := matrices.Compare(got, want, k.dtype, roundings); err != nil {
		k.Errorf("%s: %v", what, err)
	}
}

// nearIdentity returns matrices that are well conditioned, and positive definite if they are square.
func nearIdentity(batch, m, n int) testkit.Value {
	noise, ones := testkit.Random(1, batch, m, n), matrices.Identities(batch, m)
	return matrices.Of(batch, m, n, func(b, i, j int) float64 {
		return matrices.At(ones, b, i, j) + matrices.At(noise, b, i, j)/math.Sqrt(float64(9*m))
	})
}

// A system is the size of a batch of matrices, with some columns on their right sides.
type system struct{ batch, n, columns int }

func systems() []system {
	all := []system{{0, 2, 2}, {2, 0, 3}, {9, 0, 0}, {2, 3, 0}, {1, 65, 257}, {2, 130, 3}}
	for _, n := range []int{1, 4, 5, 16, 17, 32, 33} {
		all = append(all, system{1, n, 1}, system{3, n, 9}, system{9, n, 2}, system{17, n, 32 + n%2})
	}
	return all
}

func TestSquareSystems(t *testing.T) {
	f := func(a, shuffled, sides aot.Array) [4]aot.Array {
		return aot.Vmap([3]aot.Array{a, shuffled, sides}, func(x [3]aot.Array) [4]aot.Array {
			l, slope := aot.JVP(x[0], x[0], linalg.Cholesky)
			back := aot.Grad(x[0], func(a aot.Array) aot.Array { return linalg.Cholesky(a).Square().Sum() })
			return [4]aot.Array{l, slope.Mul(2), back, linalg.Solve(x[1], x[2])}
		})
	}
	forTypes(t, []ir.DType{ir.F64, ir.F32}, "a:T[b,n,n] shuffled:T[b,n,n] sides:T[b,n,r]", f, func(k kernelTest) {
		sizes := systems()
		if testkit.IsLong() && k.dtype == ir.F64 {
			sizes = append(sizes, system{1, 1030, 20})
		}
		for _, s := range sizes {
			a, sides := nearIdentity(s.batch, s.n, s.n), testkit.Random(2, s.batch, s.n, s.columns)
			orders := ir.Map(ir.Range(0, s.batch), func(b int) []int { return rand.New(rand.NewPCG(1, uint64(b))).Perm(s.n) })
			shuffled := matrices.Of(s.batch, s.n, s.n, func(b, i, j int) float64 { return matrices.At(a, b, orders[b][i], j) })
			symmetric := matrices.Of(s.batch, s.n, s.n, func(b, i, j int) float64 { return (matrices.At(a, b, i, j) + matrices.At(a, b, j, i)) / 2 })
			got := k.run(a, shuffled, sides)
			k.expect(fmt.Sprint("l lᵀ of ", s), matrices.Times(got[0], matrices.Upper(matrices.Transposed(got[0]))), symmetric, 40)
			k.expect(fmt.Sprint("the slope of l, which grows as a square root, of ", s), got[1], got[0], 40)
			k.expect(fmt.Sprint("the gradient of the trace of l lᵀ, of ", s), got[2], matrices.Identities(s.batch, s.n), 40)
			k.expect(fmt.Sprint("a x of ", s), matrices.Times(shuffled, got[3]), sides, 40)
		}
	})
}

// The gradient of the sum of l lᵀ times some weights is their symmetric part.
func TestSmallCholeskyFactors(t *testing.T) {
	f := func(a, weights aot.Array) [3]aot.Array {
		return aot.Vmap([2]aot.Array{a, weights}, func(x [2]aot.Array) [3]aot.Array {
			back := aot.Grad(x[0], func(a aot.Array) aot.Array {
				l := linalg.Cholesky(a)
				return l.Dot(l.Transpose()).Mul(x[1]).Sum()
			})
			return [3]aot.Array{linalg.Cholesky(x[0]), back, x[1].Add(x[1].Transpose()).Mul(0.5)}
		})
	}
	forTypes(t, []ir.DType{ir.F64, ir.F32}, "a:T[b,n,n] weights:T[b,n,n]", f, func(k kernelTest) {
		jitter := map[ir.DType]float64{ir.F64: 1e-12, ir.F32: 1e-5}[k.dtype]
		for n := 1; n <= 17; n++ {
			weights := testkit.Random(2, 2, n, n)
			got := k.run(nearIdentity(2, n, n), weights)
			k.expect(fmt.Sprint("the gradient at side ", n), got[1], got[2], 40)

			nearlySingular := matrices.Of(2, n, n, func(_, i, j int) float64 {
				if i == j {
					return 1 + jitter
				}
				return math.Exp(-float64((i-j)*(i-j)) / 50)
			})
			l := k.run(nearlySingular, weights)[0]
			k.expect(fmt.Sprint("l lᵀ at side ", n), matrices.Times(l, matrices.Transposed(l)), nearlySingular, 10)

			indefinite := matrices.Of(2, n, n, func(b, i, j int) float64 {
				if i == n/2 && j == i {
					return -float64(b)
				}
				return matrices.At(matrices.Identities(2, n), b, i, j)
			})
			l = k.run(indefinite, weights)[0]
			for b := range 2 {
				for i := range n {
					if x := matrices.At(l, b, i, i); math.IsNaN(x) != (i >= n/2) {
						k.Errorf("side %d, with a pivot of %d in row %d: element %d of the diagonal is %g", n, -b, n/2, i, x)
					}
				}
			}
		}
	})
}

func TestTallSystems(t *testing.T) {
	f := func(a, sides aot.Array) [3]aot.Array {
		return aot.Vmap([2]aot.Array{a, sides}, func(x [2]aot.Array) [3]aot.Array {
			q, r := linalg.QR(x[0])
			return [3]aot.Array{q, r, linalg.LeastSquares(x[0], x[1])}
		})
	}
	forTypes(t, []ir.DType{ir.F32, ir.F64}, "a:T[b,m,n] sides:T[b,m,r]", f, func(k kernelTest) {
		for i, s := range systems() {
			m := s.n + i%3*7
			a, sides := nearIdentity(s.batch, m, s.n), testkit.Random(2, s.batch, m, s.columns)
			got := k.run(a, sides)
			k.expect(fmt.Sprint("q r of ", s), matrices.Times(got[0], matrices.Upper(got[1])), a, 40)
			k.expect(fmt.Sprint("r of ", s), got[1], matrices.Upper(got[1]), 0)
			k.expect(fmt.Sprint("qᵀq of ", s), matrices.Times(matrices.Transposed(got[0]), got[0]), matrices.Identities(s.batch, s.n), 40)
			k.expect(fmt.Sprint("the normal equations of ", s), matrices.Times(matrices.Transposed(a), matrices.Times(a, got[2])), matrices.Times(matrices.Transposed(a), sides), 40)
		}
		// The rounding errors of equal terms do not cancel. These columns are equal, so r has only one row.
		const m = 100_000
		for _, n := range []int{2, 17} {
			a := matrices.Of(1, m, n, func(_, _, _ int) float64 { return 0.7 })
			want := matrices.Of(1, n, n, func(_, i, _ int) float64 { return -0.7 * math.Sqrt(m) * float64(1-min(i, 1)) })
			k.expect(fmt.Sprint("r of ", n, " long columns"), k.run(a, testkit.Random(1, 1, m, 0))[1], want, 40)
		}
	})
}

func TestEigenvaluesAndSingularValues(t *testing.T) {
	f := func(a, square aot.Array) [5]aot.Array {
		return aot.Vmap([2]aot.Array{a, square}, func(x [2]aot.Array) [5]aot.Array {
			u, s, vt := linalg.SVD(x[0])
			values, vectors := linalg.Eigh(x[1])
			return [5]aot.Array{u, s.Unsqueeze(0), vt, values.Unsqueeze(0), vectors}
		})
	}
	forTypes(t, []ir.DType{ir.F64, ir.F32}, "a:T[b,m,n] square:T[b,k,k]", f, func(k kernelTest) {
		for _, size := range [][2]int{{0, 3}, {3, 0}, {1, 1}, {2, 2}, {3, 3}, {8, 8}, {9, 9}, {5, 17}, {33, 16}, {33, 33}, {65, 70}} {
			n := min(size[0], size[1])
			for name, a := range matrices.Spectra(size[0], size[1], k.dtype) {
				what, batch := fmt.Sprint(name, size), a.Shape[0]
				square := matrices.Of(batch, n, n, func(b, i, j int) float64 { return matrices.At(a, b, i, j) + matrices.At(a, b, j, i) })
				got := k.run(a, square)
				k.expect("u s vt of "+what, matrices.Times(matrices.TimesValues(got[0], got[1]), got[2]), a, 200)
				k.expect("v w vᵀ of "+what, matrices.Times(matrices.TimesValues(got[4], got[3]), matrices.Transposed(got[4])), square, 200)
				for _, vectors := range []testkit.Value{got[0], matrices.Transposed(got[2]), got[4]} {
					k.expect("the vectors of "+what, matrices.Times(matrices.Transposed(vectors), vectors), matrices.Identities(batch, n), 200)
				}
				s, w := testkit.Floats(got[1])[(batch-1)*n:], testkit.Floats(got[3])[(batch-1)*n:]
				if slices.Reverse(s); !slices.IsSorted(append([]float64{0}, s...)) || !slices.IsSorted(w) {
					k.Errorf("the values of %s are out of order", what)
				}
			}
		}
		for _, x := range []float64{math.NaN(), math.Inf(-1)} {
			a := testkit.Random(1, 2, 5, 5)
			a.Data[7] = ir.F64.FromFloat(x)
			for i, result := range k.run(a, a) {
				for j, y := range testkit.Floats(result) {
					if inFirst := j < len(result.Data)/2; math.IsNaN(y) != inFirst {
						k.Fatalf("with %v in the first of two matrices, element %d of result %d is %v", x, j, i, y)
					}
				}
			}
		}
	})
}

// A transform of a few spikes is a sum of as many waves, so a long one is quick to check.
func TestFourierTransforms(t *testing.T) {
	forTypes(t, []ir.DType{ir.F64, ir.F32}, "x.Re:T[b,1,n] x.Im:T[b,1,n]", fft.Forward, func(k kernelTest) {
		for _, n := range append(ir.Range(0, 20), 49, 60, 61, 67, 122, 134, 256, 257, 1001, 59*61, 4099, 1<<16, 70001) {
			for _, batch := range []int{1, 9} {
				if batch > 1 && n > 1001 {
					continue
				}
				re, im := testkit.Random(1, batch, 1, n), testkit.Random(2, batch, 1, n)
				spikes := rand.New(rand.NewPCG(1, 2)).Perm(n)
				for _, j := range spikes[min(n, 20):] {
					for b := range batch {
						re.Data[b*n+j], im.Data[b*n+j] = 0, 0
					}
				}
				got := k.run(re, im)
				want := matrices.Of(2*batch, 1, n, func(row, _, term int) float64 {
					var sum complex128
					for _, j := range spikes[:min(n, 20)] {
						sum += complex(matrices.At(re, row%batch, 0, j), matrices.At(im, row%batch, 0, j)) * cmplx.Rect(1, -2*math.Pi*float64(j*term%n)/float64(n))
					}
					return []float64{real(sum), imag(sum)}[row/batch]
				})
				both := testkit.Value{DType: k.dtype, Shape: want.Shape, Data: slices.Concat(got[0].Data, got[1].Data)}
				k.expect(fmt.Sprint(batch, " signals of ", n), both, want, 16)
			}
		}
	})
}

// compareKeys is the order of a sort, in which NaNs are equal and last.
func compareKeys(t ir.DType, x, y ir.Scalar) int {
	switch {
	case t.IsFloat():
		return cmp.Compare(-t.Float(y), -t.Float(x))
	case t.IsSigned():
		return cmp.Compare(t.Int(x), t.Int(y))
	}
	return cmp.Compare(x, y)
}

func TestSortsAreStable(t *testing.T) {
	f := func(x aot.Array) (sorted, order aot.Array) { return x.Sort(0), x.ArgSort(0) }
	forTypes(t, []ir.DType{ir.F64, ir.F32, ir.I32, ir.U64}, "x:T[n]", f, func(k kernelTest) {
		random, t := rand.New(rand.NewPCG(1, 2)), k.dtype
		edges := []ir.Scalar{t.Lowest(), t.Highest(), 0, 1, t.FromInt(-1)}
		if t.IsFloat() {
			edges = append(edges, t.FromFloat(math.Copysign(0, -1)), t.FromFloat(math.NaN()), t.FromFloat(-math.NaN()))
		}
		for name, key := range map[string]func(int) ir.Scalar{
			"spread": func(int) ir.Scalar { return t.FromInt(random.Int64N(1<<31) - 1<<30) },
			"edge":   func(int) ir.Scalar { return edges[random.IntN(len(edges))] },
			"close":  func(int) ir.Scalar { return t.FromInt(random.Int64N(3)<<20) + ir.Scalar(random.IntN(40)) },
		} {
			for _, n := range []int{0, 1, 2, 15, 16, 17, 31, 32, 33, 64, 65, 97, 129, 1000, 70001} {
				x, order := testkit.Value{DType: t, Shape: []int{n}, Data: ir.Map(ir.Range(0, n), key)}, ir.Range(0, n)
				slices.SortStableFunc(order, func(i, j int) int { return compareKeys(t, x.Data[i], x.Data[j]) })
				got := k.run(x)
				if !slices.Equal(got[0].Data, ir.Map(order, func(i int) ir.Scalar { return x.Data[i] })) {
					k.Errorf("Sort is wrong for %d %s keys", n, name)
				}
				if !slices.Equal(got[1].Data, ir.Map(order, func(i int) ir.Scalar { return ir.Scalar(i) })) {
					k.Errorf("ArgSort is wrong for %d %s keys", n, name)
				}
			}
		}
	})
}

func TestProductsOfEachLayout(t *testing.T) {
	f := func(x, y, xt, yt aot.Array) [2]aot.Array {
		return [2]aot.Array{x.Dot(y), xt.Transpose(0, 2, 1).Dot(yt.Transpose(0, 2, 1))}
	}
	forTypes(t, []ir.DType{ir.F32, ir.F64}, "x:T[1,m,k] y:T[1,k,n] xt:T[1,k,m] yt:T[1,n,k]", f, func(k kernelTest) {
		for _, s := range [][3]int{
			{0, 3, 3}, {3, 0, 3}, {3, 3, 0}, {1, 1, 1}, {8, 8, 8}, {9, 8, 17}, {5, 9, 33}, {13, 129, 64}, {49, 257, 65}, {300, 40, 530}, {3, 2049, 5}, {7, 20001, 17},
		} {
			// Sums of small whole numbers are exact.
			x := matrices.Of(1, s[0], s[1], func(_, i, j int) float64 { return float64((i*i+3*j+j/7)%11 - 5) })
			y := matrices.Of(1, s[1], s[2], func(_, i, j int) float64 { return float64((5*i+j*j+i/9)%13 - 6) })
			for i, got := range k.run(x, y, matrices.Transposed(x), matrices.Transposed(y)) {
				k.expect(fmt.Sprint("product ", i, " of ", s), got, matrices.Times(x, y), 0)
			}
		}
	})
}
