package cuda

import (
	"context"
	"fmt"

	"github.com/aotc/aotc/runtime/native"
)

// placeArguments starts the call's words, and copies the host's arrays to the card.
func (c *Call) placeArguments(ctx context.Context) error {
	p, s := c.program.Interface, c.state
	c.words = c.words[:0]
	for i, size := range p.Sizes {
		if size.Op == native.Bound {
			c.words = append(c.words, uint64(s.Sizes()[i]))
		}
	}
	for i, param := range p.Params {
		switch {
		case param.Bytes == 0:
		case len(param.Shape) == 0:
			c.words = append(c.words, s.Bits(i))
		case c.resident:
			a := (*array)(s.Handle(i))
			if a.device != c.device {
				return s.Fault(fmt.Errorf("%s is on another device than the module", param.Name))
			}
			if err := c.hold(a.block.resource); err != nil {
				return s.Fault(about(param.Name, err))
			}
			c.words = append(c.words, a.block.address)
		default:
			if err := c.upload(ctx, &c.arguments[i], s.Argument(i)); err != nil {
				return err
			}
			c.words = append(c.words, c.arguments[i].address)
		}
	}
	return nil
}

// upload copies an argument. As on the CPU, it does not count toward the limit.
func (c *Call) upload(ctx context.Context, b *block, data []byte) error {
	if b.bytes < int64(len(data)) {
		if err := c.replace(b, int64(len(data))); err != nil {
			return c.state.Explain(err)
		}
	}
	return c.write(ctx, b.address, data)
}

// placeConstants adds to the call's words the large constants, which m has put on the card.
func (c *Call) placeConstants(m *Module) {
	p := c.program.Interface
	start := m.data[p.Data]
	for _, offset := range p.Constants {
		c.words = append(c.words, start+uint64(offset))
	}
}

// stays reports whether a result is left on the card.
func (c *Call) stays(a native.Array) bool { return c.resident && len(a.Shape) > 0 }

// placeResults ends the call's words.
func (c *Call) placeResults(ctx context.Context) error {
	for i, a := range c.program.Interface.Results {
		if c.state.IsComputed(i) {
			c.words = append(c.words, 0)
			continue
		}
		address, err := c.placeResult(ctx, i, c.state.Bytes(a))
		if err != nil {
			return err
		}
		c.words = append(c.words, address)
	}
	return nil
}

// placeResult returns the address that a result is to be written to.
func (c *Call) placeResult(ctx context.Context, i int, bytes int64) (uint64, error) {
	b := &c.results[i].spare
	err := c.reserve(ctx, b, max(1, bytes)) // an Array needs a block even if it is empty, to tell when it is closed
	return b.address, err
}

// collect hands over the results, and changes no Array unless it succeeds.
func (c *Call) collect(ctx context.Context) error {
	results := c.program.Interface.Results
	for i, a := range results {
		if !c.stays(a) {
			if err := c.read(ctx, c.results[i].spare.address, c.state.Result(i)); err != nil {
				return err
			}
		}
	}
	if c.resident {
		// A result may have been copied from a callback, and other streams are about to see it.
		if err := c.stream.Wait(); err != nil {
			return c.state.Fault(err)
		}
	}
	c.end() // the last results may have been arguments, and are about to be replaced
	for i, a := range results {
		if r := &c.results[i]; c.stays(a) {
			r.device, r.result, r.shape = c.device, true, r.shape[:0]
			for _, size := range a.Shape {
				r.shape = append(r.shape, int(c.state.Sizes()[size]))
			}
			r.block, r.spare = r.spare, r.block
			// The next call will need as much. If it cannot be had, that call will say so.
			_ = c.reserve(ctx, &r.spare, max(1, c.state.Bytes(a)))
		}
	}
	return nil
}

// copyBytes is about a millisecond's worth, after which a copy may be cancelled.
const copyBytes = 8 << 20

func (c *Call) write(ctx context.Context, address uint64, data []byte) error {
	return c.copy(ctx, address, data, c.stream.Write)
}

func (c *Call) read(ctx context.Context, address uint64, into []byte) error {
	return c.copy(ctx, address, into, c.stream.Read)
}

func (c *Call) copy(ctx context.Context, address uint64, data []byte, move func(uint64, []byte) error) error {
	for at := 0; at < len(data); at += copyBytes {
		if at > 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if err := move(address+uint64(at), data[at:min(at+copyBytes, len(data))]); err != nil {
			return c.state.Fault(err)
		}
	}
	return nil
}
