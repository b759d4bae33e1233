package opt_test

import (
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/internal/test/testkit"
)

// nearestZero minimises a sum of squares above a bound.
func nearestZero(x0, lower [2]aot.Array) [2]aot.Array {
	return opt.GradientDescent(x0, opt.Settings{Lower: lower}, func(x [2]aot.Array) aot.Array {
		return x[0].Square().Sum().Add(x[1].Square().Sum())
	}).X
}

func TestBoundsBroadcastLeafByLeaf(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n,2] y:f64[m] columns:f64[2] all:f64", func(x, y, columns, all aot.Array) [2]aot.Array {
		return nearestZero([2]aot.Array{x, y}, [2]aot.Array{columns, all})
	})
	got, err := p.Native(0, [][]int{{5, 5}, {6, 6}, {7, 7}}, []int{8, 9}, []int{1, 2}, 3)
	if err != nil {
		t.Fatal(err)
	}
	testkit.Expect(t, got, [][]int{{1, 2}, {1, 2}, {1, 2}}, []int{3, 3})
}

func TestTreesOfTheWrongShapeAreRefused(t *testing.T) {
	type pair = [2]aot.Array
	adam := func(x, grad aot.Array, state opt.AdamState[aot.Array]) pair {
		x, state = opt.Adam(x, grad, state, opt.AdamSettings{})
		return pair{x, state.M}
	}
	for want, f := range map[string]func(x, s aot.Array) pair{
		"cannot broadcast f64[2,3] to [3,2]": func(x, s aot.Array) pair { return nearestZero(pair{x, s}, pair{x.Transpose(), s}) },
		"cannot broadcast f64[3,2] to []":    func(x, s aot.Array) pair { return nearestZero(pair{x, s}, pair{s, x}) },

		"is f64[3,2], but its part of the gradient is f64":  func(x, s aot.Array) pair { return adam(x, s, opt.NewAdam(x)) },
		"is f64, but its part of the state's M is f64[3,2]": func(x, s aot.Array) pair { return adam(s, s, opt.NewAdam(x)) },
	} {
		if err := testkit.BuildError("x:f64[3,2] s:f64", f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}
