// Package simplify shrinks a program without changing its results: it folds
// constants, shares equal ops, hoists invariants out of loops and drops what is
// unused. Floats keep their IEEE meaning, so x+0 and x*0 stay.
package simplify

import (
	"fmt"
	"strings"

	"github.com/aotc/aotc/ir"
)

// maxRounds bounds the work. A round that prunes a loop can expose more to the next.
const maxRounds = 6

// Func returns f simplified.
func Func(f *ir.Func) *ir.Func {
	for range maxRounds {
		before := weight(f)
		if f = Prune(rewrite(f)); weight(f) == before {
			break
		}
	}
	return f
}

func weight(f *ir.Func) (n int) {
	f.Body.Walk(func(op *ir.Op) { n += 1 + len(op.Args) + len(op.Results) })
	return n
}

func rewrite(f *ir.Func) *ir.Func {
	s := simplifier{seen: map[key][]*ir.Value{}, numbers: map[*ir.Value]int{}}
	return f.Rebuild(func(b *ir.Builder, params []*ir.Value) []*ir.Value {
		b.Rewrite = s.emit
		return b.InlineWith(f.Body, params, control)
	})
}

type simplifier struct {
	seen    map[key][]*ir.Value
	numbers map[*ir.Value]int
}

type key struct {
	region *ir.Region
	op     string
}

func (s *simplifier) emit(b *ir.Builder, op *ir.Op) []*ir.Value {
	if op.Kind == ir.Assert {
		if ok, known := op.Args[0].Uniform(); known && ok != 0 {
			return nil
		}
	}
	if op.Kind < ir.Scan {
		if v := fold(b, op); v != nil {
			return []*ir.Value{v}
		}
	}
	b = hoist(b, op)
	if len(op.Regions) > 0 || op.Kind == ir.Callback {
		return b.Append(op)
	}
	k := key{b.Region, s.describe(op)}
	if _, ok := s.seen[k]; !ok {
		s.seen[k] = b.Append(op)
	}
	return append([]*ir.Value(nil), s.seen[k]...)
}

// describe returns text that is equal for ops that give the same results.
func (s *simplifier) describe(op *ir.Op) string {
	var text strings.Builder
	attrs := op.Attrs
	if op.Kind == ir.Assert {
		attrs.Index = 0 // a second check of one condition cannot fail
	}
	fmt.Fprint(&text, attrs, op.Data, ir.Types(op.Results))
	for _, v := range op.Args {
		if s.numbers[v] == 0 {
			s.numbers[v] = len(s.numbers) + 1
		}
		fmt.Fprint(&text, " ", s.numbers[v])
	}
	return text.String()
}

// hoist returns the builder that op belongs in. Work that is the same on every
// step leaves a loop, so that differentiation does not repeat it.
//
//	scan(h, xs; w) { e = exp w; mul h, e }  =>  e = exp w; scan(h, xs; e) { mul h, e }
//
// Ops that can fail or take unbounded time stay inside: the loop may run zero times.
func hoist(b *ir.Builder, op *ir.Op) *ir.Builder {
	if op.Contains(ir.Is(ir.While, ir.Sized, ir.Assert, ir.Callback, ir.Record, ir.Replay)) {
		return b
	}
	for ; b.Repeats; b = b.Parent {
		for _, v := range op.Args {
			if v.Owner == b.Region {
				return b
			}
		}
	}
	return b
}
