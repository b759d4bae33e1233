package mlir

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
)

// The reasons for which a module is refused.
var (
	ErrDamaged  = errors.New("its module is damaged")
	ErrTooLarge = errors.New("its module is too large")
)

// Limits keep the time and memory that any bytes can cost to a few seconds and a few hundred megabytes. The data of constants is never copied.
const (
	maxOps    = 1_000_000 // twenty times what an export may have by default
	maxItems  = 4_000_000 // in one list, and the values and the parts of attributes in all
	maxRank   = 32
	maxDepth  = 64   // of regions
	maxNested = 2000 // of attributes. A location has one level for each Python call, of which there can be a thousand
)

// Magic is how bytecode starts.
const Magic = "ML\xefR"

// format is the version of MLIR's bytecode that StableHLO has written since its 0.15.
const format = 6

// A Version is that of the StableHLO for which a module was written.
type Version struct{ Major, Minor int }

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// Before reports whether v is older than w.
func (v Version) Before(w Version) bool {
	return v.Major < w.Major || v.Major == w.Major && v.Minor < w.Minor
}

// Newest is the last version whose ops are in the table of this package.
var Newest = Version{1, 20}

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case fault:
		*err = r.error
	default:
		panic(r)
	}
}

// VersionOf returns the version that some bytecode says it has.
func VersionOf(bytecode []byte) (v Version, err error) {
	defer catch(&err)
	_, v = header(&cursor{rest: bytecode})
	return v, nil
}

func header(c *cursor) (itsFormat uint64, v Version) {
	if string(c.part(uint64(len(Magic))).rest) != Magic {
		damaged("it does not start as MLIR bytecode does")
	}
	itsFormat = c.number()
	producer := c.part(uint64(bytes.IndexByte(c.rest, 0) + 1)).rest
	if _, err := fmt.Sscanf(string(producer), "StableHLO_v%d.%d", &v.Major, &v.Minor); err != nil {
		damaged("it was written by %.40q, and not by StableHLO", producer)
	}
	return itsFormat, v
}

// The sections that matter here.
const (
	stringSection   = 0
	dialectSection  = 1
	entrySection    = 2
	offsetSection   = 3
	opSection       = 4
	propertySection = 8
)

// A reader holds the tables that ops refer to by number.
type reader struct {
	strings    []string
	dialects   []string
	opNames    []string
	properties []cursor
	attributes []entry[Attribute]
	types      []entry[Type]

	ops, items, nested int // counted against the limits
}

// Read parses bytecode. The module refers to it, so it must not change.
func Read(bytecode []byte) (m *Module, err error) {
	defer catch(&err)
	c := cursor{rest: bytecode}
	if itsFormat, _ := header(&c); itsFormat != format {
		damaged("its bytecode has format %d, not %d", itsFormat, format)
	}
	sections := map[byte]cursor{}
	for !c.empty() {
		id, content := c.section()
		sections[id] = content
	}
	var r reader
	r.readStrings(sections[stringSection])
	r.readNames(sections[dialectSection])
	r.readEntries(sections[offsetSection], sections[entrySection])
	r.properties = list(new(sections[propertySection]), (*cursor).blob)
	return r.module(sections[opSection]), nil
}

// readStrings reads the lengths, which come last first, and then the texts, each of which ends in a zero.
func (r *reader) readStrings(c cursor) {
	lengths := list(&c, (*cursor).number)
	for i := range lengths {
		r.strings = append(r.strings, strings.TrimSuffix(string(c.part(lengths[len(lengths)-1-i]).rest), "\x00"))
	}
}

func (r *reader) string(c *cursor) string { return at(r.strings, c.number(), "string") }

// readNames reads those of the dialects, and then those of each one's ops.
func (r *reader) readNames(c cursor) {
	const longestName = 200
	name := func(c *cursor) (text string, flag bool) {
		i, flag := c.flagged()
		text = at(r.strings, i, "string")
		limit(len(text), longestName, "letters in the name of an op")
		return text, flag
	}
	r.dialects = list(&c, func(c *cursor) string {
		dialect, versioned := name(c)
		if versioned {
			c.section()
		}
		return dialect
	})
	c.number() // of all the ops
	r.eachGrouped(&c, func(dialect string) {
		op, _ := name(&c)
		r.opNames = append(r.opNames, dialect+"."+op)
		limit(len(r.opNames), maxOpNames, "kinds of op")
	})
}

// maxOpNames is many times as many as StableHLO has.
const maxOpNames = 10_000

// eachGrouped calls item for each that is left in c. They come in groups, each of which names its dialect.
func (r *reader) eachGrouped(c *cursor, item func(dialect string)) {
	for !c.empty() {
		dialect := at(r.dialects, c.number(), "dialect")
		for range c.count() {
			item(dialect)
		}
	}
}

// spend counts what is about to be allocated.
func (r *reader) spend(items int) {
	r.items += items
	limit(r.items, maxItems, "values and attributes")
}

// module reads the one outermost op, whose region holds the functions.
func (r *reader) module(c cursor) *Module {
	top := r.block(&c, new(scope), 0)
	if len(top.Ops) != 1 || top.Ops[0].Name != "builtin.module" || len(top.Ops[0].Regions) != 1 {
		damaged("it does not hold one module")
	}
	m := &Module{Funcs: map[string]*Op{}}
	for _, op := range top.Ops[0].Regions[0].Ops {
		if op.Name == "func" && len(op.Regions) == 1 {
			m.Funcs[op.Attribute("sym_name").Text] = op
		}
	}
	if m.Funcs["main"] == nil {
		damaged("it has no function main")
	}
	return m
}
