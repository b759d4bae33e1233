package sim

import "slices"

// An action is what kind of thing an instruction does.
type action uint8

const (
	compute action = iota
	access
	branch
	exit
	shuffle
	vote
	warpBarrier
	blockBarrier
	blockVote // a blockBarrier that also tells every thread whether a predicate held in any
)

// A class says what may be written as an operand.
type class uint8

const (
	pred class = iota // these three are a register or, in a source, an integer
	b32
	b64
	f32 // these two are a register
	f64
	b32OrSpecial
	b64OrSymbol
	param
	address
	label
	fullMask
	barrierZero
)

// A model gives the syntax and meaning of a form.
type model struct {
	action  action
	classes []class // of its operands as they are written; a list counts as one

	eval      func(a, b, c uint64) uint64 // ignores operands that the form lacks
	wide      func(d, a, b, c *lanes)     // if set, does eval in every lane
	specified func(a, b uint64) bool      // for a division, whose divisor is not 0

	use           use
	shared        bool
	width, vector int // the bytes of an element, and their number
}

func (m *model) loads() bool { return m.use == reading || m.use == polling }

type table map[string]*model

var models = newTable()

func newTable() table {
	t := table{
		"bra":                {action: branch, classes: []class{label}},
		"ret":                {action: exit},
		"bar.sync":           {action: blockBarrier, classes: []class{barrierZero}},
		"bar.red.or.pred":    {action: blockVote, classes: []class{pred, barrierZero, pred}},
		"bar.warp.sync":      {action: warpBarrier, classes: []class{fullMask}},
		"vote.sync.any.pred": {action: vote, classes: []class{pred, pred, fullMask}},
		"shfl.sync.idx.b32":  {action: shuffle, classes: []class{b32, b32, b32, b32, fullMask}},
	}
	t.addMemory()
	t.addArithmetic()
	t.addWide()
	return t
}

func (t table) addMemory() {
	add := func(name string, m model, data class) {
		m.action, m.classes = access, []class{address, data}
		if m.loads() {
			slices.Reverse(m.classes)
		}
		t[name] = &m
	}
	for verb, u := range map[string]use{"ld": reading, "st": writing} {
		add(verb+".global.u8", model{use: u, width: 1, vector: 1}, b32)
		add(verb+".global.b32", model{use: u, width: 4, vector: 1}, b32)
		add(verb+".global.b64", model{use: u, width: 8, vector: 1}, b64)
		add(verb+".global.v4.b32", model{use: u, width: 4, vector: 4}, b32)
		add(verb+".global.v2.b64", model{use: u, width: 8, vector: 2}, b64)
		add(verb+".shared.b32", model{use: u, width: 4, vector: 1, shared: true}, b32)
		add(verb+".shared.b64", model{use: u, width: 8, vector: 1, shared: true}, b64)
		add(verb+".shared.v4.b32", model{use: u, width: 4, vector: 4, shared: true}, b32)
		add(verb+".shared.v2.b64", model{use: u, width: 8, vector: 2, shared: true}, b64)
	}
	add("ld.volatile.global.u64", model{use: polling, width: 8, vector: 1}, b64)
	add("ld.relaxed.cta.global.u64", model{use: polling, width: 8, vector: 1}, b64)
	add("st.volatile.global.u64", model{use: flagging, width: 8, vector: 1}, b64)
	add("red.global.min.u64", model{use: reducing, width: 8, vector: 1}, b64)
}
