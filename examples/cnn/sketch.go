package main

import (
	"math"
	"math/rand/v2"

	"github.com/aotc/aotc/runtime/tensor"
)

// A shape gives about how far a point is from its lines, which lie within 1 of the origin.
type shape struct {
	name     string
	distance func(x, y float64) float64
}

var shapes = []shape{
	{"ring", func(x, y float64) float64 { return math.Abs(math.Hypot(x, y) - 0.85) }},
	{"square", func(x, y float64) float64 { return math.Abs(max(math.Abs(x), math.Abs(y)) - 0.7) }},
	{"triangle", func(x, y float64) float64 { return math.Abs(max(y, (math.Sqrt(3)*math.Abs(x)-y)/2) - 0.5) }},
	{"cross", func(x, y float64) float64 { return max(min(math.Abs(x), math.Abs(y)), math.Hypot(x, y)-0.9) }},
}

// An album is some square pictures, and the number of the shape in each.
type album struct {
	images  tensor.Dense[float32]
	classes []int64
}

// sketch draws n shapes, each with a place, a size and a tilt of its own, and adds noise.
func sketch(seed uint64, n, side int) album {
	const noise, leastRadius, mostRadius, mostTilt = 0.2, 4, 7, 0.4
	random := rand.New(rand.NewPCG(seed, 0))
	between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	a := album{images: tensor.Dense[float32]{Shape: []int{n, side, side}}}
	for range n {
		class, radius := random.IntN(len(shapes)), between(leastRadius, mostRadius)
		left, top := between(radius, float64(side-1)-radius), between(radius, float64(side-1)-radius)
		sin, cos := math.Sincos(between(-mostTilt, mostTilt))
		for i := range side * side {
			x, y := (float64(i%side)-left)/radius, (float64(i/side)-top)/radius
			ink := max(0, 1-radius*shapes[class].distance(cos*x+sin*y, cos*y-sin*x))
			a.images.Data = append(a.images.Data, float32(ink+noise*random.NormFloat64()))
		}
		a.classes = append(a.classes, int64(class))
	}
	return a
}

// accuracy returns the fraction of the answers that are right.
func (a album) accuracy(answers []int64) float64 {
	var right float64
	for i, class := range a.classes {
		if answers[i] == class {
			right++
		}
	}
	return right / float64(len(a.classes))
}
