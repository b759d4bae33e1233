package formcheck

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

func newCase(name string) *Case {
	parts := strings.Split(name, ".")
	t := Type(parts[len(parts)-1])
	switch verb := parts[0]; {
	case name == "mov.u64":
		return words(name, `ld.global.b64 %d4, [%d0];
			mov.u64 %d5, %d4;
			mov.u64 %d6, table0;
			ld.global.b64 %d7, [%d6];
			st.global.v2.b64 [%d1], {%d5, %d7};`)
	case name == "ld.param.u64":
		return words(name, "ld.param.u64 %d4, [blank];\nnot.b64 %d4, %d4;\nst.global.b64 [%d1], %d4;")
	case name == "bar.sync":
		return exchange(name, "b64", "%d4", "bar.sync 0;", 33)
	case name == "bar.red.or.pred":
		return blockVote(name)
	case name == "bar.warp.sync":
		return exchange(name, "b64", "%d4", "bar.warp.sync 0xffffffff;", 1)
	case slices.Contains(parts, "shared"):
		shape, operand := moved(parts, t)
		return exchange(name, shape, operand, "bar.sync 0;", 33)
	case verb == "ld" || verb == "st":
		return transfer(name, parts, t)
	case verb == "red": // every block lowers the first block's results
		return words(name, `ld.global.b64 %d4, [%d0];
			shl.b64 %d5, %d2, 4;
			add.s64 %d5, %d3, %d5;
			red.global.min.u64 [%d5], %d4;`)
	case verb == "bra": // sums the numbers up to the operand's last three bits, so lanes part and meet
		return words(name, `ld.global.b64 %d4, [%d0];
			and.b64 %d4, %d4, 7;
			mov.b64 %d5, 0;
			L0:
			setp.ne.s64 %p0, %d4, 0;
			@!%p0 bra L1;
			add.s64 %d5, %d5, %d4;
			sub.s64 %d4, %d4, 1;
			bra L0;
			L1:
			st.global.b64 [%d1], %d5;`)
	case verb == "ret": // copies the operand unless it is negative
		return words(name, "ld.global.b64 %d4, [%d0];\nsetp.lt.s64 %p0, %d4, 0;\n@%p0 ret;\nst.global.b64 [%d1], %d4;")
	case verb == "shfl":
		return shuffle(name)
	case verb == "vote":
		return vote(name)
	default:
		return arithmetic(name, verb, t, Type(parts[max(0, len(parts)-2)]))
	}
}

// words makes a case whose rows are any four words.
func words(name, body string) *Case {
	edges := Type("b64").edges(false)
	c := &Case{Form: name, Sources: []Type{"b64", "b64", "b64", "b64"}, Type: "b64", body: body}
	for i := range 3 * Threads {
		c.Rows = append(c.Rows, Row{edges[i%len(edges)], edges[(7*i+1)%len(edges)]})
	}
	return c
}

// register names one of the four that a body may use for each width.
func (t Type) register(i int) string {
	return fmt.Sprint(map[int]string{1: "%p", 32: "%r", 64: "%d"}[t.Bits()], 4+i)
}

// moved returns the suffix and the operand of an access that moves as many whole registers as a form does.
func moved(parts []string, t Type) (shape, operand string) {
	shape, operand = fmt.Sprint("b", t.Bits()), t.register(0)
	if vector := parts[2]; vector[0] == 'v' {
		for i := 1; i < 128/t.Bits(); i++ {
			operand += ", " + t.register(i)
		}
		shape, operand = vector+"."+shape, "{"+operand+"}"
	}
	return shape, operand
}

// transfer copies the start of a row. The form makes one half of the trip, and the other half moves whole registers.
func transfer(name string, parts []string, t Type) *Case {
	shape, operand := moved(parts, t)
	load, store := name, "st.global."+shape
	if parts[0] == "st" {
		load, store = "ld.global."+shape, name
	}
	return words(name, fmt.Sprintf("%s %s, [%%d0];\n%s [%%d1], %[2]s;", load, operand, store))
}

// exchange gives each thread the operand of the one whose number differs by some bits.
func exchange(name, shape, operand, barrier string, bits int) *Case {
	return words(name, fmt.Sprintf(`.shared .align 16 .b8 shared0[%[5]d];
		mov.u64 %%d8, shared0;
		shl.b64 %%d9, %%d2, 4;
		add.s64 %%d10, %%d8, %%d9;
		ld.global.%[1]s %[2]s, [%%d0];
		st.shared.%[1]s [%%d10], %[2]s;
		%[3]s
		xor.b64 %%d9, %%d9, %[4]d;
		add.s64 %%d10, %%d8, %%d9;
		ld.shared.%[1]s %[2]s, [%%d10];
		st.global.%[1]s [%%d1], %[2]s;`, shape, operand, barrier, 16*bits, 16*Threads))
}

func shuffle(name string) *Case {
	c := apply(name, ", 0xffffffff", "b32", "b32", "b32", "b32")
	for _, clamp := range []uint64{31, 15, 0x181f} { // the last cuts the warp into segments of 8
		for _, stride := range []uint64{0, 1, 7, 31} {
			for lane := range uint64(32) {
				c.Rows = append(c.Rows, Row{0xfedc0000 + uint64(len(c.Rows)), lane*stride + 5, clamp})
			}
		}
	}
	return c
}

func vote(name string) *Case {
	c := apply(name, ", 0xffffffff", "pred", "pred")
	for _, ballot := range []uint64{0, 1, 1 << 31, 0, 0xffffffff, 0x00f0f000} {
		for lane := range 32 {
			c.Rows = append(c.Rows, Row{ballot >> lane & 1})
		}
	}
	return c
}

func blockVote(name string) *Case {
	c := &Case{Form: name, Sources: []Type{"pred"}, Type: "pred", body: `ld.global.b32 %r2, [%d0];
		setp.ne.s32 %p0, %r2, 0;
		bar.red.or.pred %p1, 0, %p0;
		selp.b32 %r2, 1, 0, %p1;
		st.global.b32 [%d1], %r2;`}
	for _, ballot := range []uint64{0, 1, 0, 1 << 32, 1 << 63, 0, math.MaxUint64} {
		for thread := range Threads {
			c.Rows = append(c.Rows, Row{ballot >> thread & 1})
		}
	}
	return c
}

// arithmetic makes the case of a form whose last suffix is t. For a cvt, the one before is the result's type.
func arithmetic(name, verb string, t, before Type) *Case {
	result, sources := t, []Type{t, t}
	switch verb {
	case "mov", "not", "neg", "abs", "sqrt":
		sources = []Type{t}
	case "cvt":
		result, sources = before, []Type{t}
	case "setp":
		result = "pred"
	case "shl", "shr":
		sources[1] = "u32"
	case "selp":
		sources = append(sources, "pred")
	case "fma":
		sources = append(sources, t)
	}
	var lists [][]uint64
	for _, source := range sources {
		lists = append(lists, source.edges(len(sources) > 2))
	}
	c := apply(name, "", result, sources...)
	c.Rows = product(lists...)
	if !t.IsFloat() && (verb == "div" || verb == "rem") {
		c.Rows = slices.DeleteFunc(c.Rows, func(r Row) bool { return r[1] == 0 || t[0] == 's' && r[0] == t.top() && r[1] == t.ones() })
	}
	return c
}

// apply makes a case, with no rows yet, that loads its sources, runs the form and stores the result.
func apply(name, lastOperand string, result Type, sources ...Type) *Case {
	var body strings.Builder
	operands := result.register(3)
	for i, t := range sources {
		operands += ", " + t.register(i)
		if t == "pred" {
			fmt.Fprintf(&body, "ld.global.b32 %%r2, [%%d0+%d];\nsetp.ne.s32 %s, %%r2, 0;\n", 8*i, t.register(i))
		} else {
			fmt.Fprintf(&body, "ld.global.b%d %s, [%%d0+%d];\n", t.Bits(), t.register(i), 8*i)
		}
	}
	fmt.Fprintf(&body, "%s %s%s;\n", name, operands, lastOperand)
	if result == "pred" {
		fmt.Fprintf(&body, "selp.b32 %%r2, 1, 0, %s;\nst.global.b32 [%%d1], %%r2;", result.register(3))
	} else {
		fmt.Fprintf(&body, "st.global.b%d [%%d1], %s;", result.Bits(), result.register(3))
	}
	return &Case{Form: name, Sources: sources, Type: result, body: body.String()}
}
