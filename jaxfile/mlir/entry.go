package mlir

import (
	"fmt"
	"math"
	"strings"
)

// An entry is an attribute or a type. It is decoded when it is first used.
type entry[T any] struct {
	dialect string // empty if the entry is text, which no op that is understood here needs
	bytes   cursor
	decoded *T
}

// readEntries cuts the section that holds all attributes, and then all types, by their lengths.
func (r *reader) readEntries(lengths, content cursor) {
	attributes, types := lengths.count(), lengths.count()
	r.spend(attributes + types)
	r.eachGrouped(&lengths, func(dialect string) {
		length, encoded := lengths.flagged()
		if !encoded {
			dialect = ""
		}
		switch bytes := content.part(length); {
		case len(r.attributes) < attributes:
			r.attributes = append(r.attributes, entry[Attribute]{dialect: dialect, bytes: bytes})
		case len(r.types) < types:
			r.types = append(r.types, entry[Type]{dialect: dialect, bytes: bytes})
		default:
			damaged("it has more attributes and types than it says")
		}
	})
}

// decoded returns entry i of a table. One that refers to itself ends at the limit on nesting.
func decoded[T any](r *reader, table []entry[T], i uint64, what string, decode func(dialect string, c *cursor) T) *T {
	if e := at(table, i, what); e.decoded == nil {
		r.nested++
		limit(r.nested, maxNested, "levels of nested attributes")
		table[i].decoded = new(decode(e.dialect, &e.bytes))
		r.nested--
	}
	return table[i].decoded
}

func (r *reader) attribute(c *cursor) *Attribute {
	return decoded(r, r.attributes, c.number(), "attribute", func(dialect string, c *cursor) Attribute {
		switch dialect {
		case "builtin":
			return r.builtinAttribute(c)
		case "vhlo":
			return r.vhloAttribute(c)
		}
		return Attribute{} // such as a sharding, which says nothing about values
	})
}

func (r *reader) attributeList(c *cursor) []*Attribute {
	return list(c, func(c *cursor) *Attribute {
		r.spend(1)
		return r.attribute(c)
	})
}

func (r *reader) members(c *cursor) []Member {
	const mostMembers = 1000 // they are searched one by one
	members := list(c, func(c *cursor) Member {
		r.spend(1)
		return Member{r.attribute(c).Text, r.attribute(c)}
	})
	limit(len(members), mostMembers, "members in one dictionary")
	return members
}

// builtinAttribute decodes the attributes of MLIR itself. Only dictionaries and locations are written so.
func (r *reader) builtinAttribute(c *cursor) Attribute {
	const dictionary, text, callSite, lineAndColumn, fused, named, lineRange = 1, 2, 10, 11, 12, 14, 22
	var l Location
	switch c.number() {
	case dictionary:
		return Attribute{Members: r.members(c)}
	case text:
		return Attribute{Text: r.string(c)}
	case callSite:
		l = either(r.attribute(c).location, r.attribute(c).location)
	case fused:
		for _, part := range r.attributeList(c) {
			l = either(l, part.location)
		}
	case named:
		name := r.attribute(c).Text
		l = r.attribute(c).location
		if l.Name == "" && l.File != "" { // the innermost name around a line is its function's
			l.Function = name[strings.LastIndex(name, ".")+1:]
		}
		l.Name = name
	case lineAndColumn:
		l = Location{File: r.attribute(c).Text, Line: lineNumber(c)}
	case lineRange:
		if l.File = r.attribute(c).Text; c.number() > 0 {
			l.Line = lineNumber(c)
		}
	}
	return Attribute{location: l}
}

func lineNumber(c *cursor) int { return int(min(c.number(), math.MaxInt32)) }

// either returns the inner of two locations, unless the outer one would tell the user more.
func either(inner, outer Location) Location {
	if inner.File == "" || inner.InPackage() && outer.File != "" && !outer.InPackage() {
		return outer
	}
	return inner
}

func (r *reader) vhloAttribute(c *cursor) Attribute {
	const (
		array, dictionary, integer, text, tensor         = 1, 6, 9, 14, 15
		boolean, direction, comparison, fft, rng, transp = 2, 3, 4, 7, 12, 16
	)
	switch c.number() {
	case array:
		return Attribute{List: r.attributeList(c)}
	case dictionary:
		return Attribute{Members: r.members(c)}
	case text:
		return Attribute{Text: r.string(c)}
	case tensor:
		return Attribute{Type: r.typ(c), Data: c.blob().rest}
	case boolean, direction, comparison, fft, rng, transp:
		return Attribute{Int: int64(c.number())}
	case integer:
		switch r.typ(c).Element {
		case "bool", "i2", "i4", "i8", "u2", "u4", "u8":
			return Attribute{Int: int64(c.byte())}
		case "i32":
			return Attribute{Int: int64(int32(c.signed()))}
		}
		return Attribute{Int: c.signed()}
	}
	return Attribute{} // such as a request for precision: aotc always computes at the type's own
}

func (r *reader) typ(c *cursor) *Type { return r.typeAt(c.number()) }

// typeNames has VHLO's types that have no parts, by their codes.
var typeNames = map[uint64]string{
	0: "bool", 2: "bfloat16", 3: "float16", 4: "f32", 5: "f64", 9: "i64", 13: "i32", 14: "i64", 18: "u32", 19: "u64",
	31: "i2", 10: "i4", 11: "i8", 12: "i16", 32: "u2", 15: "u4", 16: "u8", 17: "u16",
	6: "float8_e4m3fn", 7: "float8_e5m2", 27: "float8_e4m3fnuz", 28: "float8_e5m2fnuz", 29: "float8_e4m3b11fnuz", 35: "float8_e4m3",
	36: "float8_e3m4", 40: "float8_e8m0fnu", 37: "float4_e2m1fn", 38: "float6_e2m3fn", 39: "float6_e3m2fn", 34: "tf32",
	22: "token", 23: "tuple", 24: "quantized", 30: "quantized", 25: "unranked", 21: "bounded", 41: "buffer", 42: "future",
}

func (r *reader) typeAt(i uint64) *Type {
	return decoded(r, r.types, i, "type", func(dialect string, c *cursor) Type {
		const complexNumber, tensor = 1, 20
		if dialect != "vhlo" {
			return Type{Element: Foreign}
		}
		switch code := c.number(); {
		case code == tensor:
			shape := list(c, size)
			limit(len(shape), maxRank, "axes in one array")
			return Type{r.typ(c).Element, shape}
		case code == complexNumber:
			return Type{Element: strings.NewReplacer("f32", "c64", "f64", "c128").Replace(r.typ(c).Element)}
		case typeNames[code] != "":
			return Type{Element: typeNames[code]}
		default:
			return Type{Element: fmt.Sprintf("VHLO's type %d", code)}
		}
	})
}

func size(c *cursor) int64 {
	n := c.signed()
	if n == math.MinInt64 {
		return Dynamic
	}
	if n < 0 {
		damaged("an axis has the size %d", n)
	}
	return n
}
