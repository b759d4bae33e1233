// Package ptx prints the loop IR as PTX, with a plan for the host that launches it. It is
// part of the compiler and is not offered to programs.
//
// A vector is a warp. Each thread holds its own lanes of every vector and a copy of every
// scalar, so a warp never diverges: a mask is a predicate, and a sum across lanes is a
// shuffle. Each Parallel becomes a kernel. The code around them is shared out by place.go
// between the host and kernels of one warp:
//
//	n = param 0                        host:   r0 = word 0; r1 = (r0+127)/128
//	parallel (n+127)/128 { ... }  =>           run k0, with r1 tasks
//	s = load partial; store out, s             run k1, with 1 task
//
// host.go builds the plan, which outline.go describes, and kernel.go the frame of each entry. What is in an entry comes from
// instr.go, arith.go, divide.go, memory.go, address.go, service.go and poll.go. globals.go passes values
// from one kernel to the next, and tables.go has the constant arrays.
package ptx

import (
	"fmt"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/ptx/form"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// Module is an export's code for a GPU. It holds no names or positions.
type Module struct {
	Text string
	Plan plan.Plan
}

// Compile prints a program that was lowered for a GPU.
func Compile(p *loop.Program) (m *Module, err error) {
	err = ir.Guard("print PTX", func() error {
		h := newHost(p.Body)
		h.block(p.Body)
		m = h.module()
		return nil
	})
	return m, err
}

// module names the kernels, and puts their texts together.
func (h *host) module() *Module {
	var text strings.Builder
	text.WriteString(form.Header)
	text.WriteString(h.tables.text.String())
	// Equal kernels, such as those of a network's layers, are printed once.
	names := map[string]string{}
	for i, k := range h.kernels {
		body := k.text()
		if names[body] == "" {
			names[body] = fmt.Sprint("k", len(names))
			fmt.Fprintf(&text, "\n.visible .entry %s%s", names[body], body)
		}
		k.Name, h.plan.Kernels[i].Name = names[body], names[body]
	}
	return &Module{text.String(), h.plan}
}
