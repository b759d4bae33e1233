package launches

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes"
	"github.com/aotc/aotc/ptx"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

// predict lists the launches outside the host's loops, as the formulas give them.
func (d *describer) predict(steps []ptx.Step, at place) (launches []string) {
	for _, s := range steps {
		if len(at.probes) == 0 {
			break
		}
		if tasks, _ := at.probes[0].integer(d.tasks(s)); s.Kernel != nil && tasks > 0 && !s.Rare {
			blocks, _ := d.shape(s)
			launches = append(launches, fmt.Sprint(s.Kernel.Name, " ", at.probes[0].sample(d.given(at.known, blocks)).value))
		}
		for i, inner := range s.Blocks {
			if s.Instr.Kind == loop.Switch {
				launches = append(launches, d.predict(inner, d.where(at, d.chooses(s.Instr, i)))...)
			}
		}
	}
	return launches
}

func TestFormulasGiveTheLaunchesThatAreMade(t *testing.T) {
	type array = aot.Array
	for name, f := range map[string]func(x array) array{
		"elementwise": array.Sin,
		"sums":        func(x array) array { return x.Sum(0).Max().Add(x.Sum(1)) },
		"a product":   func(x array) array { return x.Dot(x.Transpose()) },
		"a sort":      func(x array) array { return x.Sort(1) },
		"a solve":     func(x array) array { return linalg.SolveLower(x.Dot(x.Transpose()), x) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			traced := testkit.Trace(t, "x:f32[n,d]", f)
			traced.Archs = nil
			program := must(must(passes.GPU.Fuse(must(traced.Funcs()))).LowerForGPU())
			d, outline := &describer{reading: read(program, traced.Func.Sizes, scalarNames(traced.Export))}, must(ptx.Outline(program))
			for _, shape := range [][2]int{{3, 5}, {33, 20_000}, {150, 70}} {
				var made []string
				for _, l := range gpufit.Record(t, traced, gpufit.Random(1, shape[:]...)) {
					made = append(made, fmt.Sprint(l.Kernel, " ", l.Blocks))
				}
				sizes := newProbe(map[string]int64{"n": int64(shape[0]), "d": int64(shape[1])})
				predicted := d.predict(outline, place{probes: []*probe{sizes}, known: facts{}})
				rest := made
				for _, launch := range predicted {
					at := slices.Index(rest, launch)
					if at < 0 {
						t.Fatalf("at %v the formulas give %q, but the launches were %q", shape, predicted, made)
					}
					rest = rest[at+1:]
				}
				if len(predicted) == 0 {
					t.Errorf("at %v the formulas give none of %q", shape, made)
				}
			}
		})
	}
}

func TestSimplifyingKeepsTheValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...int64) int64 { return from[random.IntN(len(from))] }
	for range testkit.Amount(3000, 100_000) {
		type pair struct {
			formula *term
			value   ir.Scalar
		}
		ts, p := terms{}, newProbe(map[string]int64{"m": pick(0, 1, 7, 64), "n": pick(0, 2, 33, 100)})
		constant := func(n int64) pair { return pair{ts.int(n), ir.Scalar(n)} }
		apply := func(fn ir.Fn, to ir.DType, args ...pair) pair {
			formula := ts.apply(fn, to, ir.Map(args, func(x pair) *term { return x.formula })...)
			value := fn.Eval(args[len(args)-1].formula.to, to, ir.Map(args, func(x pair) ir.Scalar { return x.value })...)
			if got := p.sample(formula); got != (sample{value, true}) {
				t.Fatalf("%s of %v%v is %d, but it is taken to be %d:\n%s", fn, args, p, int64(value), int64(got.value), write([]line{{0, "%s", []*term{formula}}}, nil))
			}
			return pair{formula, value}
		}
		made := []pair{constant(pick(-1, 0, 1, 2)), constant(pick(3, 4, 31, 32, -32))}
		for _, name := range []string{"m", "n"} {
			made = append(made, pair{ts.variable(ir.I64, &leaf{role: size, name: name}), ir.Scalar(p.sizes[name])})
		}
		for range 5 {
			x, y := made[random.IntN(len(made))], made[random.IntN(len(made))]
			fns := []ir.Fn{ir.Add, ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Min, ir.Max, ir.And, ir.Shl, ir.Shr, ir.Lt, ir.Le, ir.Eq, ir.Ne, ir.Rem}
			switch fn := fns[random.IntN(len(fns))]; fn {
			case ir.Shl, ir.Shr:
				made = append(made, apply(fn, ir.I64, x, constant(pick(1, 2, 5))))
			case ir.Lt, ir.Le, ir.Eq, ir.Ne:
				made = append(made, apply(ir.Select, ir.I64, apply(ir.Not, ir.Bool, apply(fn, ir.Bool, x, y)), made[0], y))
			case ir.Rem: // stands for a division that rounds up
				made = append(made, apply(ir.Div, ir.I64, apply(ir.Sub, ir.I64, apply(ir.Add, ir.I64, x, y), constant(1)), y))
			default:
				made = append(made, apply(fn, ir.I64, x, y))
			}
		}
	}
}

// describe reports on a program of one size, n, that build makes.
func describe(build func(b *loop.Builder, n *loop.Instr)) string {
	b := loop.NewBuilder()
	build(b, b.Add(&loop.Instr{Kind: loop.Param, Type: loop.Scalar(ir.I64)}))
	return must(Describe(&export.Export{Func: &ir.Func{Sizes: []string{"n"}}}, &loop.Program{Body: b.Block}))
}

// launch gives each of some warps a loop.
func launch(b *loop.Builder, tasks, trips *loop.Instr) {
	b.Parallel(tasks, nil, func(b *loop.Builder, _ *loop.Instr) {
		b.For(b.Int(0), trips, 1, func(b *loop.Builder, _ *loop.Instr) { b.Do(loop.Poll, 0, b.Int(1)) })
	})
}

func TestReports(t *testing.T) {
	for want, build := range map[string]func(b *loop.Builder, n *loop.Instr){
		`
  k0 (scalars): min(ceil(n/512), 2048) blocks × 128 threads`: func(b *loop.Builder, n *loop.Instr) {
			launch(b, b.Apply(ir.Shr, b.Apply(ir.Add, n, b.Int(127)), b.Int(7)), b.Int(1))
		},
		`
  if n < 1000:
    k0 (scalars): 1 block × 32 threads
  if n >= 1000:
    k0 (scalars): 2 blocks × 128 threads
      warning: it cannot fill the card: 8 warps do all of its long work at n = 16777216`: func(b *loop.Builder, n *loop.Instr) {
			short := b.Apply(ir.Lt, n, b.Int(1000))
			b.If(short, func(b *loop.Builder) { launch(b, b.Int(1), n) })
			b.If(b.Apply(ir.Not, short), func(b *loop.Builder) { launch(b, b.Int(8), n) })
		},
		`
  if n <= 8:
    k0 (scalars): 2 blocks × 128 threads
  else if n <= 64:
    k0 (scalars): 16 blocks × 128 threads
  else:
    k0 (scalars): min(ceil(n/4), 2048) blocks × 128 threads`: func(b *loop.Builder, n *loop.Instr) {
			tiny, small := b.Apply(ir.Le, n, b.Int(8)), b.Apply(ir.Le, n, b.Int(64))
			tasks := b.Apply(ir.Select, tiny, b.Int(8), b.Apply(ir.Select, small, b.Int(64), n))
			b.Switch(tiny, 2, func(b *loop.Builder, i int) {
				b.Switch(small, 2-i, func(b *loop.Builder, _ int) { launch(b, tasks, b.Int(1)) })
			})
		},
		`
  for i1 from 0 up to n by 2:
    warning: each step has launches of its own, and at n = 16777216 none has more than 96 threads
    k0 (scalars): 1 block × 96 threads`: func(b *loop.Builder, n *loop.Instr) {
			b.For(b.Int(0), n, 2, func(b *loop.Builder, _ *loop.Instr) { launch(b, b.Int(3), b.Int(1)) })
		},
		`
  repeat:
    let v1 = 1 in the first step, and then 2*v1
    stop if n <= v1
    let t1 = SMs*(n/(2*v1))
    k0 (scalars): min(ceil(t1/4), 2048) blocks × 128 threads
    k0 (scalars): min(ceil((t1 & -t1)/4), 2048) blocks × 128 threads`: func(b *loop.Builder, n *loop.Instr) {
			width := b.Var(b.Int(1))
			b.Repeat(func(b *loop.Builder) {
				b.Do(loop.Exit, 0, b.Apply(ir.Le, n, b.Get(width)))
				b.Set(width, b.Apply(ir.Shl, b.Get(width), b.Int(1)))
				tasks := b.Apply(ir.Mul, b.Add(&loop.Instr{Kind: loop.Processors, Type: n.Type}), b.Apply(ir.Div, n, b.Get(width)))
				launch(b, tasks, b.Int(1))
				launch(b, b.Apply(ir.And, tasks, b.Apply(ir.Neg, tasks)), b.Int(1))
			})
		},
	} {
		if got := describe(build); got != strings.TrimPrefix(want, "\n")+"\n" {
			t.Errorf("got\n%swant%s", got, want)
		}
	}
}

func TestProbesKeepToWhatACallCouldBe(t *testing.T) {
	traced := testkit.Trace(t, "x:f32[n] y:f32[k,k]", func(x, y aot.Array) aot.Array { return x.Slice(0, 0, y.Dim(0)).Add(y) })
	n := ir.Name("n")
	got := fmt.Sprint(probes(traced.Export, []loop.Scratch{{Bytes: n.Mul(n).Mul(n)}}))
	// The scratch memory bounds n, and n bounds k.
	if want := "[ at k = 2048, n = 2048  at k = 8, n = 2048  at k = 8, n = 8]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
