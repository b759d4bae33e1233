package formcheck_test

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/aotc/aotc/ptx/formcheck"
)

// stored returns a result whose first so many bits have been written.
func stored(x uint64, bits int) formcheck.Result {
	mask := uint64(1)<<bits - 1
	return formcheck.Result{formcheck.Blank&^mask | x&mask, formcheck.Blank}
}

// expected returns what a thread should leave.
func expected(c *formcheck.Case, thread int) formcheck.Result {
	row, parts := c.Rows[thread], strings.Split(c.Form, ".")
	last, warp := formcheck.Type(parts[len(parts)-1]), c.Rows[thread&^31:][:32]
	switch c.Form {
	case "mov.u64":
		return formcheck.Result{row[0], 0xff07060504030201}
	case "ld.param.u64":
		return stored(^uint64(formcheck.Blank), 64)
	case "ld.global.u8":
		return stored(row[0]%256, 32)
	case "st.global.u8":
		return stored(row[0], 8)
	case "ld.global.b32", "st.global.b32", "ld.global.b64", "st.global.b64",
		"ld.volatile.global.u64", "st.volatile.global.u64", "ld.relaxed.cta.global.u64":
		return stored(row[0], last.Bits())
	case "ld.global.v4.b32", "st.global.v4.b32", "ld.global.v2.b64", "st.global.v2.b64":
		return formcheck.Result(row[:2])
	case "ld.shared.b32", "st.shared.b32", "ld.shared.b64", "st.shared.b64":
		return stored(c.Rows[thread^33][0], last.Bits())
	case "ld.shared.v4.b32", "st.shared.v4.b32", "ld.shared.v2.b64", "st.shared.v2.b64":
		return formcheck.Result(c.Rows[thread^33][:2])
	case "bar.sync":
		return stored(c.Rows[thread^33][0], 64)
	case "bar.warp.sync":
		return stored(c.Rows[thread^1][0], 64)
	case "red.global.min.u64":
		least := uint64(formcheck.Blank)
		for i := thread; thread < formcheck.Threads && i < len(c.Rows); i += formcheck.Threads {
			least = min(least, c.Rows[i][0])
		}
		return stored(least, 64)
	case "bra":
		return stored(row[0]%8*(row[0]%8+1)/2, 64)
	case "ret":
		return stored(row[0], 64*int(1-row[0]>>63))
	case "vote.sync.any.pred":
		return stored(truth(slices.Contains(warp, formcheck.Row{1})), 32)
	case "bar.red.or.pred":
		block := c.Rows[thread-thread%formcheck.Threads:][:formcheck.Threads]
		return stored(truth(slices.Contains(block, formcheck.Row{1})), 32)
	case "shfl.sync.idx.b32":
		lane, from := thread%32, int(row[1]%32)
		if row[2] == 0x181f {
			from = lane/8*8 + from%8
		} else if from > int(row[2]) {
			from = lane
		}
		return stored(warp[from][0], 32)
	}
	if c.Sources[0].IsFloat() {
		return stored(ofFloats(c, parts, row), max(32, c.Type.Bits()))
	}
	return stored(ofIntegers(c, parts, row), max(32, c.Type.Bits()))
}

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func power(n int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(n)) }

func integer(t formcheck.Type, x uint64) *big.Int {
	n := new(big.Int).SetUint64(x)
	if t[0] == 's' && n.Bit(t.Bits()-1) == 1 {
		n.Sub(n, power(t.Bits()))
	}
	return n
}

func wrapped(t formcheck.Type, n *big.Int) uint64 {
	return new(big.Int).Mod(n, power(t.Bits())).Uint64()
}

// rounded rounds once, to nearest and even, even among the subnormals.
func rounded(t formcheck.Type, x *big.Float) uint64 {
	if t == "f32" {
		f, _ := x.Float32()
		return uint64(math.Float32bits(f))
	}
	f, _ := x.Float64()
	return math.Float64bits(f)
}

func holds(relation string, order int) uint64 {
	return truth(map[string]bool{"eq": order == 0, "ne": order != 0, "neu": order != 0, "lt": order < 0, "le": order <= 0}[relation])
}

func ofIntegers(c *formcheck.Case, parts []string, row formcheck.Row) uint64 {
	x, y, z := integer(c.Sources[0], row[0]), integer(c.Sources[0], row[1]), new(big.Int)
	binary := map[string]func(x, y *big.Int) *big.Int{
		"add": z.Add, "sub": z.Sub, "mul": z.Mul, "div": z.Quo, "rem": z.Rem, "and": z.And, "or": z.Or, "xor": z.Xor,
	}
	unary := map[string]func(*big.Int) *big.Int{"mov": z.Set, "cvt": z.Set, "not": z.Not, "neg": z.Neg, "abs": z.Abs}
	switch verb, count := parts[0], uint(min(row[1], 1000)); {
	case c.Type.IsFloat():
		return rounded(c.Type, new(big.Float).SetInt(x))
	case verb == "setp":
		return holds(parts[1], x.Cmp(y))
	case verb == "selp":
		return row[1-row[2]]
	case verb == "min":
		return row[truth(x.Cmp(y) > 0)]
	case verb == "max":
		return row[truth(x.Cmp(y) < 0)]
	case verb == "shl":
		z.Lsh(x, count)
	case verb == "shr":
		z.Rsh(x, count)
	case len(c.Sources) == 1:
		unary[verb](x)
	default:
		binary[verb](x, y)
	}
	return wrapped(c.Type, z)
}

// exact is enough bits for any sum of a product of f64s and an f64.
const exact = 4400

func ofFloats(c *formcheck.Case, parts []string, row formcheck.Row) (result uint64) {
	var args [3]*big.Float
	for i, t := range c.Sources {
		if math.IsNaN(t.Float(row[i])) {
			return ofNaN(c, parts)
		}
		args[i] = big.NewFloat(t.Float(row[i]))
	}
	defer func() {
		if thrown := recover(); thrown != nil {
			_ = thrown.(big.ErrNaN)
			result = ofNaN(c, parts)
		}
	}()
	x, y, z := args[0], args[1], new(big.Float).SetPrec(exact)
	switch verb := parts[0]; {
	case verb == "setp":
		return holds(parts[1], x.Cmp(y))
	case verb == "fma":
		z.Add(new(big.Float).SetPrec(exact).Mul(x, y), args[2])
	case verb == "cvt" && parts[1] == "rzi":
		return saturated(c.Type, x)
	case verb == "cvt" && (parts[1] == "rmi" || parts[1] == "rni"):
		z = whole(x, parts[1] == "rni")
	case len(c.Sources) == 1:
		map[string]func(*big.Float) *big.Float{"cvt": z.Set, "neg": z.Neg, "abs": z.Abs, "sqrt": z.Sqrt}[verb](x)
	default:
		map[string]func(x, y *big.Float) *big.Float{"add": z.Add, "sub": z.Sub, "mul": z.Mul, "div": z.Quo}[verb](x, y)
	}
	return rounded(c.Type, z)
}

func ofNaN(c *formcheck.Case, parts []string) uint64 {
	switch {
	case c.Type.IsFloat():
		return c.Type.FromFloat(math.NaN())
	case c.Type == "pred":
		return truth(parts[1] == "neu")
	case c.Sources[0] == "f32" && c.Type.Bits() == 32:
		return 0
	}
	return 1 << (c.Type.Bits() - 1)
}

func saturated(t formcheck.Type, x *big.Float) uint64 {
	least, beyond := new(big.Int), power(t.Bits())
	if t[0] == 's' {
		beyond = power(t.Bits() - 1)
		least.Neg(beyond)
	}
	if x.Cmp(new(big.Float).SetInt(least)) < 0 {
		return wrapped(t, least)
	} else if x.Cmp(new(big.Float).SetInt(beyond)) >= 0 {
		return wrapped(t, beyond.Sub(beyond, big.NewInt(1)))
	}
	n, _ := x.Int(nil)
	return wrapped(t, n)
}

// whole rounds down, or to the nearest integer and the even one at a tie. A zero keeps the sign of x.
func whole(x *big.Float, nearest bool) *big.Float {
	if x.IsInf() || x.IsInt() {
		return x
	}
	r, _ := x.Rat(nil)
	n, rest := new(big.Int).DivMod(r.Num(), r.Denom(), new(big.Int))
	if side := rest.Lsh(rest, 1).Cmp(r.Denom()); nearest && (side > 0 || side == 0 && n.Bit(0) == 1) {
		n.Add(n, big.NewInt(1))
	}
	z := new(big.Float).SetInt(n)
	if n.Sign() == 0 && x.Signbit() {
		z.Neg(z)
	}
	return z
}
