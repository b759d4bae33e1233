package frontend_test

import (
	"slices"
	"testing"

	"github.com/aotc/aotc/internal/test/testkit"
)

type list struct {
	Items array `aot:"f64[.n,d]"`
	Gaps  array `aot:"f64[.n-1]"`
}

func TestSizesThatAreAStructsOwn(t *testing.T) {
	var got []string
	testkit.Trace(t, "a b c:like(a) weights:f64[b_1_n]", func(a list, b [2]list, c list, weights array) array {
		got = []string{a.Items.String(), a.Gaps.String(), b[0].Items.String(), c.Items.String()}
		return weights.Dot(b[1].Items)
	})
	if want := []string{"f64[a_n,d]", "f64[a_n-1]", "f64[b_0_n,d]", "f64[a_n,d]"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
