package product

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Dot stores a batch of products in out, or adds them to it. After the batch's axes, the left operand has so many that make up its rows, and the rest make up its columns.
// The result has a stride of 1 along one of its last two axes, and along the last if the left operand is not a plain matrix.
func Dot(w *code.Writer, left, right, out *buffer.View, rowAxes int, adds bool) {
	rank := len(out.Shape) - 2
	if !out.Strides[rank+1].Is(1) {
		left, right, out = transposed(right), transposed(left), transposed(out)
	}
	m, k, n := out.Shape[rank], right.Shape[rank], out.Shape[rank+1]
	long := out.DType() == ir.F32 && !k.AtMost(ir.Int(longDepth))
	inner := ir.Map(ir.Range(rank, len(left.Shape)), func(axis int) Axis { return Axis{w.Dim(left.Shape[axis]), w.Dim(left.Strides[axis])} })
	first := &buffer.View{Pointer: left.Pointer, Shape: left.Shape[:rank], Strides: left.Strides[:rank]}
	batch := code.Batch{Writer: w, Shape: out.Shape[:rank], Arrays: []*buffer.View{first, right, out}}
	if !w.MayShare(w.Estimate(out.Shape.Elements().Mul(k))) {
		w.Scope = w.Confine(w.B)
	}
	batch.Each(m.Mul(k).Mul(n), func() func(code.Item) {
		return func(item code.Item) {
			p := Of(item[2], item[0], item[1], w.Dim(m), w.Dim(k), w.Dim(n))
			p.Left.Rows, p.Left.Columns, p.long, p.adds = inner[:rowAxes], inner[rowAxes:], long, w.Bool(adds)
			if w.Confined() || k.AtMost(ir.Int(2*tuning.RunDepth-1)) {
				p.share()
			} else {
				p.inRuns()
			}
		}
	})
}

func transposed(v *buffer.View) *buffer.View {
	last := len(v.Shape) - 1
	order := append(ir.Range(0, last-1), last, last-1)
	return &buffer.View{Pointer: v.Pointer, Shape: v.Shape.Pick(order), Strides: v.Strides.Pick(order)}
}

// inRuns gives threads a run of the terms each, if the sums are long and too few to share out.
// The gradient of a weight by a long batch is such a product.
func (p Product) inRuns() {
	w := p.writer()
	p.passTo(w.Function("runs of a matrix product")).Body(func() {
		few := code.Work(p.M, p.N).AtMost(tuning.FewResults).And(p.K.AtLeast(2 * tuning.RunDepth))
		w.IfElse(few.Not(), p.share, func() {
			depth := p.K.CeilDiv(p.K.Over(tuning.RunDepth).Min(w.Int(tuning.MaxArrayRuns))).RoundUp(tuning.PanelDepth)
			runs, size := p.K.CeilDiv(depth), p.M.Mul(p.N)
			w.WithScratch(p.Out.DType(), runs.Mul(size), func(partials code.Num) {
				w.Tasks(runs, code.Work(size, p.K).Scaled(tuning.MultiplyCost), 1, func(from, to code.Num) {
					w.For(from, to, func(i code.Num) {
						run := p
						run.first, run.K = i.Mul(depth), p.K.Sub(i.Mul(depth)).Min(depth)
						run.Out, run.adds = code.Rows(partials.Move(i.Mul(size)), p.N), w.Bool(false)
						run.piece(w.Int(0), p.M, w.Int(0), p.N)
					})
				})
				p.addRuns(code.Rows(partials, size), runs)
			})
		})
	})
}

// addRuns adds up the partial products, of which each is a row.
func (p Product) addRuns(partials code.Matrix, runs code.Num) {
	w, wide := p.writer(), p.Out.DType()
	if wide.IsFloat() {
		wide = ir.F64
	}
	w.For(w.Int(0), p.M, func(i code.Num) {
		w.Steps(w.Int(0), p.N, p.lanes(), func(j code.Num) {
			only, sum := w.First(p.N.Sub(j), p.lanes()), w.Var(w.Float(wide, 0).Splat(p.lanes()))
			w.If(p.adds, func() { sum.Set(only.Load(p.Out.Address(i, j)).As(wide)) })
			w.For(w.Int(0), runs, func(run code.Num) { sum.Add(only.Load(partials.Address(run, i.Mul(p.N).Add(j))).As(wide)) }).Short()
			only.Store(p.Out.Address(i, j), sum.Get().As(p.Out.DType()))
		})
	})
}
