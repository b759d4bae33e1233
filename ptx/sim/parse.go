package sim

import "strconv"

// alignment is that of every table and shared array.
const alignment = 16

type parser struct {
	scanner
	module *Module
	tables map[string]int
}

// Parse reads a module in the syntax that package form describes. Anything else is a *[SyntaxError].
func Parse(text string) (_ *Module, err error) {
	defer catch[*SyntaxError](&err)
	p := &parser{scanner{rest: text, line: 1}, &Module{kernels: map[string]*kernel{}}, map[string]int{}}
	p.take()
	p.expect(".version", "6.3", ".target", "sm_75", ".address_size", "64")
	for p.token != "" {
		if p.accept(".global") {
			p.table()
		} else {
			p.expect(".visible", ".entry")
			p.entry()
		}
	}
	return p.module, nil
}

// newName takes a name that the module has not yet used.
func (p *parser) newName() string {
	name := p.identifier()
	if _, taken := p.tables[name]; taken || p.module.kernels[name] != nil {
		panic(p.refuse(name, "is declared twice"))
	}
	return name
}

// length takes the brackets of an array.
func (p *parser) length() int {
	p.expect("[")
	n := p.size(1)
	p.expect("]")
	return n
}

func (p *parser) table() {
	p.expect(".align", strconv.Itoa(alignment))
	element := p.take()
	size := map[string]int{".b8": 1, ".b32": 4, ".b64": 8}[element]
	if size == 0 {
		panic(p.refuse(element, "is not a type for a table"))
	}
	name, length := p.newName(), p.length()
	p.expect("=", "{")
	var data []byte
	for i := range length {
		if i > 0 {
			p.expect(",")
		}
		data = append(data, make([]byte, size)...)
		encode(data[i*size:], size, p.integer(8*size))
	}
	p.expect("}", ";")
	p.tables[name] = len(p.module.tables)
	p.module.tables = append(p.module.tables, data)
}

// An entryParser reads one kernel.
type entryParser struct {
	*parser
	kernel   *kernel
	declared map[class]int    // the number of registers
	symbols  map[string]given // its parameters and shared arrays
	labels   map[string]int
	jumps    []jump
	slots    map[string]slot
}

type jump struct {
	from  int
	label string
}

func (p *parser) entry() {
	k := &kernel{line: p.line, name: p.newName()}
	p.module.kernels[k.name] = k
	e := &entryParser{parser: p, kernel: k, declared: map[class]int{}, symbols: map[string]given{}, labels: map[string]int{}, slots: map[string]slot{}}
	e.literal(0)
	p.expect("(")
	for ; !p.accept(")"); k.params++ {
		if k.params > 0 {
			p.expect(",")
		}
		p.expect(".param", ".u64")
		e.declare(fromParam, k.params)
	}
	if p.accept(".reqntid") {
		k.threads = p.size(1)
		if p.accept(".minnctapersm") { // which only bounds the registers
			p.size(1)
		}
	}
	for p.expect("{"); !p.accept("}"); {
		e.statement()
	}
	k.code = append(k.code, instr{model: &model{action: exit}, line: p.last, guard: noSlot})
	for _, j := range e.jumps {
		in, found := &k.code[j.from], false
		if in.target, found = e.labels[j.label]; !found {
			panic(&SyntaxError{in.line, strconv.Quote(j.label) + " is not a label"})
		}
	}
}

func (e *entryParser) declare(from source, n int) {
	name := e.newName()
	if _, taken := e.symbols[name]; taken {
		panic(e.refuse(name, "is declared twice"))
	}
	e.symbols[name] = given{source: from, n: uint64(n)}
}

func (e *entryParser) statement() {
	switch k := e.kernel; {
	case e.accept(".reg"):
		e.registers()
	case e.accept(".shared"):
		e.expect(".align", strconv.Itoa(alignment), ".b8")
		e.declare(fromShared, len(k.shared))
		k.shared = append(k.shared, e.length())
		e.expect(";")
	case len(e.rest) > 0 && e.rest[0] == ':':
		name := e.identifier()
		if _, taken := e.labels[name]; taken {
			panic(e.refuse(name, "is declared twice"))
		}
		e.labels[name] = len(k.code)
		e.expect(":")
	default:
		k.code = append(k.code, e.instruction())
	}
}

func (e *entryParser) registers() {
	name := e.take()
	c, known := map[string]class{".pred": pred, ".b32": b32, ".b64": b64}[name]
	if _, again := e.declared[c]; !known || again {
		panic(e.refuse(name, "is not a new type of register"))
	}
	e.expect(files[c].prefix, "<")
	e.declared[c] = e.size(0)
	e.expect(">", ";")
}
