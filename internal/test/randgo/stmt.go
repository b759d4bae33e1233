package randgo

import "fmt"

const maxDepth = 3

func (d *drawing) statements(n int) {
	floats := d.floats
	for range n {
		switch r := d.IntN(10); {
		case d.depth < maxDepth && r < 4-len(d.counters):
			d.loop()
		case d.depth < maxDepth && r < 5:
			d.choice()
		default:
			d.simple()
		}
	}
	d.floats = floats
}

// body writes the statements of a block, and its closing brace unless that is given.
func (d *drawing) body(end string) {
	d.depth++
	d.statements(1 + d.IntN(2))
	d.depth--
	d.line("%s", end)
}

func (d *drawing) write(templates ...string) { d.line("%s", d.fill(d.pick(templates...), 2)) }

func (d *drawing) simple() {
	add := func() { d.line("%s %s %s", d.target(), d.pick("+=", "-="), d.fill("math.Sin(F)", 2)) }
	set := func() { d.line("%s = %s", d.target(), d.float(2)) }
	d.oneOf(add, add, add, set, set, set,
		func() { d.line("%s %s", d.target(), d.fill(d.pick("*= math.Cos(F)", "/= 1.5"), 1)) },
		func() {
			v := d.pick(d.floats...)
			d.line("%s = %s(%s, %s)", v, d.pick("min", "max"), v, d.float(1))
		},
		func() {
			// Nothing else sets best, so it is never equal to a score but for its rounding.
			d.line("if %s := %s; %[1]s %[3]s best {\nbest, k = %[1]s, %[4]s\n}", d.fresh("v"), d.element(), d.pick("<", ">"), d.integer(0))
		},
		func() { d.line("%s, %s = %s", d.target(), d.target(), d.fill(d.pick("F, F", "ordered(F, F)"), 1)) },
		func() {
			v := d.fresh("v")
			d.line("%s := %s\n_ = %[1]s", v, d.float(2))
			d.floats = append(d.floats[:len(d.floats):len(d.floats)], v)
		},
		func() {
			d.write("k++", "k = I % 5", "k += I & 3", "found = B", "found = found || B", "p = p.scaled(math.Cos(F))", "points[0] = p", "n--")
		},
		func() {
			d.write("u, w = w, u", "w = waves(u)", "copy(S, S)", "copy(S[1:], S)", "clear(w[:k&1])", "c = nudge(S, math.Sin(F))", "b += sumOf(S[k&1:]) / 8",
				"rows[0], rows[2] = rows[2], rows[0]", "rows[1] = waves(rows[0])")
		},
	)
}

func (d *drawing) choice() {
	d.oneOf(
		func() { d.write("if B {"); d.body("}") },
		func() { d.write("if B {"); d.body("} else {"); d.body("}") },
		func() { d.write("if B {"); d.jump() },
		func() { d.write("if B {"); d.body(""); d.jump() },
		func() {
			d.write("switch I % 4 {\ncase 0, 3:", "switch {\ncase B:")
			d.body(d.pick("", "fallthrough", d.fill("if B {\nbreak\n}\nb++", 1)))
			d.line("default:")
			d.body("}")
		},
	)
}

// jump ends a block.
func (d *drawing) jump() {
	if len(d.counters) == 0 || d.IntN(6) == 0 {
		d.write("return F, u, I\n}", "return F, waves(x), k\n}")
	} else {
		d.line("%s %s\n}", d.pick("break", "continue", "continue"), d.pick("", "", d.label))
	}
}

func (d *drawing) loop() {
	c, s := counter{name: d.fresh("i"), over: d.pick("x", "y", "u", "w")}, ""
	if len(d.counters) == 0 {
		d.label = d.fresh("outer")
		d.line("%s:", d.label)
	}
	switch d.IntN(11) {
	case 9, 10:
		s, c.inner = fmt.Sprintf(d.pick("%s := 1; %[1]s < len(%s)-1; %[1]s++", "%s := len(%s) - 2; %[1]s > 0; %[1]s--"), c.name, c.over), true
	case 0, 1, 2:
		s = fmt.Sprintf("%s := range %s", c.name, c.over)
	case 3:
		s = fmt.Sprintf("%s := %s; %[1]s < len(%[3]s)%[4]s; %[1]s%[5]s", c.name, d.pick("0", "1"), c.over, d.pick("", "-1"), d.pick("++", "++", " += 2"))
	case 4:
		s = fmt.Sprintf("%s := len(%s) - 1; %[1]s >= 0; %[1]s--", c.name, c.over)
	case 5:
		s, c.over = fmt.Sprintf("%s := range %s", c.name, d.pick("2", "3", "6", "n")), ""
	case 6:
		s, c.over = fmt.Sprintf("%s := range min(%s, 6)", c.name, d.integer(1)), ""
	case 7:
		s, c.over = fmt.Sprintf("%s := 0; %[1]s < 5 && %s; %[1]s++", c.name, d.boolean(1)), ""
	default:
		c.over = d.pick("x", "y") // the loop is another name for it, so it must not be one of those that change places
		s = fmt.Sprintf("%s, v := range %s", c.name, c.over)
		defer func(floats []string) { d.floats = floats }(d.floats)
		d.floats = append(d.floats[:len(d.floats):len(d.floats)], "v")
	}
	d.line("for %s {\n_ = %s", s, c.name)
	if d.floats[len(d.floats)-1] == "v" {
		d.line("_ = v")
	}
	if len(d.counters) == 0 {
		d.line("if false {\ncontinue %s\n}", d.label) // Go wants each label used
	}
	d.counters = append(d.counters, c)
	d.body("}")
	d.counters = d.counters[:len(d.counters)-1]
}
