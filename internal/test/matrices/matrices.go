// Package matrices has plain arithmetic on batches of matrices, by which tests check a kernel's results.
package matrices

import (
	"math"

	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// Of returns a batch whose elements are given by a function.
func Of(batch, rows, columns int, element func(b, i, j int) float64) testkit.Value {
	return testkit.Value{DType: ir.F64, Shape: []int{batch, rows, columns}, Data: ir.Map(ir.Range(0, batch*rows*columns), func(at int) ir.Scalar {
		return ir.F64.FromFloat(element(at/columns/rows, at/columns%rows, at%columns))
	})}
}

// At returns an element of matrix b.
func At(x testkit.Value, b, i, j int) float64 {
	return x.DType.Float(x.Data[(b*x.Shape[1]+i)*x.Shape[2]+j])
}

// Transposed transposes each matrix.
func Transposed(x testkit.Value) testkit.Value {
	return Of(x.Shape[0], x.Shape[2], x.Shape[1], func(b, i, j int) float64 { return At(x, b, j, i) })
}

// Times multiplies each pair of matrices, in f64.
func Times(x, y testkit.Value) testkit.Value {
	rows, columns, terms := testkit.Floats(x), testkit.Floats(Transposed(y)), x.Shape[2]
	return Of(x.Shape[0], x.Shape[1], y.Shape[2], func(b, i, j int) (sum float64) {
		column := columns[(b*y.Shape[2]+j)*terms:]
		for k, term := range rows[(b*x.Shape[1]+i)*terms:][:terms] {
			sum += term * column[k]
		}
		return sum
	})
}

// Upper clears what is below each diagonal.
func Upper(x testkit.Value) testkit.Value {
	return Of(x.Shape[0], x.Shape[1], x.Shape[2], func(b, i, j int) float64 {
		if i > j {
			return 0
		}
		return At(x, b, i, j)
	})
}

// Identities returns a batch of them.
func Identities(batch, n int) testkit.Value {
	return Upper(Transposed(Upper(Of(batch, n, n, func(_, _, _ int) float64 { return 1 }))))
}

// Spectra returns matrices whose values are hard to tell apart, or far from 1.
func Spectra(m, n int, dtype ir.DType) map[string]testkit.Value {
	const batch = 3
	noise, ones := testkit.Random(3, batch, m, n), Identities(batch, max(m, n))
	epsilon, far := dtype.Float(dtype.FromFloat(1)+1)-1, math.Sqrt(dtype.Float(dtype.Highest()-1))
	all := map[string]testkit.Value{"random": noise}
	for name, element := range map[string]func(b, i, j int) float64{
		"zero, or of rank 1": func(b, i, j int) float64 { return float64(b * (i + 1) * j) },
		"diagonal":           func(b, i, j int) float64 { return At(ones, b, i, j) * At(noise, b, i, j) },
		"reversing":          func(b, i, j int) float64 { return At(ones, b, m-1-i, j) * float64(b+1) },
		"clustered":          func(b, i, j int) float64 { return At(ones, b, i, j) + At(noise, b, i, j)*epsilon*float64(b+1) },
		"falling":            func(b, i, j int) float64 { return math.Ldexp(At(noise, b, i, j), -(i+j)*(b+1)) },
		"rising":             func(b, i, j int) float64 { return math.Ldexp(At(noise, b, i, j), (i+j-m-n)*(b+1)) },
		"huge":               func(b, i, j int) float64 { return At(noise, b, i, j) * far * 1e9 },
		"tiny":               func(b, i, j int) float64 { return At(noise, b, i, j) / far / 1e9 },
	} {
		all[name] = Of(batch, m, n, element)
	}
	return all
}

// TimesValues multiplies each column of some vectors by its value.
func TimesValues(vectors, values testkit.Value) testkit.Value {
	return Of(vectors.Shape[0], vectors.Shape[1], vectors.Shape[2], func(b, i, j int) float64 { return At(vectors, b, i, j) * At(values, b, 0, j) })
}

// Compare allows so many roundings, in a type, of the largest element.
func Compare(got, want testkit.Value, t ir.DType, roundings float64) error {
	epsilon := t.Float(t.FromFloat(1)+1) - 1
	return testkit.Compare(testkit.Array(ir.F64, got), testkit.Array(ir.F64, want), roundings*epsilon)
}
