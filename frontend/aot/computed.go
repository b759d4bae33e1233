package aot

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/aotc/aotc/ir"
)

// A computedSize is one that a call works out from data. It has a name from there to the end of the body being traced.
type computedSize struct {
	pos    ir.Pos
	label  string     // what messages call it, such as Nonzero@model.go:12
	region *ir.Region // of that body
}

// computed returns the size that is an i64 scalar, or 0 if that is negative.
func (g *Graph) computed(count Array) Dim {
	count = g.firstEqual(count)
	for b := g.builder(); b != nil; b = b.Parent {
		for _, s := range g.scopes[b.Region] {
			if s.count == count.v {
				return g.dim(ir.Name(s.name))
			}
		}
	}
	name := g.b.FreshSize()
	g.bind(name, count.v, len(g.b.Region.Ops), g.here().pos)
	return g.dim(ir.Name(name))
}

// bind makes name stand for count in the body being traced, after the first so many of its ops. The count is computed at pos.
func (g *Graph) bind(name string, count *ir.Value, first int, pos ir.Pos) {
	label := fmt.Sprintf("%s@%s:%d", cmp.Or(g.here().name, "size"), path.Base(pos.File), pos.Line)
	if g.labels[label]++; g.labels[label] > 1 {
		label += fmt.Sprintf("#%d", g.labels[label])
	}
	g.computedSizes[name] = &computedSize{pos: pos, label: label}
	g.open(scope{first: first, name: name, count: count, pos: pos})
}

// computedIn returns the computed sizes that some sizes mention.
func (g *Graph) computedIn(sizes ...ir.Size) (names []string) {
	if len(g.computedSizes) == 0 {
		return nil
	}
	for _, n := range sizes {
		names = append(names, slices.DeleteFunc(n.Names(), func(name string) bool { return g.computedSizes[name] == nil })...)
	}
	return names
}

var (
	boundName = regexp.MustCompile(`\$\d+`)
	// labelSerial tells apart the sizes of one line. A failed call has no need of it, and it would keep equal bodies from being shared.
	labelSerial = regexp.MustCompile(`(@\S+:\d+)#\d+`)
)

// labelled returns a text with each computed size called by its label.
func (g *Graph) labelled(text string) string {
	if g == nil || len(g.computedSizes) == 0 {
		return text
	}
	return boundName.ReplaceAllStringFunc(text, func(name string) string {
		if size := g.computedSizes[name]; size != nil {
			return size.label
		}
		return name
	})
}

// relabel rewords a build error for the computed sizes in it.
func (g *Graph) relabel(err *ir.Error) *ir.Error {
	err.Message, err.Remedy = g.labelled(err.Message), g.labelled(err.Remedy)
	return err
}

// needInScope returns n, which must not mention a size that was computed in a body that has ended.
func (g *Graph) needInScope(n ir.Size) ir.Size {
	for _, name := range g.computedIn(n) {
		if body, ended := g.ended[g.computedSizes[name].region]; ended {
			g.failToLeave(name, "the size "+n.String(), body)
		}
	}
	return n
}

// needToStay fails if one of the results of the body being traced has a size that it computes.
func (g *Graph) needToStay(results []*ir.Value) {
	for _, v := range results {
		for _, name := range g.computedIn(v.Shape...) {
			if g.computedSizes[name].region == g.b.Region {
				g.failToLeave(name, "a value of type "+v.String(), g.bodyCall.call)
			}
		}
	}
}

func (g *Graph) failToLeave(name, what string, body call) {
	place := fmt.Sprintf("the function given to %s on line %d", body.name, body.pos.Line)
	remedy := "keep the full size, with a mask and aot.Where; or write the elements into an array of a fixed size, with Set; or compute the size outside that function"
	message := fmt.Sprintf("%s cannot leave %s: %s is computed here, and may differ each time that the function runs", what, place, name)
	panic(&ir.Error{Pos: g.computedSizes[name].pos, Message: message, Remedy: remedy})
}

// A sizeCheck is an inequality between sizes, and the number of the failure that reports it.
type sizeCheck struct {
	small, large ir.Size
	pos          ir.Pos
	failure      int
}

func (g *Graph) sizeCheck(pos ir.Pos, small, large ir.Size, message string) sizeCheck {
	message = labelSerial.ReplaceAllString(g.labelled(message), "$1")
	return sizeCheck{small, large, pos, g.failure(ir.Error{}, pos, message+", but here those are {0} and {1}", 2)}
}

func (c sizeCheck) slack() ir.Size { return c.large.Sub(c.small) }

func (c sizeCheck) emit(b *ir.Builder) {
	b.Pos = c.pos
	small, large := b.DimValue(c.small), b.DimValue(c.large)
	b.Emit(ir.Attrs{Kind: ir.Assert, Index: c.failure}, []*ir.Value{b.Apply(ir.Le, small, large), small, large}, nil)
}
