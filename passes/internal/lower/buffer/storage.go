package buffer

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
)

// A Storage knows where each value of one block is, and which memory may be written. A view
// that the block may write holds at most one live value, as anything that only rearranges a value is fused.
type Storage struct {
	block  *kernel.Block
	frame  *Frame
	now    int // the step being lowered
	bound  map[*ir.Value]Binding
	wanted map[*ir.Value]*View // where a value had best be put, to spare a copy at the end
	holds  map[*View]*ir.Value // the writable views that are in use
	slots  map[*View]*Slot     // of those that are scratch memory
	spare  []*Slot             // to be freed after this step
}

// NewStorage starts a block. Each array result belongs in its match in outs, which the block may write at any time.
func NewStorage(block *kernel.Block, frame *Frame, args []Binding, outs []*View) *Storage {
	s := &Storage{
		block: block, frame: frame, bound: map[*ir.Value]Binding{}, wanted: map[*ir.Value]*View{},
		holds: map[*View]*ir.Value{}, slots: map[*View]*Slot{},
	}
	for i, v := range block.Params {
		s.bound[v] = args[i]
		_, used := block.LastUse[v]
		if _, resident := block.Resident[v]; resident && used {
			s.put(v, args[i].Array)
		}
	}
	for i, v := range block.Results {
		for ; v != nil && v.Rank() > 0 && s.wanted[v] == nil; v = kernel.Predecessor(v) {
			s.wanted[v] = outs[i]
		}
	}
	return s
}

// Of returns where v is, or nothing if it is fused or has no memory yet.
func (s *Storage) Of(v *ir.Value) Binding { return s.bound[v] }

// Set says where v is. The storage does not take that memory over.
func (s *Storage) Set(v *ir.Value, to Binding) { s.bound[v] = to }

// Dies reports whether no step after this one reads v.
func (s *Storage) Dies(v *ir.Value) bool { return s.block.LastUse[v] <= s.now }

// EndStep frees the memory of the values that have died.
func (s *Storage) EndStep() {
	for view, v := range s.holds {
		if s.Dies(v) {
			delete(s.holds, view)
			if slot := s.slots[view]; slot != nil {
				slot.Free()
			}
		}
	}
	for _, slot := range s.spare {
		slot.Free()
	}
	s.spare = nil
	s.now++
}

func (s *Storage) put(v *ir.Value, in *View) *View {
	s.holds[in], s.bound[v] = v, Binding{Array: in}
	return in
}

// Place finds memory for v: where it is wanted in the end if that is free and suits it, and otherwise scratch.
func (s *Storage) Place(v *ir.Value, suits func(*View) bool) *View {
	if want := s.wanted[v]; want != nil && s.holds[want] == nil && suits(want) {
		return s.put(v, want)
	}
	return s.PlaceInScratch(v)
}

// PlaceInScratch gives v dense memory.
func (s *Storage) PlaceInScratch(v *ir.Value) *View {
	view, slot := s.frame.Take(v.Type)
	s.slots[view] = slot
	return s.put(v, view)
}

// Reorder makes the axes of a view that has just been placed lie in another order, outermost first, if it is scratch memory.
func (s *Storage) Reorder(v *View, order []int) {
	if s.slots[v] == nil {
		return
	}
	for i, stride := range Dense(nil, v.Shape.Pick(order)).Strides {
		v.Strides[order[i]] = stride
	}
}

// PlaceOver puts v, an elementwise result of a nest, over the value that is where v is wanted. It can
// if the nest reads that value for the last time, each element just before it is overwritten. Otherwise it returns nil.
func (s *Storage) PlaceOver(v *ir.Value, nest *kernel.Step) *View {
	if old := s.holds[s.wanted[v]]; old != nil && s.Dies(old) {
		if i := nest.Reads.Index(old); i >= 0 && nest.Reads[i].Aligned {
			return s.put(v, s.wanted[v])
		}
	}
	return nil
}

// Recycle is PlaceOver for a v that would go to scratch. It takes that of any array like it which the nest is done with.
func (s *Storage) Recycle(v *ir.Value, nest *kernel.Step) *View {
	if _, isPart := s.block.Parts[v]; isPart || s.wanted[v] != nil && s.holds[s.wanted[v]] == nil {
		return nil
	}
	for _, r := range nest.Reads {
		if in := s.bound[r.Value].Array; r.Aligned && s.slots[in] != nil && s.holds[in] == r.Value && s.Dies(r.Value) && r.Value.Equal(v.Type) {
			return s.put(v, in)
		}
	}
	return nil
}

// Inherit gives v the memory of old, which the kernel IR says that it may overwrite.
func (s *Storage) Inherit(v, old *ir.Value) *View { return s.put(v, s.bound[old].Array) }

// Temporary returns memory that lasts for this step.
func (s *Storage) Temporary(t ir.Type) *View {
	view, slot := s.frame.Take(t)
	s.spare = append(s.spare, slot)
	return view
}
