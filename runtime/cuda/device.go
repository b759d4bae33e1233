// Package cuda runs compiled code on an NVIDIA GPU. It needs the card's driver, and
// neither cgo nor the CUDA toolkit. Importing it makes a binary dynamically linked.
//
// A program opens a [Device], gives it to the Load function of a package that
// aotc build --target cuda wrote, and passes the [Module] to that package's calls.
// An [Array] keeps data on the card between calls.
//
// Whatever has a Close may be closed twice. Closing something that a running call
// uses is an error, and so is using something that is closed. When the card has too little
// memory, the error matches [driver.ErrNoMemory].
//
// The names that say that they are for generated code are kept for good like the rest, but
// programs have no use for them.
package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/aotc/aotc/runtime/cuda/driver"
	"github.com/aotc/aotc/runtime/native"
)

// Options say how to open a Device. The zero value opens the first card. It may gain fields.
type Options struct {
	// Card is the card's number among those that the driver shows.
	Card int
	// RequireCubin makes it an error to load code that the driver would have to compile from PTX.
	RequireCubin bool
}

// Device is an open GPU. It is safe for concurrent use.
type Device struct {
	driver  driver.Driver
	options Options

	mu    sync.Mutex // guards owned, and the state of every resource
	self  resource
	owned map[*resource]bool

	copying sync.Mutex
	copier  driver.Stream // for Arrays

	uploading sync.Mutex
	uploads   map[*native.Data]*upload
}

// Open opens a card. If there is no driver or no such card, the error says so.
func Open(options Options) (*Device, error) {
	card, err := openCard("libcuda.so.1", options.Card)
	if err != nil {
		return nil, err
	}
	return OpenDriver(card, options), nil
}

// OpenDriver returns a device that uses d in place of NVIDIA's driver, such as a simulator.
// It ignores options.Card. Closing the device closes d.
func OpenDriver(d driver.Driver, options Options) *Device {
	return &Device{driver: d, options: options, owned: map[*resource]bool{}, uploads: map[*native.Data]*upload{}}
}

// String returns the card's name and architecture, such as "NVIDIA H100 (sm_90)".
func (d *Device) String() string {
	if d == nil || d.driver == nil {
		return "no device"
	}
	card := d.driver.Card()
	return fmt.Sprintf("%s (sm_%d)", card.Name, card.SM)
}

// Driver returns what the device runs on, so that it can be wrapped and given to [OpenDriver], as a profiler would.
// It is closed with the device.
func (d *Device) Driver() driver.Driver { return d.driver }

// Close frees the device's modules and arrays, and the memory of its calls.
func (d *Device) Close() error {
	if d == nil || d.driver == nil {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.self.closed:
		return nil
	case d.self.users > 0:
		return about("the device", errInUse)
	}
	d.self.closed = true
	err := d.driver.Enter()
	if err == nil {
		for r := range d.owned {
			err = cmp.Or(err, r.free())
		}
		d.driver.Leave()
	}
	d.owned = nil
	return cmp.Or(err, d.driver.Close())
}

// enter lets this goroutine use the driver until leave.
func (d *Device) enter() error {
	if d == nil || d.driver == nil {
		return errors.New("the device was not opened with cuda.Open")
	}
	if err := d.hold(&d.self); err != nil {
		return about("the device", err)
	}
	err := d.driver.Enter()
	if err != nil {
		d.drop(&d.self)
	}
	return err
}

func (d *Device) leave() {
	d.driver.Leave()
	d.drop(&d.self)
}
