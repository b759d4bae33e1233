package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/aotc/aotc/runtime/cuda/driver"
	"github.com/aotc/aotc/runtime/cuda/plan"
	"github.com/aotc/aotc/runtime/native"
)

// Version1 is for generated code, as [native.Version1] is.
const Version1 = true

// Version4 is [Version1] for the fourth format, which adds [plan.Processors] and [plan.Mailbox]. Only a package for a GPU needs it.
const Version4 = true

// Version5 is [native.Version5] for a GPU, which also adds [plan.Place] and [plan.Announce].
const Version5 = true

// Program describes one compiled function. It is for generated code, and may gain fields.
type Program struct {
	// Interface has no Code. Its MemoryLimit bounds the memory on the card; 0 means all of it.
	Interface *native.Program
	// Plan says how to launch the kernels.
	Plan plan.Plan
	// PTX is the text of the kernels.
	PTX string
	// Cubins are that text assembled, oldest architecture first. There may be none.
	Cubins []Cubin
}

// Cubin is machine code for one architecture. It is for generated code, and may gain fields.
type Cubin struct {
	SM    int    // such as 80 for sm_80
	Image string // the file that ptxas wrote
}

// Module is a generated package's code, loaded on a device. It is safe for concurrent use.
type Module struct {
	device   *Device
	resource *resource
	modules  []driver.Module
	kernels  map[*Program][]driver.Kernel
	data     map[*native.Data]uint64 // the address of each file of constants
	code     string
}

const fromPTX = "PTX"

// Load puts the code of some functions on a device. It is for generated code: programs call
// their generated package's Load.
func Load(d *Device, programs ...*Program) (*Module, error) {
	if err := d.enter(); err != nil {
		return nil, err
	}
	defer d.leave()
	m := &Module{device: d, kernels: map[*Program][]driver.Kernel{}, data: map[*native.Data]uint64{}}
	m.resource = d.own(m.unload)
	for _, p := range programs {
		if err := m.load(p); err != nil {
			_ = m.Close() // the first fault is the one to report
			return nil, fmt.Errorf("loading %s on %s: %w", p.Interface.Name, d, err)
		}
	}
	return m, nil
}

func (m *Module) load(p *Program) error {
	module, code, err := m.device.loadImage(p)
	if err != nil {
		return err
	}
	m.modules = append(m.modules, module)
	if m.code != fromPTX {
		m.code = code
	}
	kernels := make([]driver.Kernel, len(p.Plan.Kernels))
	for i, k := range p.Plan.Kernels {
		if kernels[i], err = m.device.driver.Kernel(module, k.Name); err != nil {
			return err
		}
	}
	m.kernels[p] = kernels
	return m.loadData(p.Interface.Data)
}

func (m *Module) loadData(data *native.Data) error {
	if _, loaded := m.data[data]; loaded || data == nil {
		return nil
	}
	address, err := m.device.shareData(data)
	if err == nil {
		m.data[data] = address
	}
	return err
}

// loadImage prefers a cubin, which runs on later cards of the same major version. A
// driver that is older than the cubin's assembler may refuse it all the same.
func (d *Device) loadImage(p *Program) (_ driver.Module, code string, err error) {
	sm, refusal := d.driver.Card().SM, errors.New("the package has no cubin for this card")
	if len(p.Cubins) == 0 {
		refusal = errors.New("the package has no cubins, as it was built without ptxas or with one that could make none")
	}
	for _, cubin := range slices.Backward(p.Cubins) {
		if cubin.SM/10 == sm/10 && cubin.SM <= sm {
			module, err := d.driver.Load(cubin.Image)
			if err == nil {
				return module, fmt.Sprint("sm_", cubin.SM), nil
			}
			refusal = fmt.Errorf("the driver refused the cubin for sm_%d: %w", cubin.SM, err)
		}
	}
	if d.options.RequireCubin {
		return 0, "", fmt.Errorf("%w, and RequireCubin forbids compiling its PTX", refusal)
	}
	module, err := d.driver.Load(p.PTX)
	return module, fromPTX, err
}

func (m *Module) unload() (err error) {
	for _, module := range m.modules {
		err = cmp.Or(err, m.device.driver.Unload(module))
	}
	for data := range m.data {
		err = cmp.Or(err, m.device.unshareData(data))
	}
	return err
}

// Code says what was loaded: the architecture of the cubins, such as "sm_90", or "PTX"
// if the driver had to compile any of the code.
func (m *Module) Code() string {
	if m == nil {
		return ""
	}
	return m.code
}

// Close unloads the code, and the constants unless another module has them.
func (m *Module) Close() error {
	if m == nil || m.device == nil {
		return nil
	}
	return about("the module", m.device.release(m.resource))
}
