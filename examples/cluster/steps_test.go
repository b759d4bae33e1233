package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/teststream"

	"github.com/aotc/aotc/aotbeam"
	"github.com/aotc/aotc/examples/cluster/internal/probe/probegen"
)

// These test aotbeam itself, with generated code and on Prism.

type pair struct {
	ID   int
	X, Y []float64
}

// A host's factor is 2, but it takes some sums of y for orders to fail.
type host struct{}

const refuse, crash = 1001, 1002

func (host) Factor(_ context.Context, sum float64, factor *float64) error {
	switch sum {
	case refuse:
		return errors.New("the host refuses")
	case crash:
		factor = nil
	}
	*factor = 2
	return nil
}

func growPair(ctx context.Context, c *probegen.GrowCall, p pair) (probegen.GrowTree, error) {
	err := c.Run(ctx, host{}, p.X, p.Y)
	return c.Tree, err
}

var grow = aotbeam.NewStep("grow", growPair)

// A keepFn holds on to its bundle's elements, as a transform may.
type keepFn struct{ kept []beam.T }

func (fn *keepFn) ProcessElement(x beam.T, _ func(beam.T)) { fn.kept = append(fn.kept, x) }

func (fn *keepFn) FinishBundle(emit func(beam.T)) {
	for _, x := range fn.kept {
		emit(x)
	}
	fn.kept = nil
}

func byParity(tree probegen.GrowTree) (string, probegen.GrowTree) {
	return [...]string{"even", "odd"}[int(tree.Vector[0]/2)%2], tree
}

type keyed struct {
	Key  string
	Tree probegen.GrowTree
}

func withKey(key string, tree probegen.GrowTree) keyed { return keyed{key, tree} }

func init() {
	register.DoFn2x0[beam.T, func(beam.T)](&keepFn{})
	register.Function1x2(byParity)
	register.Function2x1(withKey)
	aotbeam.Register[keyed]()
}

func runOnPrism(t testing.TB, build func(beam.Scope)) (beam.PipelineResult, error) {
	p, s := beam.NewPipelineWithRoot()
	build(s)
	return beam.Run(t.Context(), "prism", p)
}

// useSeparateWorker holds for the rest of the test.
func useSeparateWorker(t *testing.T) (pids string) {
	_, err := runOnPrism(t, func(s beam.Scope) { beam.Create(s, 0) }) // which settles Prism's own flags
	check(t, err)
	flags, pids := separateWorker(t)
	for name, value := range flags {
		old := flag.Lookup(name).Value.String()
		t.Cleanup(func() { check(t, flag.Set(name, old)) })
		check(t, flag.Set(name, value))
	}
	return pids
}

func TestTreesAndFailures(t *testing.T) {
	pids := useSeparateWorker(t)
	huge := make([]float64, 2000)
	faults := []struct {
		pair pair
		want string
	}{
		{pair{0, []float64{1}, []float64{-1}}, "y must not be negative"},
		{pair{1, []float64{1}, nil}, "y has shape [0] but must have shape [n]"},
		{pair{2, huge, huge}, "memory"},
		{pair{3, []float64{1}, []float64{refuse}}, "the host refuses"},
		{pair{4, []float64{1}, []float64{crash}}, "steps_test.go:"},
	}
	var records []pair
	var want []probegen.GrowTree
	for i := range 40 {
		p := pair{X: []float64{float64(i), 1}, Y: []float64{3, float64(i)}}
		records, want = append(records, p), append(want, must(growPair(t.Context(), new(probegen.GrowCall), p)))
		if i < len(faults) {
			records = append(records, faults[i].pair)
		}
	}

	dir := t.TempDir()
	result, err := runOnPrism(t, func(s beam.Scope) {
		trees, failures := grow.Apply(s, beam.Reshuffle(s, beam.CreateList(s, records)))
		write(s, resultsOf(dir, "kept"), beam.ParDo(s, &keepFn{}, trees))
		write(s, resultsOf(dir, "moved"), beam.Reshuffle(s, trees))
		write(s, failuresOf(dir, "moved"), beam.Reshuffle(s, failures))
		write(s, resultsOf(dir, "sum"), aotbeam.Sum(s, trees))
		write(s, resultsOf(dir, "keyed"), beam.ParDo(s, withKey, aotbeam.SumPerKey(s, beam.ParDo(s, byParity, trees))))
		write(s, resultsOf(dir, "none"), aotbeam.Sum(s, beam.CreateList(s, []probegen.GrowTree{})))
	})
	check(t, err)
	if len(must(os.ReadFile(pids))) == 0 {
		t.Error("no worker was started")
	}
	equal(t, "results", counter(result, "grow", "results"), 40)
	equal(t, "failures", counter(result, "grow", "failures"), 5)

	for _, name := range []string{"kept", "moved"} {
		trees, _ := written[probegen.GrowTree](t, resultsOf(dir, name))
		slices.SortFunc(trees, func(a, b probegen.GrowTree) int { return cmp.Compare(a.Vector[0], b.Vector[0]) })
		equal(t, name, trees, want)
	}
	failures, _ := written[aotbeam.Failure[pair]](t, failuresOf(dir, "moved"))
	equal(t, "failures", len(failures), len(faults))
	for _, f := range failures {
		equal(t, "a failure's record", f.Record, faults[f.Record.ID].pair)
		contains(t, f.Error, faults[f.Record.ID].want)
	}

	// The sum of i is 780, and that of its square 20,540.
	total := want[39]
	total.Vector, total.Count = []float64{1560, 80}, 80
	total.Matrix.Data = []float64{4680, 41080, 240, 1560}
	total.Cube.Data = total.Matrix.Data
	total.Layers = []probegen.Layer{{W: []float32{1560, 80}}, {W: []float32{120, 780}}}
	sums, _ := written[probegen.GrowTree](t, resultsOf(dir, "sum"))
	equal(t, "the sum", sums, []probegen.GrowTree{total})

	perKey, _ := written[keyed](t, resultsOf(dir, "keyed"))
	vectors := map[string][]float64{}
	for _, k := range perKey {
		vectors[k.Key] = k.Tree.Vector
	}
	equal(t, "the sums by key", vectors, map[string][]float64{"even": {760, 40}, "odd": {800, 40}})

	_, files := written[probegen.GrowTree](t, resultsOf(dir, "none"))
	equal(t, "files of the sum of nothing", files, 0)
}

var scale = aotbeam.NewStepWith("scale", func(_ context.Context, buffer *[]float32, by []float32, x []float32) ([]float32, error) {
	*buffer = (*buffer)[:0]
	for i := range x {
		*buffer = append(*buffer, by[i]*x[i])
	}
	return *buffer, nil
})

func TestBareSlices(t *testing.T) {
	useSeparateWorker(t)
	dir := t.TempDir()
	_, err := runOnPrism(t, func(s beam.Scope) {
		scaled, _ := scale.Apply(s, beam.Create(s, []float32{2, 3}), beam.Reshuffle(s, beam.Create(s, []float32{1, 2}, []float32{3, 4})))
		write(s, resultsOf(dir, "sum"), aotbeam.Sum(s, beam.Reshuffle(s, scaled)))
	})
	check(t, err)
	sums, _ := written[[]float32](t, resultsOf(dir, "sum"))
	equal(t, "the sum", sums, [][]float32{{8, 18}})
}

func TestSumOfUnlikeShapesFailsTheJob(t *testing.T) {
	_, err := runOnPrism(t, func(s beam.Scope) {
		trees, _ := grow.Apply(s, beam.Create(s, pair{X: []float64{1}, Y: []float64{1}}, pair{X: []float64{1, 2}, Y: []float64{1, 2}}))
		aotbeam.Sum(s, trees)
	})
	if err == nil {
		t.Fatal("the job did not fail")
	}
	contains(t, err.Error(), "cannot sum Vector: it has the shape [1] in one record, and [2] in another")
}

// calls holds each Call that the step counted has used.
var calls sync.Map

var counted = aotbeam.NewStep("counted", func(ctx context.Context, c *probegen.GrowCall, i int64) (uint64, error) {
	calls.Store(weak.Make(c), nil)
	tree, err := growPair(ctx, c, pair{X: []float64{float64(i)}, Y: []float64{1}})
	return tree.Count, err
})

func TestCallsOutliveBundlesButNotJobs(t *testing.T) {
	calls.Clear()
	const records = 30
	stream := teststream.NewConfig()
	for i := range int64(records) { // each makes a bundle
		check(t, stream.AddElements(1000*i, i))
		check(t, stream.AdvanceWatermark(1000*i+1))
	}
	dir := t.TempDir()
	_, err := runOnPrism(t, func(s beam.Scope) {
		counts, _ := counted.Apply(s, teststream.Create(s, stream))
		beam.ParDo(s, &draftFn{To: resultsOf(dir, "counts")}, counts)
	})
	check(t, err)

	count := func() (made, live int) {
		for key := range calls.Range {
			if made++; key.(weak.Pointer[probegen.GrowCall]).Value() != nil {
				live++
			}
		}
		return made, live
	}
	made, live := count()
	bundles := len(must(os.ReadDir(dir)))
	t.Logf("%d Calls served %d bundles", made, bundles)
	const atOnce = 8 // the most bundles that Prism runs
	if made == 0 || made > atOnce || bundles < 2*atOnce {
		t.Errorf("%d Calls served %d bundles", made, bundles)
	}
	for deadline := time.Now().Add(time.Minute); live > 0; _, live = count() {
		if time.Now().After(deadline) {
			t.Fatalf("%d Calls are still held after the job", live)
		}
		runtime.GC()
	}
}

func TestRegisteringTooLate(t *testing.T) {
	for want, late := range map[string]func(){
		"package-level variable": func() { aotbeam.NewStep("late", growPair) },
		"in an init function":    aotbeam.Register[series],
	} {
		func() {
			defer func() { contains(t, fmt.Sprint(recover()), want) }()
			late()
		}()
	}
}
