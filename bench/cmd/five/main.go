// Command five times the five programs beside JAX, and prints the ratios. Its
// arguments are the command that runs five_jax.py.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"

	"github.com/aotc/aotc/examples/five/workload"
)

const (
	rounds = 3
	target = 4 // times as fast as JAX
)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: five PYTHON five_jax.py")
	}
	workloads := workload.All()
	ours, theirs, ratios := map[string][]float64{}, map[string][]float64{}, map[string][]float64{}
	for range rounds {
		peer, err := timePeer(os.Args[1:])
		if err != nil {
			log.Fatal(err)
		}
		for _, w := range workloads {
			ns, _, err := w.Time()
			if err != nil {
				log.Fatal(err)
			}
			ours[w.Name], theirs[w.Name] = append(ours[w.Name], ns), append(theirs[w.Name], peer[w.Name])
			ratios[w.Name] = append(ratios[w.Name], peer[w.Name]/ns)
		}
	}
	const row = "%-9s %-12s %10s %10s %9s\n"
	fmt.Printf("medians of %d interleaved rounds\n"+row, rounds, "program", "size", "aotc", "JAX", "ratio")
	missed := 0
	for _, w := range workloads {
		ratio := median(ratios[w.Name])
		fmt.Printf(row, w.Name, w.Size, workload.Duration(median(ours[w.Name])), workload.Duration(median(theirs[w.Name])), fmt.Sprintf("%.1fx", ratio))
		if ratio < target {
			missed++
		}
	}
	if missed > 0 {
		log.Fatalf("%d of the programs are less than %d times as fast as JAX", missed, target)
	}
}

// timePeer returns the nanoseconds for each program, by name.
func timePeer(command []string) (ns map[string]float64, err error) {
	cmd := exec.Command(command[0], append(command[1:], "time")...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("running %v: %w", command, err)
	}
	err = json.Unmarshal(out, &ns)
	return ns, err
}

func median(xs []float64) float64 { return slices.Sorted(slices.Values(xs))[len(xs)/2] }
