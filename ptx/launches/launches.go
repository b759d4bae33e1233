// Package launches tells people what a program does on a GPU: each kernel's blocks and threads as
// formulas, within the host's loops and branches, with a warning where the card would be idle. It is
// part of the compiler and is not offered to programs.
//
// It reads all that from the loop IR, so a new kernel needs to do nothing to be described.
// read.go makes a formula (term.go) of each scalar, simplify.go and facts.go tidy those, and print.go names their
// shared parts. probe.go works them out at sample sizes, for warn.go.
package launches

import (
	"cmp"
	"fmt"
	"math/bits"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/ptx"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// processorsName stands for the number of multiprocessors.
const processorsName = "SMs"

// Describe returns the report on an export, from its program for a GPU. Each line is indented.
func Describe(e *export.Export, p *loop.Program) (string, error) {
	outline, err := ptx.Outline(p)
	if err != nil {
		return "", err
	}
	d := &describer{reading: read(p, e.Func.Sizes, scalarNames(e)), purposes: p.Purposes}
	d.steps(outline, place{depth: 1, probes: probes(e, p.Scratch), known: facts{}})
	if len(d.lines) == 0 {
		return "  no kernels\n", nil
	}
	return write(d.lines, d.names), nil
}

// scalarNames returns the names of the words that follow the sizes. Only those of scalars are ever shown.
func scalarNames(e *export.Export) (names []string) {
	for _, leaf := range export.Leaves(e.Params...) {
		if leaf.Form != export.Dim {
			names = append(names, leaf.Name)
		}
	}
	return names
}

type describer struct {
	*reading
	purposes map[*loop.Instr]string
	lines    []line
}

// A place is a point in the host's loops and branches.
type place struct {
	depth  int
	probes []*probe // those that may reach it
	known  facts
}

// where returns the place that is reached if p holds.
func (d *describer) where(at place, p *term) place {
	at.probes = slices.DeleteFunc(slices.Clone(at.probes), func(pr *probe) bool { return !pr.allows(p) })
	at.known = d.assume(at.known, d.given(at.known, p))
	return at
}

func (at place) deeper() place {
	at.depth++
	return at
}

func (d *describer) say(at place, format string, terms ...*term) {
	d.lines = append(d.lines, line{at.depth, format, ir.Map(terms, func(t *term) *term { return d.given(at.known, t) })})
}

// words returns a term that prints as some text. A file's name cannot be part of a format.
func (d *describer) words(text string) *term {
	return d.variable(ir.I64, &leaf{role: parameter, name: text})
}

// matters reports whether a step launches anything, or waits.
func matters(s ptx.Step) bool {
	return s.Waits || s.Blocks == nil && s.Instr.Kind != loop.Exit || slices.ContainsFunc(slices.Concat(s.Blocks...), matters)
}

func (d *describer) steps(steps []ptx.Step, at place) {
	for _, s := range steps {
		switch in := s.Instr; {
		case s.Kernel != nil:
			d.launch(s, at)
		case in.Kind == loop.Exit && s.Waits:
			d.say(at, "wait for the card, which says whether to stop")
		case in.Kind == loop.Exit:
			d.say(at, "stop if %s", d.value(in.Args[0]))
		case in.Kind == loop.Fetch:
			d.say(at, "wait for the card, which gives the size %s%s", d.value(in), d.words(position(in.Pos)))
		case !matters(s):
		case in.Kind == loop.Switch:
			d.choose(s, at, firstArm)
		case s.Blocks != nil:
			d.hostLoop(s, at)
		default:
			d.say(at, "wait for the card, for a %s", d.words(in.Kind.String()+position(in.Pos)))
		}
	}
}

// choose describes a Switch. The opening is the format of its first condition.
func (d *describer) choose(s ptx.Step, at place, opening string) {
	order := ir.Range(0, len(s.Blocks))
	if s.Instr.Args[0].Type.DType == ir.Bool {
		slices.Reverse(order) // true comes first
	}
	if s.Waits {
		d.say(at, "wait for the card, which chooses a branch%s", d.words(position(s.Instr.Pos)))
		for number, i := range order {
			if slices.ContainsFunc(s.Blocks[i], matters) {
				d.say(at, "in branch %s:", d.int(int64(number+1)))
				d.steps(s.Blocks[i], at.deeper())
			}
		}
		return
	}
	said := 0
	for _, i := range order {
		p, inner := d.given(at.known, d.chooses(s.Instr, i)), slices.DeleteFunc(slices.Clone(s.Blocks[i]), isIdleBranch)
		inside := d.where(at, d.chooses(s.Instr, i))
		switch isLast := said == len(order)-1; {
		case p.equals(0) || !slices.ContainsFunc(inner, matters):
			continue
		case isLast && len(inner) == 1 && inner[0].Instr.Kind == loop.Switch && !inner[0].Waits:
			d.choose(inner[0], inside, laterArm)
		case p.equals(1) && opening == firstArm:
			d.steps(inner, at)
		case isLast || p.equals(1):
			d.say(at, "else:")
			d.steps(inner, inside.deeper())
		default:
			d.say(at, opening, p)
			d.steps(inner, inside.deeper())
		}
		said, opening = said+1, laterArm
	}
}

func isIdleBranch(s ptx.Step) bool { return s.Instr.Kind == loop.Switch && !matters(s) }

func (d *describer) hostLoop(s ptx.Step, at place) {
	in := s.Instr
	about := d.words(position(in.Pos))
	switch {
	case in.Kind == loop.Repeat:
		d.say(at, "repeat%s:", about)
	case in.N == 1:
		d.say(at, "for %s from %s up to %s%s:", d.value(in), d.value(in.Args[0]), d.value(in.Args[1]), about)
	default:
		d.say(at, "for %s from %s up to %s by %s%s:", d.value(in), d.value(in.Args[0]), d.value(in.Args[1]), d.int(in.N), about)
	}
	inside := d.where(at, d.apply(ir.Ne, ir.Bool, d.trips[in], d.int(0))).deeper()
	d.warnOfLoop(s, inside)
	d.steps(s.Blocks[0], inside)
}

func (d *describer) launch(s ptx.Step, at place) {
	if s.Waits {
		d.say(at, "wait for the card, which gives the size of the next launch")
	}
	what := []*loop.Instr{s.Instr}
	if s.Instr.Kind != loop.Parallel {
		what = slices.DeleteFunc(slices.Clone(s.Instr.Blocks[0].Instrs), func(in *loop.Instr) bool { return in.Kind.Has(loop.Pure) })
	}
	var pos *ir.Pos
	for _, in := range what {
		pos = cmp.Or(pos, in.Pos)
	}
	blocks, threads := d.shape(s)
	blocks = d.given(at.known, blocks)
	format := "%s: %s blocks × %s threads"
	if blocks.equals(1) {
		format = "%s: %s block × %s threads"
	}
	if s.Rare {
		format += ", only if a check fails"
	}
	if s.Kernel.Private {
		format += ", with private memory"
	}
	d.say(at, format, d.words(s.Kernel.Name+position(pos)+cmp.Or(d.purpose(what...), " (scalars)")), blocks, threads)
	d.warnOfLaunch(s, at.deeper())
}

// tasks returns their number in a launch.
func (d *describer) tasks(s ptx.Step) *term {
	if s.Instr.Kind != loop.Parallel {
		return d.int(1)
	}
	return d.value(s.Instr.Args[0])
}

// shape returns the blocks and threads that package plan gives a launch. It leaves out that a lone block may have fewer warps, unless that is certain.
func (d *describer) shape(s ptx.Step) (blocks, threads *term) {
	tasks, warps := d.tasks(s), d.int(int64(s.Kernel.Warps))
	if s.Kernel.Together {
		most := plan.MaxWarps / s.Kernel.Warps
		powerOfTwo := d.int(1 << (bits.Len(uint(most)) - 1))
		if blocks = d.do(ir.Min, tasks, powerOfTwo); !powerOfTwo.equals(int64(most)) {
			blocks = d.do(ir.Select, d.apply(ir.Le, ir.Bool, tasks, d.int(int64(most))), tasks, powerOfTwo)
		}
		return blocks, d.do(ir.Mul, d.int(plan.WarpSize), warps)
	}
	if tasks.high <= warps.low {
		return d.int(1), d.do(ir.Mul, d.int(plan.WarpSize), tasks)
	}
	return d.ceilDiv(d.do(ir.Min, tasks, d.int(plan.MaxWarps)), warps), d.do(ir.Mul, d.int(plan.WarpSize), warps)
}

// purpose says in parentheses what the first few of some instructions are for.
func (d *describer) purpose(instrs ...*loop.Instr) string {
	const most = 3
	var texts []string
	for _, in := range instrs {
		if text := d.purposes[in]; text != "" && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	switch {
	case len(texts) == 0:
		return ""
	case len(texts) > most:
		texts = append(texts[:most], fmt.Sprint("and ", len(texts)-most, " more"))
	}
	return " (" + strings.Join(texts, "; ") + ")"
}

func position(pos *ir.Pos) string {
	if pos == nil || pos.File == "" {
		return ""
	}
	return fmt.Sprintf(" at %s:%d", filepath.Base(pos.File), pos.Line)
}
