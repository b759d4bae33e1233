package gpucheck

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aotc/aotc/internal/run/cudasim"
	"github.com/aotc/aotc/ptx/ptxas"
	"github.com/aotc/aotc/runtime/cuda/driver"
)

// A plant says how the test's workers go wrong.
type plant struct {
	// Faults has one of those below for the names of some checks.
	Faults map[string]string
	// Peer is the command that stands for peer.py.
	Peer []string
	// Lock names a file that only one worker at a time may have, as with a card in exclusive mode.
	Lock string
	// PTXAS, if set, assembles for a card that claims to be sm_86.
	PTXAS string
}

const (
	wrong    = "wrong"    // adds become subtractions
	unsteady = "unsteady" // the second run differs in one bit
	poison   = "poison"   // this launch and all later ones fail
	hang     = "hang"
	crash    = "crash"
)

const workerFlag = "-worker"

// TestMain makes the test's program a worker too.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != workerFlag {
		os.Exit(m.Run())
	}
	card := &faultyCard{Driver: cudasim.New()}
	if err := json.Unmarshal([]byte(os.Args[2]), &card.plant); err != nil {
		panic(err)
	}
	w := Worker{Settings: Settings{Pack: &Pack{}, Tiny: true}, Peer: card.Peer, Open: card.open}
	if card.PTXAS != "" {
		w.Assembler = &ptxas.Tool{Path: card.PTXAS}
	}
	w.Serve(context.Background(), io.TeeReader(os.Stdin, card), os.Stdout)
}

type faultyCard struct {
	*cudasim.Driver
	plant
	fault    atomic.Pointer[string]
	poisoned bool
	reads    int
}

// Write is shown each job.
func (c *faultyCard) Write(line []byte) (int, error) {
	var j job
	err := json.Unmarshal(line, &j)
	c.fault.Store(new(c.Faults[j.Name]))
	return len(line), err
}

func (c *faultyCard) has(fault string) bool { return *c.fault.Load() == fault }

func (c *faultyCard) open() (driver.Driver, error) {
	if c.Lock == "" {
		return c, nil
	}
	if err := os.Mkdir(c.Lock, 0o700); err != nil {
		return nil, errors.New("the card is taken")
	}
	time.Sleep(200 * time.Millisecond)
	return c, os.Remove(c.Lock)
}

func (c *faultyCard) Card() driver.Card {
	card := c.Driver.Card()
	if c.PTXAS != "" {
		card.SM = 86
	}
	return card
}

func (c *faultyCard) Load(text string) (driver.Module, error) {
	if c.reads = 0; c.has(wrong) {
		text = strings.NewReplacer("add.rn.f64", "sub.rn.f64", "add.rn.f32", "sub.rn.f32").Replace(text)
	}
	return c.Driver.Load(text)
}

func (c *faultyCard) NewStream() (driver.Stream, error) {
	s, err := c.Driver.NewStream()
	return faultyStream{s, c}, err
}

type faultyStream struct {
	driver.Stream
	card *faultyCard
}

func (s faultyStream) Launch(k driver.Kernel, blocks, threads int, params []uint64) error {
	switch c := s.card; {
	case c.has(poison) || c.poisoned:
		c.poisoned = true
		return errors.New("an illegal address")
	case c.has(hang):
		time.Sleep(time.Hour)
	case c.has(crash):
		panic("a planted crash")
	}
	return s.Stream.Launch(k, blocks, threads, params)
}

func (s faultyStream) Read(address uint64, into []byte) error {
	err := s.Stream.Read(address, into)
	if s.card.reads++; s.card.has(unsteady) && s.card.reads > 1 {
		into[0] ^= 1
	}
	return err
}
