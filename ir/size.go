package ir

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Size is an integer polynomial in canonical form. Its variables are names,
// which are never negative, and opaque quotients, minima and maxima. The zero
// value is 0. Sizes are immutable.
type Size struct{ terms []Term }

// Term is a coefficient times a product of atoms.
type Term struct {
	Coef  int64
	Atoms []*Atom // sorted
}

// Atom is a name, or Fn (Div, Min or Max) of X and Y. Div rounds down, and
// gives 0 when Y is 0.
type Atom struct {
	Name string
	Fn   Fn
	X, Y Size
	text string
}

// Int returns the constant n.
func Int[N int | int64](n N) Size {
	if n == 0 {
		return Size{}
	}
	return Size{[]Term{{Coef: int64(n)}}}
}

// Name returns the size that is bound to name at run time.
func Name(name string) Size { return (&Atom{Name: name, text: name}).Size() }

// Size returns the polynomial that is just a.
func (a *Atom) Size() Size { return Size{[]Term{{1, []*Atom{a}}}} }

// Size returns the polynomial that is just t.
func (t Term) Size() Size { return Size{[]Term{t}} }

// Terms returns the terms of s, highest degree first. The caller must not modify them.
func (s Size) Terms() []Term { return s.terms }

func compareAtoms(a, b *Atom) int { return strings.Compare(a.text, b.text) }

func compareTerms(t, u Term) int {
	return cmp.Or(len(u.Atoms)-len(t.Atoms), slices.CompareFunc(t.Atoms, u.Atoms, compareAtoms))
}

// collect sorts terms and adds up those that are alike. It takes over the slice.
func collect(terms []Term) Size {
	slices.SortFunc(terms, compareTerms)
	sum := terms[:0]
	for _, t := range terms {
		if n := len(sum) - 1; n >= 0 && compareTerms(sum[n], t) == 0 {
			sum[n].Coef = addCoefs(sum[n].Coef, t.Coef)
		} else {
			sum = append(sum, t)
		}
	}
	return Size{slices.DeleteFunc(sum, func(t Term) bool { return t.Coef == 0 })}
}

// isSmall reports whether x is so far from overflow that it can be added to or multiplied by another such.
func isSmall(x int64) bool { return x == int64(int32(x)) }

func addCoefs(x, y int64) int64 {
	if isSmall(x) && isSmall(y) {
		return x + y
	}
	return exact((*big.Int).Add, x, y)
}

func exact(f func(z, x, y *big.Int) *big.Int, x, y int64) int64 {
	z := f(new(big.Int), big.NewInt(x), big.NewInt(y))
	if !z.IsInt64() || z.Int64() == math.MinInt64 {
		panic(&Error{Message: "the size " + z.String() + " does not fit in 64 bits", Remedy: "use smaller sizes"})
	}
	return z.Int64()
}

// Add returns s+t.
func (s Size) Add(t Size) Size {
	switch {
	case len(s.terms) == 0:
		return t
	case len(t.terms) == 0:
		return s
	}
	return collect(slices.Concat(s.terms, t.terms))
}

// Sub returns s-t.
func (s Size) Sub(t Size) Size { return s.Add(t.Mul(Int(-1))) }

// maxProductTerms stops a product of many sums, which doubles with each of them.
const maxProductTerms = 1 << 14

// Mul returns s*t.
func (s Size) Mul(t Size) Size {
	switch {
	case s.Is(1):
		return t
	case t.Is(1):
		return s
	case len(s.terms)*len(t.terms) > maxProductTerms:
		panic(&Error{Message: "a product of sizes has too many terms, once multiplied out", Remedy: "give some of the sums names of their own"})
	}
	terms := make([]Term, 0, len(s.terms)*len(t.terms))
	for _, a := range s.terms {
		for _, b := range t.terms {
			atoms := slices.Concat(a.Atoms, b.Atoms)
			slices.SortFunc(atoms, compareAtoms)
			coef := a.Coef * b.Coef
			if !isSmall(a.Coef) || !isSmall(b.Coef) {
				coef = exact((*big.Int).Mul, a.Coef, b.Coef)
			}
			terms = append(terms, Term{coef, atoms})
		}
	}
	return collect(terms)
}

// Div returns s/t rounded down. It cancels common factors, so the result means
// nothing where t is 0.
func (s Size) Div(t Size) Size {
	switch {
	case len(t.terms) == 0:
		return Size{}
	case s.Equal(t):
		return Int(1)
	}
	var whole, rest []Term
	for _, a := range s.terms {
		if q, ok := a.over(t); ok {
			whole = append(whole, q)
		} else {
			rest = append(rest, a)
		}
	}
	r := Size{rest}
	x, xStatic := r.Static()
	y, yStatic := t.Static()
	if xStatic && (yStatic || x == 0) {
		return collect(whole).Add(Int(floorDiv(x, y)))
	}
	text := "(" + r.factor() + "/" + t.factor() + ")"
	return collect(whole).Add((&Atom{Fn: Div, X: r, Y: t, text: text}).Size())
}

// CeilDiv returns s/t rounded up.
func (s Size) CeilDiv(t Size) Size { return s.Add(t).Sub(Int(1)).Div(t) }

// IfAtLeast returns then if s >= least, and otherwise 0. s is not negative, and least is positive.
func (s Size) IfAtLeast(least int, then Size) Size { return s.Div(Int(least)).Min(Int(1)).Mul(then) }

// over divides t by a single term, if that leaves no remainder.
func (t Term) over(s Size) (Term, bool) {
	if len(s.terms) != 1 || t.Coef%s.terms[0].Coef != 0 {
		return Term{}, false
	}
	atoms := slices.Clone(t.Atoms)
	for _, a := range s.terms[0].Atoms {
		i, found := slices.BinarySearchFunc(atoms, a, compareAtoms)
		if !found {
			return Term{}, false
		}
		atoms = slices.Delete(atoms, i, i+1)
	}
	return Term{t.Coef / s.terms[0].Coef, atoms}, true
}

func floorDiv(x, y int64) int64 {
	if y == 0 {
		return 0
	}
	q := x / y
	if x%y != 0 && (x < 0) != (y < 0) {
		q--
	}
	return q
}

// Min returns the smaller of s and t.
func (s Size) Min(t Size) Size { return extreme(Min, s, t) }

// Max returns the larger of s and t.
func (s Size) Max(t Size) Size { return extreme(Max, s, t) }

func extreme(fn Fn, s, t Size) Size {
	if t.AtMost(s) {
		s, t = t, s
	}
	switch {
	case s.AtMost(t) && fn == Min:
		return s
	case s.AtMost(t):
		return t
	case s.among(fn, t):
		return t
	case t.among(fn, s):
		return s
	case s.String() > t.String():
		s, t = t, s
	}
	return (&Atom{Fn: fn, X: s, Y: t, text: fn.String() + "(" + s.String() + "," + t.String() + ")"}).Size()
}

// among reports whether t is fn, Min or Max, of some sizes of which s is one.
func (s Size) among(fn Fn, t Size) bool {
	if len(t.terms) != 1 || t.terms[0].Coef != 1 || len(t.terms[0].Atoms) != 1 {
		return false
	}
	a := t.terms[0].Atoms[0]
	return a.Fn == fn && (s.Equal(a.X) || s.Equal(a.Y) || s.among(fn, a.X) || s.among(fn, a.Y))
}

// AtMost reports whether s <= t can be proved.
func (s Size) AtMost(t Size) bool { return t.Sub(s).nonNegative() }

func (s Size) nonNegative() bool {
	for _, t := range s.terms {
		if t.Coef < 0 || slices.ContainsFunc(t.Atoms, (*Atom).mayBeNegative) {
			return false
		}
	}
	return true
}

func (a *Atom) mayBeNegative() bool {
	if a.Fn == Max {
		return !a.X.nonNegative() && !a.Y.nonNegative()
	}
	return !a.X.nonNegative() || !a.Y.nonNegative()
}

// Equal reports whether s and t are the same polynomial.
func (s Size) Equal(t Size) bool {
	if len(s.terms) > 0 && len(s.terms) == len(t.terms) && &s.terms[0] == &t.terms[0] {
		return true // most are copies of one
	}
	return slices.EqualFunc(s.terms, t.terms, func(a, b Term) bool {
		return a.Coef == b.Coef && compareTerms(a, b) == 0
	})
}

// Static returns the value of a size that has no names.
func (s Size) Static() (int64, bool) {
	switch {
	case len(s.terms) == 0:
		return 0, true
	case len(s.terms[0].Atoms) == 0:
		return s.terms[0].Coef, true
	}
	return 0, false
}

// Is reports whether s is the constant n.
func (s Size) Is(n int64) bool {
	v, ok := s.Static()
	return ok && v == n
}

// Bare returns the name that s consists of, if it is just a name.
func (s Size) Bare() (string, bool) {
	if len(s.terms) != 1 || s.terms[0].Coef != 1 || len(s.terms[0].Atoms) != 1 {
		return "", false
	}
	name := s.terms[0].Atoms[0].Name
	return name, name != ""
}

// Names returns the names in s, each once.
func (s Size) Names() []string {
	var names []string
	for _, t := range s.terms {
		for _, a := range t.Atoms {
			if a.Name != "" {
				names = append(names, a.Name)
			}
			names = append(append(names, a.X.Names()...), a.Y.Names()...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Mentions reports whether name occurs in s.
func (s Size) Mentions(name string) bool {
	return slices.ContainsFunc(s.terms, func(t Term) bool {
		return slices.ContainsFunc(t.Atoms, func(a *Atom) bool {
			return a.Name == name || a.X.Mentions(name) || a.Y.Mentions(name)
		})
	})
}

// Linear writes s as stride*name + rest, where neither part mentions name.
func (s Size) Linear(name string) (stride, rest Size, ok bool) {
	var strides, others []Term
	for _, t := range s.terms {
		if q, divides := t.over(Name(name)); divides {
			strides = append(strides, q)
		} else {
			others = append(others, t)
		}
	}
	stride, rest = collect(strides), Size{others}
	return stride, rest, !stride.Mentions(name) && !rest.Mentions(name)
}

// Subst replaces the names that are keys of with.
func (s Size) Subst(with map[string]Size) Size {
	var terms []Term
	for _, t := range s.terms {
		product := Int(t.Coef)
		for _, a := range t.Atoms {
			product = product.Mul(a.subst(with))
		}
		terms = append(terms, product.terms...)
	}
	return collect(terms)
}

func (a *Atom) subst(with map[string]Size) Size {
	switch {
	case a.Name != "":
		if s, ok := with[a.Name]; ok {
			return s
		}
		return a.Size()
	case a.Fn == Div:
		return a.X.Subst(with).Div(a.Y.Subst(with))
	}
	return extreme(a.Fn, a.X.Subst(with), a.Y.Subst(with))
}

func (s Size) String() string {
	if len(s.terms) == 0 {
		return "0"
	}
	var text strings.Builder
	for i, t := range s.terms {
		if t.Coef < 0 {
			text.WriteByte('-')
		} else if i > 0 {
			text.WriteByte('+')
		}
		factors := Map(t.Atoms, func(a *Atom) string { return a.text })
		if c := max(t.Coef, -t.Coef); c != 1 || len(factors) == 0 {
			factors = slices.Insert(factors, 0, strconv.FormatUint(uint64(c), 10)) // unsigned for the least int64, which has no opposite
		}
		text.WriteString(strings.Join(factors, "*"))
	}
	return text.String()
}

// factor prints s so that it can stand beside a division sign.
func (s Size) factor() string {
	text := s.String()
	if strings.ContainsAny(text, "+-*") {
		return "(" + text + ")"
	}
	return text
}

// MarshalText returns the text that [ParseSize] reads.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText sets s by [ParseSize].
func (s *Size) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSize(string(text))
	return err
}
