package aotbeam

import (
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/typex"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
)

func init() {
	Register[partial]()
	register.Combiner2[partial, beam.T](&sumFn{})
}

// Sum adds up a collection, leaf by leaf, and returns a collection of one value of the same type. That type is made of
// numbers, bools, tensors, and structs, arrays and slices of those. Unless it is a step's, or has only numbers and
// slices, it needs [Register]. An empty collection gives an empty one, since nothing says what shape its zeros would have.
//
// Floats are added with about twice the digits of a float64, and rounded at the end. Integers are added exactly.
// A bool is true if any was. The job fails, with an error that names the leaf, if one has different shapes in
// two records, or if a sum of integers does not fit its type.
func Sum(s beam.Scope, trees beam.PCollection) beam.PCollection {
	refuseGroups("Sum", trees)
	if typex.IsKV(trees.Type()) {
		panic(fmt.Sprintf("aotbeam: Sum is given a collection of %v\n\tuse SumPerKey, or beam.DropKey", trees.Type()))
	}
	return beam.Combine(s.Scope("aotbeam.Sum"), newSumFn(trees.Type().Type()), trees)
}

// SumPerKey is [Sum] for each key of a collection of keys and values. Shapes may differ between keys.
func SumPerKey(s beam.Scope, pairs beam.PCollection) beam.PCollection {
	refuseGroups("SumPerKey", pairs)
	if !typex.IsKV(pairs.Type()) {
		panic(fmt.Sprintf("aotbeam: SumPerKey is given a collection of %v, which has no keys\n\tuse Sum, or a ParDo that returns a key and a value", pairs.Type()))
	}
	_, value := beam.ValidateKVType(pairs)
	return beam.CombinePerKey(s.Scope("aotbeam.SumPerKey"), newSumFn(value.Type()), pairs)
}

func refuseGroups(function string, col beam.PCollection) {
	if typex.IsCoGBK(col.Type()) {
		panic(fmt.Sprintf("aotbeam: %s is given a collection of %v\n\tuse SumPerKey in place of GroupByKey", function, col.Type()))
	}
}

// A partial is the sum of some records. It has no leaves until it has had one.
type partial struct{ Leaves []total }

// A sumFn is the CombineFn. It writes only to its first accumulator, which shares no memory with anything else.
type sumFn struct {
	Type beam.EncodedType

	tree  *tree
	route route // room for a walk
	shape []int // room for a leaf's
}

func newSumFn(t reflect.Type) *sumFn {
	fn := &sumFn{Type: beam.EncodedType{T: t}}
	if err := fn.Setup(); err != nil {
		panic(err.Error())
	}
	return fn
}

func (fn *sumFn) Setup() (err error) {
	bare := fn.Type.T
	for bare.Kind() == reflect.Slice && bare.Name() == "" {
		bare = bare.Elem()
	}
	if !isScalar(bare) || bare.PkgPath() != "" { // or Beam's own coders will do
		if _, err := codecOf(bare); err != nil {
			return err
		}
	}
	if fn.tree, err = newTree(fn.Type.T, ""); err != nil {
		return fmt.Errorf("aotbeam: cannot sum %v: %w", fn.Type.T, err)
	}
	fn.route = make(route, 0, 8) // a deeper tree costs only allocations
	return nil
}

func (fn *sumFn) CreateAccumulator() partial { return partial{} }

func (fn *sumFn) AddInput(p partial, record beam.T) (partial, error) {
	next := 0
	err := fn.tree.walk(addressable(reflect.ValueOf(record)), fn.route, func(f form, leaf reflect.Value, at route) error {
		shape, elements, err := f.read(leaf, fn.shape[:0])
		if err != nil {
			return fmt.Errorf("aotbeam: cannot sum %s: it %w", at.String(), err)
		}
		fn.shape = shape
		// Only a first record has more leaves than p, since another's list would not have matched.
		if next == len(p.Leaves) {
			p.Leaves = append(p.Leaves, newTotal(at.String(), shape, elements))
		}
		next++
		return p.Leaves[next-1].add(shape, elements)
	})
	return p, err
}

func (fn *sumFn) MergeAccumulators(p, other partial) (partial, error) {
	for i, leaf := range other.Leaves {
		if i == len(p.Leaves) {
			p.Leaves = append(p.Leaves, leaf.zero())
		}
		if err := p.Leaves[i].merge(&leaf); err != nil {
			return p, err
		}
	}
	return p, nil
}

func (fn *sumFn) ExtractOutput(p partial) (beam.T, error) {
	sum := reflect.New(fn.Type.T).Elem()
	if len(p.Leaves) == 0 {
		return sum.Interface(), nil
	}
	next := 0
	err := fn.tree.walk(sum, fn.route, func(f form, leaf reflect.Value, _ route) error {
		t := &p.Leaves[next]
		next++
		f.allocate(leaf, t.Shape, t.count())
		_, elements, err := f.read(leaf, nil)
		if err != nil {
			return err
		}
		return t.store(elements)
	})
	return sum.Interface(), err
}
