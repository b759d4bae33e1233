package ir

import "math"

// This file is the one table of what each kind of op is like. A pass asks it, and never relies
// on the order of the constants. A kind that lacks a trait gets the cautious treatment, or an error.

// A Trait is a property that some kinds of op have.
type Trait uint16

// The traits.
const (
	// OneArray ops compute one array from their operands, and do nothing else.
	OneArray Trait = 1 << iota
	// Source ops have no operands.
	Source
	// Pointwise ops compute each element from that same element of their operands, if they have any.
	Pointwise
	// Layout ops only select and arrange the elements of one operand, so their result can be a view of it.
	Layout
	// Fusible ops can compute any one element by itself, within the loops of the op that reads it.
	Fusible
	// Linear ops are linear in their float operands, so their tangent is the same op on the tangents.
	// Reduce and Scatter are so only when they add or replace, and have rules for the other cases.
	Linear
	// Acts marks the ops that may fail, call back, print, give a result or run for ever. See [Op.Acts].
	Acts
	// ForDerivatives marks the ops that are gone once derivatives and Vmap have been expanded.
	ForDerivatives
)

// A count is the least and the most of something that an op may have.
type count struct{ least, most int }

func exactly(n int) count { return count{n, n} }
func atLeast(n int) count { return count{n, math.MaxInt} }

func (c count) allows(n int) bool { return c.least <= n && n <= c.most }

var (
	one       = exactly(1)
	anyNumber = atLeast(0)
)

// A kindRow describes one kind. A count that is left out is exactly 0.
type kindRow struct {
	name                       string
	operands, results, regions count
	axes, sizes, names         count // the lengths of those attributes
	traits                     Trait
}

const (
	source = OneArray | Source | Pointwise | Fusible
	layout = OneArray | Layout | Fusible | Linear
)

var kinds = [numKinds]kindRow{
	Const:       {name: "const", results: one, traits: source},
	Iota:        {name: "iota", results: one, traits: source},
	DimValue:    {name: "dimvalue", results: one, sizes: one, traits: source},
	Elementwise: {name: "elementwise", operands: atLeast(1), results: one, traits: OneArray | Pointwise | Fusible},
	Broadcast:   {name: "broadcast", operands: one, results: one, axes: anyNumber, traits: layout},
	Transpose:   {name: "transpose", operands: one, results: one, axes: anyNumber, traits: layout},
	Reshape:     {name: "reshape", operands: one, results: one, traits: layout},
	Slice:       {name: "slice", operands: one, results: one, axes: one, sizes: one, traits: layout},
	Window:      {name: "window", operands: one, results: one, axes: one, sizes: exactly(2), traits: layout},
	Pad:         {name: "pad", operands: one, results: one, axes: one, sizes: one, traits: OneArray | Fusible | Linear},
	Concat:      {name: "concat", operands: atLeast(1), results: one, axes: one, traits: OneArray | Linear},
	Reduce:      {name: "reduce", operands: one, results: one, axes: anyNumber, traits: OneArray | Linear},
	Dot:         {name: "dot", operands: count{2, 3}, results: one, traits: OneArray},
	Gather:      {name: "gather", operands: atLeast(2), results: one, traits: OneArray | Fusible | Linear},
	Scatter:     {name: "scatter", operands: atLeast(3), results: one, traits: OneArray | Linear},

	Scan:    {name: "scan", operands: anyNumber, results: anyNumber, regions: one, sizes: one},
	While:   {name: "while", operands: atLeast(1), results: atLeast(1), regions: one, traits: Acts},
	Switch:  {name: "switch", operands: one, results: anyNumber, regions: atLeast(1), sizes: anyNumber},
	Sized:   {name: "sized", operands: one, results: anyNumber, regions: one, names: one},
	Tile:    {name: "tile", operands: anyNumber, results: anyNumber, regions: one, axes: anyNumber, sizes: exactly(3), names: exactly(2)},
	Call:    {name: "call", operands: anyNumber, results: anyNumber, sizes: anyNumber},
	AddDot:  {name: "adddot", operands: exactly(3), results: one},
	Builtin: {name: "builtin", operands: atLeast(1), results: atLeast(1), sizes: anyNumber},

	Assert:   {name: "assert", operands: atLeast(1), traits: Acts},
	Callback: {name: "callback", operands: anyNumber, results: anyNumber, sizes: anyNumber, traits: Acts},
	Record:   {name: "record", results: one, regions: one},
	Replay:   {name: "replay", operands: atLeast(1), results: atLeast(1), sizes: anyNumber},
	Print:    {name: "print", operands: anyNumber, traits: Acts},
	Give:     {name: "give", operands: one, sizes: atLeast(1), traits: Acts},

	StopGradient: {name: "stopgradient", operands: one, results: one, traits: ForDerivatives},
	Logged:       {name: "logged", operands: exactly(2), results: one, traits: ForDerivatives},
	CustomJVP:    {name: "customjvp", operands: anyNumber, results: anyNumber, regions: exactly(2), traits: ForDerivatives},
	CustomVJP:    {name: "customvjp", operands: anyNumber, results: anyNumber, regions: exactly(2), axes: anyNumber, traits: ForDerivatives},
	Root:         {name: "root", operands: one, results: one, regions: exactly(3), axes: anyNumber, traits: ForDerivatives},
	Adaptive:     {name: "adaptive", operands: anyNumber, results: anyNumber, regions: one, traits: ForDerivatives},
	AsLinear:     {name: "aslinear", operands: anyNumber, results: one, regions: one, traits: ForDerivatives},
	Worst:        {name: "worst", operands: anyNumber, results: one, regions: one, traits: ForDerivatives},
	Missing:      {name: "missing", operands: anyNumber, results: anyNumber, traits: ForDerivatives},
	Reach:        {name: "reach", operands: one, results: one, regions: one, traits: ForDerivatives},
	Undecided:    {name: "undecided", operands: one, results: one, traits: ForDerivatives},
	JVP:          {name: "jvp", operands: anyNumber, results: anyNumber, regions: one, traits: ForDerivatives},
	VJP:          {name: "vjp", operands: anyNumber, results: anyNumber, regions: one, traits: ForDerivatives},
	Vmap:         {name: "vmap", operands: anyNumber, results: anyNumber, regions: one, sizes: one, traits: ForDerivatives},
}

func (k Kind) String() string { return kinds[k].name }

// Kinds returns every kind.
func Kinds() []Kind { return Map(Range(0, int(numKinds)), func(i int) Kind { return Kind(i) }) }

// Has reports whether k has the trait, or any of several that are joined by |.
func (k Kind) Has(t Trait) bool { return kinds[k].traits&t != 0 }

// IsLoop reports whether k is Scan or While.
func (k Kind) IsLoop() bool { return k == Scan || k == While }
