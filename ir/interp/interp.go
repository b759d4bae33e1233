// Package interp evaluates the array IR directly. It is slow and plain, so that
// compiled code can be checked against it. It is not offered to programs.
package interp

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aotc/aotc/ir"
)

// Array is a value: its elements in row-major order. Those that Run takes and gives are never modified.
type Array struct {
	DType ir.DType
	Shape []int
	Data  []ir.Scalar

	owned bool // see owner.go
}

// Failure is an Assert that did not hold.
type Failure struct {
	Index  int
	Values []int64
}

func (f *Failure) Error() string {
	return fmt.Sprintf("assertion %d failed with %v", f.Index, f.Values)
}

// Machine runs programs.
type Machine struct {
	// Host serves callbacks. It fills the elements of out.
	Host func(index int, in, out []Array) error
	// Prints holds the text of each Print.
	Prints [][]ir.Piece
	// Silent says to print nothing, for a call that has been made before.
	Silent bool
	// Work counts the elements computed so far. A Scatter counts only its updates,
	// as compiled code makes them in place.
	Work int64
	// TraceNaNs makes Run keep what FirstNaN needs.
	TraceNaNs bool
	// Names are those of the arguments, for FirstNaN.
	Names []string

	tracer    *tracer // nil unless NaNs are traced
	sizes     map[string]ir.Size
	log       [][]Array
	recording int
	given     map[int]Array // by each Give
	listings  map[*ir.Region]*listing
}

// Run evaluates f, in which derivatives and Vmap must have been expanded, with
// f.Sizes bound to sizes. What f gives with Give is in its place among the results.
func (m *Machine) Run(ctx context.Context, f *ir.Func, sizes []int, args []Array) ([]Array, error) {
	m.sizes, m.log, m.recording, m.tracer = map[string]ir.Size{}, nil, 0, nil
	m.given, m.listings = map[int]Array{}, map[*ir.Region]*listing{}
	for i, name := range f.Sizes {
		m.sizes[name] = ir.Int(sizes[i])
	}
	if !m.TraceNaNs {
		return m.body(ctx, f, args)
	}
	m.tracer = newTracer()
	results, err := m.body(ctx, f, m.tracer.arguments(args))
	if err != nil {
		return nil, err
	}
	m.tracer.results = results
	return ir.Map(results, Array.unmarked), nil
}

func (m *Machine) body(ctx context.Context, f *ir.Func, args []Array) ([]Array, error) {
	results, err := m.region(ctx, f.Body, args)
	if err != nil {
		return nil, err
	}
	for i := range results {
		results[i].owned = false
	}
	for _, i := range slices.Sorted(maps.Keys(m.given)) {
		results = slices.Insert(results, i, m.given[i])
	}
	return results, nil
}

func (m *Machine) size(s ir.Size) int {
	n, _ := s.Subst(m.sizes).Static()
	return int(n)
}

func (m *Machine) zeros(v *ir.Value) Array {
	shape := ir.Map(v.Shape, m.size)
	return Array{DType: v.DType, Shape: shape, Data: make([]ir.Scalar, elements(shape))}
}

func integer(n int) Array { return Array{DType: ir.I64, Data: []ir.Scalar{ir.Scalar(n)}} }

func (m *Machine) region(ctx context.Context, r *ir.Region, args ...[]Array) ([]Array, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	l := m.listingOf(r)
	env := l.env[:0]
	defer clear(l.env)
	for _, some := range args {
		env = append(env, some...)
	}
	for k, op := range r.Ops {
		given, operands := l.given[:len(op.Args)], len(op.Operands())
		for i, u := range l.args[k] {
			given[i] = env.get(u)
		}
		results, err := m.op(ctx, op, given[:operands:operands], given[operands:])
		if err != nil {
			return nil, err
		}
		env.disown(l.args[k], results)
		env = append(env, results[:len(op.Results)]...)
	}
	return ir.Map(l.results, env.get), nil
}

func (m *Machine) op(ctx context.Context, op *ir.Op, args, captures []Array) ([]Array, error) {
	switch op.Kind {
	case ir.Scan, ir.While:
		return m.loop(ctx, op, args, captures)
	case ir.Switch:
		return m.region(ctx, op.Regions[min(args[0].Data[0], ir.Scalar(len(op.Regions)-1))], captures)
	case ir.Sized:
		return m.bound(ctx, op, captures, max(int(args[0].Data[0]), 0))
	case ir.Tile:
		return m.tile(ctx, op, args, captures)
	case ir.Call:
		return m.call(ctx, op, args)
	case ir.Builtin:
		return m.opaque(op, args, m.size(op.Batch().Elements()), func(args []Array) ([]Array, error) {
			return m.builtin(ctx, op, args, ir.Map(op.Results, m.zeros), len(op.Batch()))
		})
	case ir.Assert:
		if args[0].Data[0] == 0 {
			return nil, &Failure{op.Index, ir.Map(args[1:], func(a Array) int64 { return int64(a.Data[0]) })}
		}
		return nil, nil
	case ir.Callback:
		return m.opaque(op, args, 1, func(args []Array) ([]Array, error) { return m.callback(op, args) })
	case ir.Print:
		return m.opaque(op, args, 1, func(args []Array) ([]Array, error) {
			m.print(op.Index, args)
			return nil, nil
		})
	case ir.Give:
		m.given[op.Index] = args[0].detached()
		return nil, nil
	case ir.Record:
		start := len(m.log)
		m.recording++
		_, err := m.region(ctx, op.Regions[0], captures)
		m.recording--
		return []Array{integer(start)}, err
	case ir.Replay:
		if len(op.Results) == 1 { // a callback with no results logs nothing
			return args[:1], nil
		}
		at := int(args[0].Data[0])
		return m.opaque(op, nil, 1, func([]Array) ([]Array, error) { return slices.Concat([]Array{integer(at + 1)}, m.log[at]), nil })
	case ir.StopGradient, ir.Undecided, ir.Root, ir.Logged:
		return args[:1], nil
	case ir.Adaptive:
		return m.region(ctx, op.Regions[0], captures)
	case ir.CustomJVP, ir.CustomVJP, ir.AsLinear:
		return m.region(ctx, op.Regions[0], args, captures)
	case ir.Worst:
		return ir.Map(op.Results, m.zeros), nil
	case ir.JVP, ir.VJP, ir.Vmap, ir.Reach:
		return nil, fmt.Errorf("%s must be expanded before it is interpreted", op.Kind)
	default:
		return []Array{m.array(op, args)}, nil
	}
}

func (m *Machine) call(ctx context.Context, op *ir.Op, args []Array) ([]Array, error) {
	outer := m.sizes
	defer func() { m.sizes = outer }()
	m.sizes = op.Callee.Binding(op.Sizes.Subst(outer))
	return m.region(ctx, op.Callee.Body, args)
}

// builtin fills results with what the definition gives for each index of so many leading axes.
func (m *Machine) builtin(ctx context.Context, op *ir.Op, args, results []Array, batchAxes int) ([]Array, error) {
	if batchAxes == 0 {
		item, err := m.call(ctx, op, args)
		for i, a := range item {
			copy(results[i].Data, a.Data)
		}
		return results, err
	}
	for i := range args[0].Shape[0] {
		row := func(a Array) Array { return a.row(i) }
		if _, err := m.builtin(ctx, op, ir.Map(args, row), ir.Map(results, row), batchAxes-1); err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (m *Machine) callback(op *ir.Op, args []Array) ([]Array, error) {
	if m.Host == nil {
		return nil, fmt.Errorf("%s: no host serves this callback", op.Pos)
	}
	out := ir.Map(op.Results, m.zeros)
	if m.recording > 0 && len(out) > 0 {
		m.log = append(m.log, out)
	}
	return out, m.Host(op.Index, ir.Map(args, Array.detached), out)
}

func (m *Machine) loop(ctx context.Context, op *ir.Op, args, captures []Array) ([]Array, error) {
	carries, xs := args[:op.Carries], args[op.Carries:]
	ys := ir.Map(op.Results[op.Carries:], m.zeros)
	more := func(int) bool { return carries[0].Data[0] != 0 }
	trips := 0
	if op.Kind == ir.Scan {
		trips = m.size(op.Sizes[0])
		more = func(n int) bool { return n < trips }
	}
	for n := 0; more(n); n++ {
		step := n
		if op.Reverse {
			step = trips - 1 - n
		}
		rows := ir.Map(xs, func(x Array) Array { return x.row(step) })
		m.tracer.enter(op, step)
		out, err := m.region(ctx, op.Regions[0], []Array{integer(step)}, carries, rows, captures)
		m.tracer.leave()
		if err != nil {
			return nil, err
		}
		carries = out[:op.Carries]
		for i, y := range ys {
			m.Work += int64(copy(y.row(step).Data, out[op.Carries+i].Data))
		}
	}
	return slices.Concat(carries, ys), nil
}

// bound runs op's region with its names bound to values.
func (m *Machine) bound(ctx context.Context, op *ir.Op, args []Array, values ...int) ([]Array, error) {
	outer := m.sizes
	defer func() { m.sizes = outer }()
	m.sizes = maps.Clone(outer)
	for i, name := range op.Names {
		m.sizes[name] = ir.Int(values[i])
	}
	return m.region(ctx, op.Regions[0], args)
}

func (m *Machine) tile(ctx context.Context, op *ir.Op, starts, captures []Array) ([]Array, error) {
	results := ir.Map(op.Results, m.zeros)
	n, width, runs := m.size(op.Sizes[0]), m.size(op.Sizes[1]), m.size(op.Sizes[2])
	tiles := (n + width - 1) / width
	for run := range runs {
		carries := starts
		for tile := run * tiles / runs; tile < (run+1)*tiles/runs; tile++ {
			start := tile * width
			out, err := m.bound(ctx, op, slices.Concat(carries, captures), start, min(width, n-start))
			if err != nil {
				return nil, err
			}
			carries = out[:op.Carries]
			for i, axis := range op.Axes {
				results[op.Carries+i].place(out[op.Carries+i], axis, start)
			}
		}
		for i, carry := range carries {
			copy(results[i].row(run).Data, carry.Data)
		}
	}
	return results, nil
}
