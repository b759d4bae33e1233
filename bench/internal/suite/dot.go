package suite

import (
	"context"
	"fmt"

	"github.com/aotc/aotc/bench/internal/contest"
	"github.com/aotc/aotc/bench/kernels/kernelsgen"
	"github.com/aotc/aotc/runtime/tensor"
)

// A product is of an m×k matrix and a k×n one. If m or n is 1, that operand is a vector.
type product struct {
	name    string
	m, k, n int
	form    form
}

// A form says which operand is stored transposed, as gemm.c spells it.
type form string

const (
	plain           form = "nn"
	leftTransposed  form = "tn"
	rightTransposed form = "nt"
)

var otherProducts = []product{
	{"transposed-left", 512, 512, 512, leftTransposed},
	{"transposed-right", 512, 512, 512, rightTransposed},
	{"tall", 100_000, 64, 64, plain},
	{"long-sum", 64, 100_000, 64, leftTransposed},
	{"few-rows", 8, 1024, 1024, plain},
	{"few-columns", 1024, 1024, 8, plain},
	{"matrix-vector", 1500, 1500, 1, plain},
	{"vector-matrix", 1, 1500, 1500, plain},
}

func squareProducts() (products []product) {
	for _, n := range []int{64, 128, 256, 512, 1024, 2048} {
		products = append(products, product{fmt.Sprint(n), n, n, n, plain})
	}
	return products
}

func (s *Suite) dotRows() []contest.Row {
	return s.productRows("dot", "", append(squareProducts(), otherProducts...))
}

// productRows has a row for each product in each precision, against the given kernel of OpenBLAS or else its best.
func (s *Suite) productRows(group, kernel string, products []product) (rows []contest.Row) {
	for _, bits := range []int{32, 64} {
		for _, p := range products {
			call := blasCall{"gemm", []int{bits, p.m, p.k, p.n}, string(p.form), kernel}
			rows = append(rows, contest.Row{
				Name: fmt.Sprintf("%s/f%d/%s", group, bits, p.name), Size: fmt.Sprintf("%d×%d by %[2]d×%d", p.m, p.k, p.n), Target: contest.Faster(0.9),
				SetUp: func() (contest.Match, error) {
					if bits == 32 {
						a, b := operands[f32](p)
						return besideBLAS(s, s.product32(p, a, b), call, elementwise(1e-4), a.Data, b.Data)
					}
					a, b := operands[f64](p)
					return besideBLAS(s, s.product64(p, a, b), call, elementwise(1e-12), a.Data, b.Data)
				},
			})
		}
	}
	return rows
}

// operands returns them as they are stored.
func operands[T float](p product) (a, b tensor.Matrix[T]) {
	rng := seeded()
	a, b = randomMatrix[T](rng, p.m, p.k), randomMatrix[T](rng, p.k, p.n)
	if p.form == leftTransposed {
		a.Rows, a.Cols = a.Cols, a.Rows
	}
	if p.form == rightTransposed {
		b.Rows, b.Cols = b.Cols, b.Rows
	}
	return a, b
}

func squares[T float](n int) (a, b tensor.Matrix[T]) { return operands[T](product{m: n, k: n, n: n}) }

func (s *Suite) product32(p product, a, b tensor.Matrix[f32]) program {
	switch {
	case p.form == leftTransposed:
		var c kernelsgen.LeftTransposed32Call
		return bound(s, c.Run, a, b, &c.Product.Data)
	case p.form == rightTransposed:
		var c kernelsgen.RightTransposed32Call
		return bound(s, c.Run, a, b, &c.Product.Data)
	case p.n == 1:
		var c kernelsgen.MatVec32Call
		return bound(s, c.Run, a, b.Data, &c.Product)
	case p.m == 1:
		var c kernelsgen.VecMat32Call
		return bound(s, c.Run, a.Data, b, &c.Product)
	}
	var c kernelsgen.Dot32Call
	return bound(s, c.Run, a, b, &c.Product.Data)
}

func (s *Suite) product64(p product, a, b tensor.Matrix[f64]) program {
	switch {
	case p.form == leftTransposed:
		var c kernelsgen.LeftTransposed64Call
		return bound(s, c.Run, a, b, &c.Product.Data)
	case p.form == rightTransposed:
		var c kernelsgen.RightTransposed64Call
		return bound(s, c.Run, a, b, &c.Product.Data)
	case p.n == 1:
		var c kernelsgen.MatVec64Call
		return bound(s, c.Run, a, b.Data, &c.Product)
	case p.m == 1:
		var c kernelsgen.VecMat64Call
		return bound(s, c.Run, a.Data, b, &c.Product)
	}
	var c kernelsgen.Dot64Call
	return bound(s, c.Run, a, b, &c.Product.Data)
}

func (s *Suite) dot64(a, b tensor.Matrix[f64]) program {
	return s.product64(product{m: a.Rows, k: a.Cols, n: b.Cols, form: plain}, a, b)
}

type operand[T float] interface{ []T | tensor.Matrix[T] }

// bound returns the program that calls run on a and b, which leaves its result in *result.
func bound[T float, A, B operand[T]](s *Suite, run func(context.Context, A, B) error, a A, b B, result *[]T) program {
	return program{func() error { return run(s.ctx, a, b) }, func() []f64 { return widen(*result) }}
}
