package suite

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/aotc/aotc/bench/internal/contest"
	"github.com/aotc/aotc/bench/routines/routinesgen"
	"github.com/aotc/aotc/bench/workloads/workloadsgen"
	"github.com/aotc/aotc/runtime/tensor"
)

// A factorisation is one of lapack.c's routines.
type factorisation struct {
	name   string
	target float64
	sizes  []int
	input  func(m, n int) tensor.Matrix[f64]
	bind   func(a tensor.Matrix[f64]) program
	// parts cuts either side's results apart, and settles any signs that are free.
	parts func(joined []f64, m, n int) ([][]f64, error)
}

func (s *Suite) lapackRows() (rows []contest.Row) {
	direct, iterative := []int{16, 32, 64, 128, 256, 500, 1000, 2000}, []int{16, 64, 256, 500, 1000}
	svd := factorisation{"svd", 0.5, iterative, general, s.svd, svdParts}
	for _, f := range []factorisation{
		{"cholesky", 0.8, direct, definite, s.cholesky, func(x []f64, _, n int) ([][]f64, error) { return split(x, n*n) }},
		{"lu", 0.8, direct, general, s.logDet, func(x []f64, _, _ int) ([][]f64, error) { return split(x, 1, 1) }},
		{"qr", 0.8, direct, general, s.qr, func(x []f64, m, n int) ([][]f64, error) { return split(x, m*n, n*n) }},
		{"solve", 0.8, direct, general, s.solve, func(x []f64, _, n int) ([][]f64, error) { return split(x, n) }},
		{"eigh", 0.5, iterative, symmetric, s.eigh, eighParts},
		svd,
	} {
		for _, n := range f.sizes {
			rows = append(rows, s.lapackRow(f, fmt.Sprint(n), n, n))
		}
	}
	return append(rows, s.lapackRow(svd, "tall", 4000, 200))
}

func (s *Suite) lapackRow(f factorisation, name string, m, n int) contest.Row {
	agrees := func(got, want []f64) error {
		ours, ourErr := f.parts(got, m, n)
		theirs, err := f.parts(want, m, n)
		if err := errors.Join(ourErr, err); err != nil {
			return err
		}
		return eachAgrees(slices.Concat(ours...), theirs, inDouble)
	}
	return contest.Row{
		Name: "linalg/" + f.name + "/" + name, Size: fmt.Sprintf("%d×%d", m, n), Target: contest.Faster(f.target),
		SetUp: func() (contest.Match, error) {
			a, call := f.input(m, n), blasCall{program: "lapack", sizes: []int{m, n}, form: f.name}
			return besideBLAS(s, f.bind(a), call, agrees, a.Data, rightSide(n))
		},
	}
}

func general(m, n int) tensor.Matrix[f64] { return drawMatrix[f64](new(stream), 1, m, n) }

func symmetric(_, n int) tensor.Matrix[f64] { return mirrored(general(n, n)) }

func definite(_, n int) tensor.Matrix[f64] { return mirrored(matrix(n, n, new(stream).definite(1, n))) }

// mirrored copies a's lower triangle over its upper one.
func mirrored(a tensor.Matrix[f64]) tensor.Matrix[f64] {
	for i := range a.Rows {
		for j := range i {
			a.Data[j*a.Cols+i] = a.Data[i*a.Cols+j]
		}
	}
	return a
}

func rightSide(n int) []f64 { return uniform[f64](seeded(), -1, 1, n) }

func (s *Suite) cholesky(a tensor.Matrix[f64]) program {
	var c routinesgen.CholeskyCall
	return program{func() error { return c.Run(s.ctx, a) }, func() []f64 { return c.L.Data }}
}

func (s *Suite) logDet(a tensor.Matrix[f64]) program {
	var c routinesgen.LogDetCall
	return program{func() error { return c.Run(s.ctx, a) }, func() []f64 { return []f64{c.Sign, c.Logarithm} }}
}

func (s *Suite) qr(a tensor.Matrix[f64]) program {
	var c routinesgen.QRCall
	return program{func() error { return c.Run(s.ctx, a) }, func() []f64 { return widen(c.Q.Data, c.R.Data) }}
}

func (s *Suite) solve(a tensor.Matrix[f64]) program {
	var c workloadsgen.SolveCall
	return bound(s, c.Run, a, rightSide(a.Rows), &c.X)
}

func (s *Suite) eigh(a tensor.Matrix[f64]) program {
	var c routinesgen.EighCall
	return program{func() error { return c.Run(s.ctx, a) }, func() []f64 { return widen(c.Values, c.Vectors.Data) }}
}

func (s *Suite) svd(a tensor.Matrix[f64]) program {
	var c routinesgen.SVDCall
	return program{func() error { return c.Run(s.ctx, a) }, func() []f64 { return widen(c.U.Data, c.S, c.Vt.Data) }}
}

func eighParts(joined []f64, _, n int) ([][]f64, error) {
	parts, err := split(joined, n, n*n)
	if err == nil {
		orientColumns(parts[1], n)
	}
	return parts, err
}

func svdParts(joined []f64, m, n int) ([][]f64, error) {
	parts, err := split(joined, m*n, n, n*n)
	if err == nil {
		signs, vt := orientColumns(parts[0], n), parts[2]
		for i := range vt {
			vt[i] *= signs[i/n]
		}
	}
	return parts, err
}

// orientColumns makes the largest element of each column positive, and returns what it multiplied each by.
func orientColumns(data []f64, cols int) (signs []f64) {
	column := make([]f64, len(data)/cols)
	for j := range cols {
		for i := range column {
			column[i] = data[i*cols+j]
		}
		largest := slices.MaxFunc(column, func(x, y f64) int { return cmp.Compare(math.Abs(x), math.Abs(y)) })
		signs = append(signs, math.Copysign(1, largest))
	}
	for i := range data {
		data[i] *= signs[i%cols]
	}
	return signs
}
