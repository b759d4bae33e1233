package engine

import (
	"context"
	"errors"
	"fmt"
	"unsafe"

	"github.com/aotc/aotc/runtime/abi"
)

// Call owns the memory for calls of one program. Its zero value is ready.
type Call struct {
	_     noCopy
	state *State
}

// noCopy makes go vet report a copy.
type noCopy struct{}

func (*noCopy) Lock()   {}
func (*noCopy) Unlock() {}

// State is a call in progress. Its arguments are put, in order; it is run; and its
// results are taken, in order.
type State struct {
	program *Program
	err     error // the first fault in the arguments
	running bool
	once    bool // the results must outlive the next call
	hosted  bool // the host has been called, so the call cannot start again

	args    []argument
	dims    []int // of all the arguments
	layout  layout
	words   []uint64
	results results
	cursor  cursor
	shapes  []int // lent to the cursor of each callback

	computed []results // by the number of each result that has a Computed size; nil if there is none

	entry   function
	main    *thread
	crew    *crew
	budget  budget
	log     callbackLog
	printer printer
}

// An argument keeps an array alive, and on the heap, while native code reads it.
type argument struct {
	data   unsafe.Pointer
	bytes  int
	bits   uint64   // of a scalar
	packed []uint64 // a dense copy of a strided matrix
}

// Borrow makes c, a zero Call, use scratch memory from p's pool and allocate its
// results afresh, until Return.
func (c *Call) Borrow(p *Program) {
	if c.state, _ = p.idle.Get().(*State); c.state == nil {
		c.state = newState(p)
		c.state.once = true
	}
}

// Return ends a Borrow.
func (c *Call) Return() {
	s := c.state
	c.state, s.results = nil, results{}
	s.disownComputed()
	s.program.idle.Put(s)
}

func newState(p *Program) *State {
	return &State{program: p, args: make([]argument, len(p.Params)), budget: budget{limit: p.MemoryLimit}}
}

// Begin starts a call of p.
func (c *Call) Begin(p *Program) *State {
	if c.state == nil {
		c.state = newState(p)
	}
	s := c.state
	var err error
	if s.running {
		s, err = newState(p), errors.New("this Call is already running; use another for a nested or concurrent call")
	}
	s.err, s.dims = err, s.dims[:0]
	s.cursor.start(p.Params)
	return s
}

var errNoContext = errors.New("the context is nil")

// Run runs the program. It calls host, on this goroutine, with the number of each
// callback that is reached.
func (s *State) Run(ctx context.Context, host func(callback int) error) error {
	s.running = true
	defer s.end()
	if ctx == nil {
		return s.fault(errNoContext)
	}
	warm := s.budget.held.Load() > 0
	s.hosted, s.printer.written = false, 0
	err := s.attempt(ctx, host)
	if err != nil && errors.Is(err, ErrMemoryLimit) {
		// What earlier calls left may be of the wrong sizes for this one.
		if s.release(); warm && !s.hosted {
			err = s.attempt(ctx, host)
		}
	}
	return err
}

func (s *State) attempt(ctx context.Context, host func(callback int) error) error {
	if err := s.prepare(); err != nil {
		return s.fault(err)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	serve := func(request []uint64) error { return s.serve(ctx, host, request) }
	if err := s.main.run(s.entry, addressOf(s.words), 0, serve); err != nil {
		return err
	}
	s.keepResults()
	s.cursor.start(s.program.Results)
	s.cursor.addresses = s.words[len(s.words)-len(s.program.Results):]
	return nil
}

// end lets go of the arguments. It runs also when the host panics.
func (s *State) end() {
	s.running = false
	for i := range s.args {
		s.args[i].data = nil
	}
}

func (s *State) fault(err error) error { return fmt.Errorf("%s: %w", s.program.Name, err) }

// prepare checks the arguments, and finds memory for the results.
func (s *State) prepare() (err error) {
	p := s.program
	if s.err != nil {
		return s.err
	}
	if s.main == nil {
		if s.entry, err = p.entry(); err != nil {
			return err
		}
		s.main = newThread(p.Stack)
	}
	if err := s.layout.update(p, s.dims); err != nil {
		return err
	}
	block, err := s.results.next(s)
	if err != nil {
		return s.layout.explain(p, err)
	}
	if s.words == nil {
		if s.words, err = newWords(p, s.layout.bound); err != nil {
			return err
		}
	}
	words, n := s.words, 0
	for _, size := range s.layout.sizes[:s.layout.bound] {
		words[n], n = uint64(size), n+1
	}
	for i := range s.args {
		if a := &s.args[i]; p.Params[i].Bytes > 0 {
			words[n], n = a.bits|uint64(uintptr(a.data)), n+1
		}
	}
	n += len(p.Constants)
	for _, offset := range s.layout.offsets {
		words[n], n = uint64(addressOf(block))+uint64(offset), n+1
	}
	s.log.reset()
	s.printer.reached, s.main.grew = 0, false
	return nil
}

// newWords returns room for what p's code is given: the sizes that are bound, the arguments, the addresses
// of the large constants, and those of the results. It fills in the constants, which are the same for every call.
func newWords(p *Program, bound int) ([]uint64, error) {
	first := bound
	for _, param := range p.Params {
		if param.Bytes > 0 {
			first++
		}
	}
	words := make([]uint64, first+len(p.Constants)+len(p.Results))
	if len(p.Constants) == 0 {
		return words, nil
	}
	start, err := p.Data.address()
	if err != nil {
		return nil, err
	}
	for i, offset := range p.Constants {
		words[first+i] = uint64(start) + uint64(offset)
	}
	return words, nil
}

// serve answers a request of the main thread.
func (s *State) serve(ctx context.Context, host func(int) error, request []uint64) error {
	switch request[0] {
	case abi.Parallel:
		return s.parallel(ctx, function{uintptr(request[1]), s.main.shared}, uintptr(request[2]), int64(request[3]))
	case abi.Callback:
		if err := ctx.Err(); err != nil {
			return err
		}
		s.hosted = true
		return s.callback(host, int(request[1]), request[2:])
	case abi.Print:
		s.printer.print(s.program.Prints[request[1]], request[2:])
		return ctx.Err()
	case abi.Place:
		return s.servePlace(request)
	case abi.Announce:
		s.announce(int(request[1]), request[2:])
		return nil
	case abi.Record, abi.Recorded, abi.Replay, abi.Forget:
		s.serveLog(request)
		return nil
	default:
		return s.serveThread(ctx, s.main, request)
	}
}

// serveThread answers the requests that any thread may make.
func (s *State) serveThread(ctx context.Context, t *thread, request []uint64) error {
	switch request[0] {
	case abi.Pause:
		return ctx.Err()
	case abi.Grow:
		if err := t.grow(&s.budget, int64(request[1])); err != nil {
			return s.fault(s.layout.explain(s.program, err))
		}
		return nil
	default:
		return s.failure(request)
	}
}

// failure returns the error for a Fail or a TooLarge.
func (s *State) failure(request []uint64) error {
	if request[0] == abi.Fail {
		return s.fault(s.program.Failures[request[1]].format(request[2:]))
	}
	return s.fault(s.layout.explain(s.program, errOverflow))
}
