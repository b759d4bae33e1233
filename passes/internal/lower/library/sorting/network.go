package sorting

import (
	"math/bits"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// A network sorts the numbers in some vectors by Batcher's bitonic method: a fixed sequence of stages, each of which orders
// pairs of numbers. It keeps track of which place of the sequence each lane stands for, and so moves
// a number only to bring it beside its partner.
type network struct {
	vectors []code.Num
	places  [][]int
}

// inOrder returns the network whose sequence is the lanes of one vector after another.
func inOrder(vectors []code.Num, lanes int) *network {
	return &network{slices.Clone(vectors), slices.Collect(slices.Chunk(ir.Range(0, len(vectors)*lanes), lanes))}
}

// inAnyOrder returns one for numbers that are not sorted at all. Neighbours go to different vectors, since they are compared most often.
func inAnyOrder(vectors []code.Num, lanes int) *network {
	n := inOrder(vectors, lanes)
	for v, places := range n.places {
		for lane := range places {
			places[lane] = lane*len(vectors) + v
		}
	}
	return n
}

func (n *network) lanes() int { return len(n.places[0]) }

// sort sorts the whole sequence.
func (n *network) sort() {
	for length := 1; length < len(n.vectors)*n.lanes(); length *= 2 {
		n.merge(length)
	}
}

// merge merges each two neighbouring sorted runs of a length.
func (n *network) merge(length int) {
	n.stage(2*length - 1)
	for apart := length / 2; apart > 0; apart /= 2 {
		n.stage(apart)
	}
}

// find returns where a place is.
func (n *network) find(place int) (vector, lane int) {
	vector = slices.IndexFunc(n.places, func(places []int) bool { return slices.Contains(places, place) })
	return vector, slices.Index(n.places[vector], place)
}

// stage orders each place with the one that differs from it in the given bits.
func (n *network) stage(flip int) {
	if v, lane := n.find(n.places[0][0] ^ flip); v == 0 { // partners share a vector, so pairs of vectors trade halves
		for v := 0; v < len(n.vectors); v += 2 {
			n.exchange(v, v+1, 1<<(bits.Len(uint(lane))-1))
		}
	}
	for v := range n.vectors {
		if other, _ := n.find(n.places[v][0] ^ flip); other > v {
			n.order(v, other, flip)
		}
	}
}

// exchange applies [code.Exchange] to two vectors.
func (n *network) exchange(v, w, width int) {
	n.vectors[v], n.vectors[w] = code.Exchange(n.vectors[v], n.vectors[w], width)
	for lane := range n.lanes() {
		if lane&width == 0 {
			n.places[v][lane+width], n.places[w][lane] = n.places[w][lane], n.places[v][lane+width]
		}
	}
}

// order lines up the partners in two vectors, and leaves the lesser of each in the first.
func (n *network) order(v, w, flip int) {
	x := n.vectors[v]
	y := n.vectors[w].Shuffle(n.vectors[w], func(lane int) int { return slices.Index(n.places[w], n.places[v][lane]^flip) })
	n.vectors[v], n.vectors[w] = x.Lt(y).Choose(x, y), x.Lt(y).Choose(y, x)
	for lane, place := range n.places[v] {
		n.places[v][lane], n.places[w][lane] = min(place, place^flip), max(place, place^flip)
	}
}

// sequence returns the vectors that hold the sequence in order.
func (n *network) sequence() []code.Num {
	return ir.Map(ir.Range(0, len(n.vectors)), func(v int) code.Num {
		wanted := ir.Range(v*n.lanes(), (v+1)*n.lanes())
		first, _ := n.find(wanted[0])
		sofar, held := n.vectors[first], n.places[first]
		take := func(other code.Num, places []int) {
			sofar = sofar.Shuffle(other, func(lane int) int { return max(slices.Index(slices.Concat(held, places), wanted[lane]), 0) })
			held = ir.Map(wanted, func(place int) int {
				return slices.Concat(held, places)[max(slices.Index(slices.Concat(held, places), place), 0)]
			})
		}
		for other, places := range n.places {
			if other != first && slices.ContainsFunc(places, func(place int) bool { return slices.Contains(wanted, place) }) {
				take(n.vectors[other], places)
			}
		}
		if !slices.Equal(held, wanted) {
			take(sofar, nil)
		}
		return sofar
	})
}
