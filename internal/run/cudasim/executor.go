package cudasim

import "github.com/aotc/aotc/ptx/sim"

// Executor returns the card, for those who choose its mode or watch its launches. It must not be used while a call runs.
func (d *Driver) Executor() *sim.Device { return d.device }
