package engine

import "slices"

// The code asks for the memory of a result once it has computed that result's size. Each such result has two blocks
// of its own, which take turns as those of the other results do.

// unplaced is the offset of a result that has a Computed size.
const unplaced = -1

func (p *Program) hasComputedSize(a Array) bool {
	return slices.ContainsFunc(a.Shape, func(size int) bool { return p.Sizes[size].Op == Computed })
}

// learn takes from words the value of each Computed axis of some arrays, and returns the rest.
func (l *layout) learn(p *Program, arrays []Array, words []uint64) []uint64 {
	for _, a := range arrays {
		for _, size := range a.Shape {
			if p.Sizes[size].Op == Computed {
				l.sizes[size], words = int64(words[0]), words[1:]
			}
		}
	}
	return words
}

// announce serves an abi.Announce.
func (s *State) announce(callback int, sizes []uint64) {
	cb := &s.program.Callbacks[callback]
	s.layout.learn(s.program, cb.Out, s.layout.learn(s.program, cb.In, sizes))
}

// measure learns the sizes of a result, and returns its bytes.
func (s *State) measure(result int, sizes []uint64) (int64, error) {
	p := s.program
	s.layout.learn(p, p.Results[result:result+1], sizes)
	bytes, ok := s.layout.byteSize(p.Results[result])
	if !ok || bytes < 0 {
		return 0, s.fault(s.layout.explain(p, errOverflow))
	}
	return bytes, nil
}

// place finds memory for a result that has been measured, and leaves its address among the words.
func (s *State) place(result int, bytes int64) (address uint64, err error) {
	p := s.program
	if s.computed == nil {
		s.computed = make([]results, len(p.Results))
	}
	offset, r := offsetAfter(0, p.Results[result], bytes), &s.computed[result]
	if s.once {
		r.spare, err = s.budget.replace(r.spare, offset+bytes) // and it counts until Return
	} else {
		err = r.ready(s, offset+bytes)
	}
	if err != nil {
		return 0, s.fault(s.layout.explain(p, err))
	}
	address = uint64(addressOf(r.spare)) + uint64(offset)
	s.words[len(s.words)-len(p.Results)+result] = address
	return address, nil
}

// servePlace serves an abi.Place.
func (s *State) servePlace(request []uint64) error {
	result := int(request[1])
	bytes, err := s.measure(result, request[2:])
	if err == nil {
		request[0], err = s.place(result, bytes)
	}
	return err
}

// keepResults makes those that a call has written the current ones.
func (s *State) keepResults() {
	s.results.keep()
	for i := range s.computed {
		s.computed[i].keep()
	}
}

// disownComputed leaves the blocks to whoever holds the results.
func (s *State) disownComputed() {
	for _, r := range s.computed {
		s.budget.held.Add(-8 * int64(len(r.current)+len(r.spare)))
	}
	clear(s.computed)
}
