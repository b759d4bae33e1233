// Package sim executes the PTX that aotc prints, and reports what a GPU would let pass: races,
// overruns, misalignment, divergent barriers and uninitialised reads. It is part of the
// compiler and is not offered to programs.
//
// Blocks run one after another, and each warp runs until it ends or the block must meet. Races
// are found from what the barriers promise and not from that order, so one run stands for all.
// The package shares no arithmetic with the compiler, which makes it an independent check.
package sim

import (
	"encoding/binary"
	"fmt"
	"sync"
	"sync/atomic"
)

// An address is a window's number and an offset. Windows are far larger than buffers and are
// never used twice, so neither an overrun nor a stale pointer lands in another buffer.
const (
	windowBits   = 38
	maxBytes     = 1 << (windowBits - 1)
	sharedWindow = 1 << (63 - windowBits) // the first of those that hold shared memory
)

func split(address uint64) (window uint64, offset int) {
	return address >> windowBits, int(address & (1<<windowBits - 1))
}

// Stats counts what a device has done.
type Stats struct {
	Launches int64
	// Sectors adds up the 32-byte sectors that each warp-wide global load or store touches,
	// and NeededSectors the fewest that could have held its bytes.
	Sectors, NeededSectors int64
	// HostAccesses counts the warps' loads and stores of mapped words, each of which would cross to the host.
	HostAccesses int64
}

// Device is a GPU's memory, and runs kernels on it. Only Interrupt is safe for concurrent use.
type Device struct {
	Stats Stats
	// Mode says how much of each launch is run and checked.
	Mode Mode
	// Observe, if set, is given the counts of each launch that ends without a fault.
	Observe func(Counts)

	buffers     map[uint64]*buffer         // by window
	mapped      map[uint64][]atomic.Uint64 // likewise
	windows     uint64
	allocations int
	tables      map[*Module][]uint64
	clock       clock
	warps       []*warp // kept between launches for their registers
	streaks     map[grid]streak

	interrupted atomic.Bool
	mutex       sync.Mutex // guards interrupts
	interrupts  []interrupt
}

type interrupt struct{ address, word uint64 }

// NewDevice returns a device with nothing allocated.
func NewDevice() *Device {
	return &Device{buffers: map[uint64]*buffer{}, mapped: map[uint64][]atomic.Uint64{}, tables: map[*Module][]uint64{}, streaks: map[grid]streak{}}
}

// Alloc returns the address of uninitialised memory, aligned to 256 bytes, or 0 if there cannot
// be so much. Memory costs the host nothing until it is touched.
func (d *Device) Alloc(bytes int) uint64 {
	if bytes < 0 || bytes > maxBytes || d.windows >= sharedWindow-1 {
		return 0
	}
	d.allocations++
	return d.place(&buffer{size: bytes})
}

func (d *Device) place(b *buffer) uint64 {
	d.windows++
	d.buffers[d.windows] = b
	return d.windows << windowBits
}

// Free takes an address that Alloc returned.
func (d *Device) Free(address uint64) error {
	window, offset := split(address)
	if b := d.buffers[window]; b == nil || b.readOnly || offset != 0 {
		return fmt.Errorf("cannot free %#x: it is not the start of a live allocation", address)
	}
	delete(d.buffers, window)
	d.allocations--
	return nil
}

// Allocations counts those not yet freed. Tables are not among them.
func (d *Device) Allocations() int { return d.allocations }

// Write copies from the host.
func (d *Device) Write(address uint64, data []byte) error {
	d.deliver()
	return d.write(address, data)
}

func (d *Device) write(address uint64, data []byte) error {
	b, offset, err := d.span(address, len(data))
	if err != nil {
		return err
	}
	if b.readOnly {
		return fmt.Errorf("%#x is in a table, which is read-only", address)
	}
	b.write(offset, data)
	return nil
}

// Read copies to the host, whether or not the memory is initialised.
func (d *Device) Read(address uint64, into []byte) error {
	d.deliver()
	b, offset, err := d.span(address, len(into))
	if err == nil {
		b.read(offset, into)
	}
	return err
}

// Generate makes fill give an allocation's contents, a piece at a time, when they are first touched.
// It panics unless the address is one that Alloc returned.
func (d *Device) Generate(address uint64, fill func(offset int, into []byte)) {
	b := d.buffers[address>>windowBits]
	b.pages, b.fill = nil, fill
}

// Resample makes the next launches run, however like earlier ones they are. It matters only if the mode is Sampled.
func (d *Device) Resample() { clear(d.streaks) }

// Forget marks memory as uninitialised again. It panics if that is not all in one allocation.
func (d *Device) Forget(address uint64, bytes int) {
	b, offset, err := d.span(address, bytes)
	if err != nil {
		panic("sim: Forget: " + err.Error())
	}
	b.forget(offset, bytes, d.Mode != Checked)
}

// span finds the buffer that holds some bytes. No bytes may be anywhere.
func (d *Device) span(address uint64, bytes int) (*buffer, int, error) {
	if bytes == 0 {
		return &buffer{}, 0, nil
	}
	window, offset := split(address)
	b := d.buffers[window]
	if !b.holds(offset, bytes) {
		return nil, 0, fmt.Errorf("out of bounds: %s", d.stray(b, address, bytes))
	}
	return b, offset, nil
}

// stray describes bytes that are not in b, which is what their window holds.
func (d *Device) stray(b *buffer, address uint64, bytes int) string {
	switch window, offset := split(address); {
	case offset > maxBytes:
		return fmt.Sprintf("%d bytes at offset %d of a buffer", bytes, offset-1<<windowBits)
	case b != nil:
		return fmt.Sprintf("%d bytes at offset %d of a buffer of %d", bytes, offset, b.size)
	case window > 0 && window <= d.windows && d.buffers[window] == nil:
		return fmt.Sprintf("%d bytes at %#x, which has been freed", bytes, address)
	}
	return fmt.Sprintf("%d bytes at %#x, which is in no buffer of that space", bytes, address)
}

// Interrupt writes an aligned word that a running kernel will see with ld.volatile. It may be
// called from any goroutine at any time, and does nothing if the memory has been freed.
func (d *Device) Interrupt(address, word uint64) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.interrupts = append(d.interrupts, interrupt{address, word})
	d.interrupted.Store(true)
}

// deliver makes the writes that Interrupt has queued.
func (d *Device) deliver() {
	if !d.interrupted.Load() {
		return
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, i := range d.interrupts {
		_ = d.write(i.address, binary.LittleEndian.AppendUint64(nil, i.word)) // it may come after a Free
	}
	d.interrupts = nil
	d.interrupted.Store(false)
}

// load returns the addresses of a module's tables, and places them if this is their first use.
func (d *Device) load(m *Module) []uint64 {
	if d.tables[m] == nil {
		for _, data := range m.tables {
			b := &buffer{size: len(data), readOnly: true}
			b.write(0, data)
			d.tables[m] = append(d.tables[m], d.place(b))
		}
	}
	return d.tables[m]
}

// Unload frees a module's tables.
func (d *Device) Unload(m *Module) {
	for _, address := range d.tables[m] {
		delete(d.buffers, address>>windowBits)
	}
	delete(d.tables, m)
}
