package emit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
)

// A Call is a call of a function that equal work shares. The caller passes it sizes, values and views, and
// gets back what stands for each inside the function. What the function's code will depend on, such as types,
// constants and unit strides, goes into a key. The code is built only for the first call with that key.
//
//	c := s.NewCall("scale")
//	x, n, by := c.Value(x), c.Size(n), c.Value(by)
//	c.Emit(func(s Scope) []*loop.Instr { ... x, n, by ... })
type Call struct {
	caller Scope
	name   string
	key    strings.Builder
	rare   bool

	names        []string // of the function's sizes
	sizes        ir.Shape // what the caller gives for those
	args, params []*loop.Instr
}

// A function is what the calls with one key share. It takes sizes, then values, and then the address of each slot of its frame.
type function struct {
	*loop.Func
	used    []int // the places of those that it reads, which are all that is passed
	frame   *buffer.Frame
	results []ir.DType   // its scalars, each of which it leaves in a word of its last slot
	report  *loop.Report // in terms of its own sizes
}

// MayCall reports whether code here can call a function.
func (s Scope) MayCall() bool { return s.Calls && !s.InLane }

// NewCall starts a call, where [Scope.MayCall]. The name says what sort of function it is.
func (s Scope) NewCall(name string) *Call {
	if !s.MayCall() {
		panic(fmt.Sprintf("a GPU or a lane cannot call the function %q; ask MayCall first, and otherwise emit its loops in place", name))
	}
	c := &Call{caller: s, name: name}
	c.Note(name)
	c.NotePos(s.B.Pos)
	return c
}

// NotePos adds to the key a position that the function's instructions will have, if the program is to be profiled.
func (c *Call) NotePos(pos *ir.Pos) {
	if p := c.caller.program; p.Profiled && pos != nil {
		if p.positions[*pos] == 0 {
			p.positions[*pos] = len(p.positions) + 1
		}
		c.Note("at " + strconv.Itoa(p.positions[*pos]))
	}
}

// Note adds to the key something else that the function's code depends on.
func (c *Call) Note(text string) { c.key.WriteString(text + ";") }

// Bind gives the function a size of this name.
func (c *Call) Bind(name string, n ir.Size) ir.Size {
	c.names, c.sizes = append(c.names, name), append(c.sizes, n)
	c.Note(name)
	return ir.Name(name)
}

// Unknown passes a size of which the function knows nothing, even if it is a constant.
func (c *Call) Unknown(n ir.Size) ir.Size { return c.Bind("%"+strconv.Itoa(len(c.names)), n) }

// Size passes a size. The function knows it if it is a constant, and knows if it has been passed already.
func (c *Call) Size(n ir.Size) ir.Size {
	if _, static := n.Static(); !static {
		i := slices.IndexFunc(c.sizes, n.Equal)
		if i < 0 {
			return c.Unknown(n)
		}
		n = ir.Name(c.names[i])
	}
	c.Note(n.String())
	return n
}

// Value passes a scalar or a pointer. The function knows it if it is a constant, and knows if it has been passed already.
func (c *Call) Value(x *loop.Instr) *loop.Instr {
	if x.Kind == loop.Const {
		c.Note(x.Type.String() + " " + strconv.FormatUint(uint64(x.Data[0]), 16))
		return x
	}
	if i := slices.Index(c.args, x); i >= 0 {
		c.Note("argument " + strconv.Itoa(i))
		return c.params[i]
	}
	return c.Variable(x)
}

// Variable passes a scalar or a pointer of which the function knows only the type.
func (c *Call) Variable(x *loop.Instr) *loop.Instr {
	c.Note(x.Type.String())
	c.args, c.params = append(c.args, x), append(c.params, &loop.Instr{Kind: loop.Arg, Type: x.Type})
	return c.params[len(c.params)-1]
}

// Stride passes a stride, of which the function knows only whether it is 1.
func (c *Call) Stride(n ir.Size) ir.Size {
	if n.Is(1) {
		return c.Size(n)
	}
	return c.Unknown(n)
}

// Emit adds the call, and returns the scalars that the function's body does. Nil ones stay nil.
func (c *Call) Emit(body func(Scope) []*loop.Instr) []*loop.Instr {
	s := c.caller
	var soleTask *loop.Instr
	if s.soleTask != nil {
		soleTask = c.Value(s.soleTask)
	}
	f := s.functions[c.key.String()]
	if f == nil {
		f = c.build(soleTask, body)
		s.functions[c.key.String()] = f
	}
	with := map[string]ir.Size{}
	for i, name := range c.names {
		with[name] = c.sizes[i]
	}
	s.Report.Include(*f.report, with)
	for _, n := range f.frame.Sizes {
		s.Frame.Uses(n.Subst(with))
	}
	// The function borrows its scratch memory. So a call takes no more than its code would have in its place, and
	// a warm call of the export has the memory for a branch that it has not yet taken.
	slots := ir.Map(f.frame.Slots, func(own *buffer.Slot) *buffer.Slot { return s.Frame.TakeBytes(own.Bytes.Subst(with)) })
	args := slices.Concat(c.args, ir.Map(slots, func(slot *buffer.Slot) *loop.Instr { return slot.Pointer(ir.Bool) }))
	s.B.Add(&loop.Instr{Kind: loop.Call, Callee: f.Func, Rare: c.rare, Args: ir.Map(f.used, func(i int) *loop.Instr {
		if i < len(c.sizes) {
			return s.Size(c.sizes[i])
		}
		return args[i-len(c.sizes)]
	})})
	results := make([]*loop.Instr, len(f.results))
	for i, t := range f.results {
		if t != noResult {
			results[i] = s.B.Load(resultWord(s.B, slots[len(slots)-1], t, i), 1, nil)
		}
	}
	for _, slot := range slots {
		slot.Free()
	}
	return results
}

const (
	wordBytes = 8
	noResult  = ^ir.DType(0)
)

func resultWord(b *loop.Builder, slot *buffer.Slot, t ir.DType, i int) *loop.Instr {
	return b.Offset(slot.Pointer(t), b.Int(int64(i*wordBytes/t.Bytes())))
}

func (c *Call) build(soleTask *loop.Instr, body func(Scope) []*loop.Instr) *function {
	b := newBuilder(c.caller.Machine)
	b.Pos = c.caller.B.Pos
	f := &function{Func: &loop.Func{Name: c.name, Body: b.Block}, frame: new(buffer.Frame), report: new(loop.Report)}
	s := Scope{program: c.caller.program, Frame: f.frame, Report: f.report, names: map[string]*loop.Instr{}, soleTask: soleTask}
	var params []*loop.Instr
	for _, name := range c.names {
		s.names[name] = &loop.Instr{Kind: loop.Arg, Type: loop.Scalar(ir.I64)}
		params = append(params, s.names[name])
	}
	params = append(params, c.params...)

	code := b.Nest(func(b *loop.Builder) { f.leave(b, body(s.In(b))) })
	for _, slot := range f.frame.Slots {
		params = append(params, &loop.Instr{Kind: loop.Arg, Type: loop.Pointer(ir.Bool)})
		slot.Locate(b, params[len(params)-1], b.Int(0))
	}
	b.Block.Instrs = append(b.Block.Instrs, code.Instrs...)

	read := map[*loop.Instr]bool{}
	b.Block.Walk(func(in *loop.Instr) {
		for _, arg := range in.Args {
			read[arg] = true
		}
	})
	for i, param := range params {
		if read[param] {
			f.used, f.Params = append(f.used, i), append(f.Params, param)
		}
	}
	s.built.Funcs = append(s.built.Funcs, f.Func)
	return f
}

// leave stores the function's scalars where its callers will look for them.
func (f *function) leave(b *loop.Builder, results []*loop.Instr) {
	slot := &buffer.Slot{Bytes: ir.Int(wordBytes * len(results))}
	f.results = slices.Repeat([]ir.DType{noResult}, len(results))
	for i, x := range results {
		if x != nil {
			f.results[i] = x.Type.DType
			b.Store(resultWord(b, slot, x.Type.DType, i), x, nil)
		}
	}
	if slices.ContainsFunc(results, func(x *loop.Instr) bool { return x != nil }) {
		f.frame.Slots = append(f.frame.Slots, slot)
	}
}

// View passes an array whose shape the function knows already, as the given one.
func (c *Call) View(v *buffer.View, shape ir.Shape) *buffer.View {
	inside := buffer.Dense(c.Variable(v.Pointer), shape)
	dense := buffer.Dense(nil, v.Shape)
	for axis, stride := range v.Strides {
		if own := stride.Equal(dense.Strides[axis]) || v.Shape[axis].Is(1); own {
			c.Note("dense")
		} else {
			inside.Strides[axis] = c.Size(stride)
		}
	}
	inside.Ahead, inside.Padded = c.Size(v.Ahead), v.Padded
	c.Note(fmt.Sprint(v.Padded))
	return inside
}
