// Package cudasim is a GPU driver whose card is the PTX executor. Launches are put off
// until someone waits for them, so a host that forgets to wait reads stale memory.
package cudasim

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/aotc/aotc/ptx/sim"
	"github.com/aotc/aotc/runtime/cuda"
	"github.com/aotc/aotc/runtime/cuda/driver"
)

// Driver implements driver.Driver and driver.Mapper.
type Driver struct {
	// Memory is the size of the card. It may be changed before the first call.
	Memory int64
	// Multiprocessors is the number that the card claims, or 0 to leave it to the runtime. It may be changed between calls.
	Multiprocessors int

	mu      sync.Mutex // held while the executor runs
	device  *sim.Device
	sizes   map[uint64]int64
	mapped  map[*atomic.Uint64]uint64 // the address of each first word
	used    int64
	modules map[driver.Module]*sim.Module
	kernels []kernel
	loads   driver.Module
}

type kernel struct {
	module driver.Module
	name   string
}

// New returns a driver with an empty card.
func New() *Driver {
	return &Driver{
		Memory: 2 << 30, device: sim.NewDevice(),
		sizes: map[uint64]int64{}, mapped: map[*atomic.Uint64]uint64{}, modules: map[driver.Module]*sim.Module{},
	}
}

// Open returns a simulated device, and its driver for those who want its counts.
func Open() (*cuda.Device, *Driver) {
	d := New()
	return cuda.OpenDriver(d, cuda.Options{}), d
}

// Stats returns the executor's counts so far.
func (d *Driver) Stats() sim.Stats {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.device.Stats
}

// Allocations counts the blocks of memory that are not yet freed, mapped ones among them.
func (d *Driver) Allocations() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.device.Allocations() + len(d.mapped)
}

// Used returns their size in bytes.
func (d *Driver) Used() int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.used
}

// Modules counts those that are loaded.
func (d *Driver) Modules() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.modules)
}

// Card describes a card that no cubin fits.
func (d *Driver) Card() driver.Card {
	return driver.Card{Name: "the PTX executor", Memory: d.Memory, Multiprocessors: d.Multiprocessors}
}

// Enter has nothing to do, since any thread may use the executor.
func (*Driver) Enter() error { return nil }

// Leave has nothing to do.
func (*Driver) Leave() {}

// Close has nothing to do.
func (*Driver) Close() error { return nil }

// Load parses PTX.
func (d *Driver) Load(image string) (driver.Module, error) {
	m, err := sim.Parse(image)
	if err != nil {
		return 0, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.loads++
	d.modules[d.loads] = m
	return d.loads, nil
}

// Unload forgets a module.
func (d *Driver) Unload(m driver.Module) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.modules[m] == nil {
		return fmt.Errorf("module %d is not loaded", m)
	}
	d.device.Unload(d.modules[m])
	delete(d.modules, m)
	return nil
}

// Kernel names an entry. If the module lacks it, its launch fails.
func (d *Driver) Kernel(m driver.Module, name string) (driver.Kernel, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.kernels = append(d.kernels, kernel{m, name})
	return driver.Kernel(len(d.kernels)), nil
}

// Alloc returns memory that is not initialised.
func (d *Driver) Alloc(bytes int64) (uint64, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if bytes > d.Memory-d.used {
		return 0, driver.ErrNoMemory
	}
	address := d.device.Alloc(int(bytes))
	d.sizes[address] = bytes
	d.used += bytes
	return address, nil
}

// Free does not wait for launches, so one that still needs the memory fails.
func (d *Driver) Free(address uint64) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.used -= d.sizes[address]
	delete(d.sizes, address)
	return d.device.Free(address)
}

// Map returns words that are neither 0 nor plan.Running, so that a host that forgets to set them is found out.
func (d *Driver) Map(n int) ([]atomic.Uint64, uint64, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	words := make([]atomic.Uint64, n)
	for i := range words {
		words[i].Store(1)
	}
	address := d.device.Map(words)
	d.mapped[&words[0]] = address
	return words, address, nil
}

// Unmap does not wait for launches, just as Free does not.
func (d *Driver) Unmap(words []atomic.Uint64) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	address, ok := d.mapped[&words[0]]
	if !ok {
		return fmt.Errorf("the words at %p are not mapped", words)
	}
	d.device.Unmap(address)
	delete(d.mapped, &words[0])
	return nil
}

// NewStream returns an empty queue.
func (d *Driver) NewStream() (driver.Stream, error) { return &stream{driver: d}, nil }
