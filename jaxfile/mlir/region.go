package mlir

// A scope holds the values that an op may use, by number. A region sets aside a run of numbers
// for its own as it starts, and fills them in order.
type scope struct {
	values []*Value
	next   int
}

func (s *scope) define(v *Value) *Value {
	if s.next >= len(s.values) {
		damaged("a region has more values than it says")
	}
	s.values[s.next] = v
	s.next++
	return v
}

func (s *scope) use(c *cursor) *Value {
	v := at(s.values, c.number(), "value")
	if v == nil {
		damaged("a value is used before it is defined")
	}
	v.Uses++
	return v
}

func (r *reader) region(c *cursor, s *scope, depth int) *Region {
	limit(depth, maxDepth, "levels of nested regions")
	if blocks := c.number(); blocks != 1 {
		damaged("a region has %d blocks", blocks)
	}
	own, outer, next := c.count(), len(s.values), s.next
	r.spend(own)
	s.values, s.next = append(s.values, make([]*Value, own)...), outer
	region := r.block(c, s, depth)
	s.values, s.next = s.values[:outer], next
	return region
}

// block reads the parameters and ops of a region. A last op that returns becomes the region's results.
func (r *reader) block(c *cursor, s *scope, depth int) *Region {
	region := new(Region)
	ops, hasParams := c.flagged()
	if hasParams {
		region.Params = list(c, func(c *cursor) *Value {
			t, located := c.flagged()
			v := &Value{Type: r.typeAt(t)}
			if located {
				v.Location = r.attribute(c).location
			}
			return s.define(v)
		})
		if c.byte() != 0 {
			skipUseOrders(c, len(region.Params))
		}
	}
	for range c.fitting(ops) {
		region.Ops = append(region.Ops, r.op(c, s, depth))
	}
	if last := len(region.Ops) - 1; last >= 0 && region.Ops[last].Name == "return" {
		region.Ops, region.Results = region.Ops[:last], region.Ops[last].Operands
	}
	return region
}

// The bits of the byte that says which parts an op has.
const (
	hasAttributes = 1 << iota
	hasResults
	hasOperands
	hasSuccessors
	hasRegions
	hasUseOrders
	hasProperties
)

func (r *reader) op(c *cursor, s *scope, depth int) *Op {
	r.ops++
	limit(r.ops, maxOps, "ops")
	form := formOf(at(r.opNames, c.number(), "op"))
	parts := c.byte()
	op := &Op{Name: form.name, Location: r.attribute(c).location}
	if parts&hasAttributes != 0 {
		op.extra = r.attribute(c).Members
	}
	var properties cursor
	if parts&hasProperties != 0 {
		properties = at(r.properties, c.number(), "list of properties")
	}
	r.spend(len(form.attributes))
	for _, name := range form.attributes {
		op.own = append(op.own, Member{name, r.attribute(&properties)})
	}
	if parts&hasResults != 0 {
		op.Results = list(c, func(c *cursor) *Value {
			r.spend(1)
			return &Value{Type: r.typ(c), Op: op}
		})
	}
	if parts&hasOperands != 0 {
		op.Operands = list(c, s.use)
		r.spend(len(op.Operands))
	}
	if parts&hasSuccessors != 0 {
		damaged("the op %s jumps to another block", op.Name)
	}
	if parts&hasUseOrders != 0 {
		skipUseOrders(c, len(op.Results))
	}
	if parts&hasRegions != 0 {
		op.Regions = r.regions(c, s, depth+1)
	}
	for _, v := range op.Results {
		s.define(v)
	}
	return op
}

// regions reads those of one op. If they use nothing from outside, they have a section and a scope of their own.
func (r *reader) regions(c *cursor, s *scope, depth int) []*Region {
	count, isolated := c.flagged()
	if isolated {
		_, content := c.section()
		c, s = &content, new(scope)
	}
	regions := make([]*Region, c.fitting(count))
	r.spend(len(regions))
	for i := range regions {
		regions[i] = r.region(c, s, depth)
	}
	return regions
}

// skipUseOrders passes over the order in which MLIR keeps the uses of some values, which has no meaning.
func skipUseOrders(c *cursor, values int) {
	orders := 1
	if values > 1 {
		orders = c.count()
	}
	for range orders {
		if values > 1 {
			c.number()
		}
		uses, _ := c.flagged()
		for range c.fitting(uses) {
			c.number()
		}
	}
}
