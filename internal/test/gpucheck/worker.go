package gpucheck

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/aotc/aotc/ptx/ptxas"
	"github.com/aotc/aotc/runtime/cuda"
	"github.com/aotc/aotc/runtime/cuda/driver"
)

// A Worker does a Check's jobs, in a process of its own.
type Worker struct {
	Settings
	// Open is called before the first job.
	Open func() (driver.Driver, error)
	// Assembler, if set, makes cubins of the programs that are timed. The driver compiles all other PTX.
	Assembler *ptxas.Tool
	// Peer is the command that runs peer.py.
	Peer []string

	notes *json.Encoder
	card  *watcher
	peer  *peer
}

// Serve does jobs until there are no more. It then returns at once, even from the middle of one, since nobody is listening.
func (w *Worker) Serve(ctx context.Context, jobs io.Reader, notes io.Writer) {
	w.notes = json.NewEncoder(notes)
	queue := make(chan job)
	defer close(queue)
	go func() {
		for j := range queue {
			done := w.do(ctx, j)
			w.tell(note{Outcome: &done})
		}
	}()
	for decoder := json.NewDecoder(jobs); ; {
		var j job
		if decoder.Decode(&j) != nil {
			return
		}
		queue <- j
	}
}

func (w *Worker) tell(n note) { _ = w.notes.Encode(n) } // if the Check has gone, so have the jobs

func (w *Worker) stage(text string) { w.tell(note{Stage: text}) }

// errAbsent is matched by the error of a job that lacks a tool.
var errAbsent = errors.New("it is absent")

func (w *Worker) do(ctx context.Context, j job) outcome {
	if w.card == nil {
		w.stage("opening the card")
		card, err := w.Open()
		if err != nil {
			return outcome{Status: failed, Detail: err.Error(), Crowded: true}
		}
		w.card = &watcher{Driver: card, tell: w.tell, names: map[driver.Kernel]string{}}
	}
	// Closing a device frees all that the job left on the card.
	device := cuda.OpenDriver(w.card, cuda.Options{})
	done, err := w.dispatch(ctx, device, j)
	if err == nil {
		w.stage("freeing memory")
		err = device.Close()
	}
	switch _, wrong := errors.AsType[*mismatch](err); {
	case errors.Is(err, errAbsent):
		return outcome{Status: skipped, Detail: err.Error()}
	case err != nil:
		return outcome{Status: failed, Detail: err.Error(), Wrong: wrong, Crowded: errors.Is(err, driver.ErrNoMemory)}
	}
	done.Status = passed
	return done
}

func (w *Worker) dispatch(ctx context.Context, device *cuda.Device, j job) (done outcome, err error) {
	switch j.Kind {
	case describing:
		return outcome{Detail: w.describe(ctx, device)}, nil
	case comparingForms:
		return w.compareForms(ctx, device)
	case cancelling:
		return w.cancelLoop(ctx, device)
	case findingJAX:
		return w.findPeer(ctx)
	}
	programs := w.programs()
	i := slices.IndexFunc(programs, func(p program) bool { return p.name == j.Name })
	if i < 0 {
		return done, fmt.Errorf("there is no program %s", j.Name)
	}
	p, err := w.load(ctx, device, programs[i], j.Folder)
	switch {
	case err != nil:
		return done, err
	case j.Kind == timing:
		return w.time(ctx, p)
	case j.Kind == racing:
		return w.race(ctx, p)
	}
	return w.compareProgram(ctx, p)
}

// describe returns a line for each thing that a fault might depend on.
func (w *Worker) describe(ctx context.Context, device *cuda.Device) string {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	card, assembler := w.card.Card(), "none, so the driver compiles all PTX"
	if w.Assembler != nil {
		version, err := w.Assembler.Version(ctx)
		if assembler = version; err != nil {
			assembler = err.Error()
		}
	}
	return fmt.Sprintf("%v, with %d multiprocessors and %d MiB\ndriver: %s\nptxas: %s\nhost: %s/%s, with %d cores\naotc: %s, built by %s",
		device, card.Multiprocessors, card.Memory>>20, driverVersion(ctx), assembler,
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), w.Pack.Revision, runtime.Version())
}

func driverVersion(ctx context.Context) string {
	query := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=driver_version,name,compute_mode,clocks.max.sm,power.limit", "--format=csv,noheader")
	query.WaitDelay = time.Second
	text, err := query.Output()
	if err != nil {
		text, err = os.ReadFile("/proc/driver/nvidia/version")
	}
	if err != nil {
		return "not known"
	}
	return strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", "; ")
}
