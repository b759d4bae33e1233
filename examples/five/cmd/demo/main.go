// Command demo runs each of the five programs many times, and prints its result, the
// time of a call, and the memory of the process before and after.
package main

import (
	"fmt"
	"log"

	"github.com/aotc/aotc/examples/five/workload"
)

func main() {
	const row = "%-9s %-12s %9v %10s %14s %13s  %s\n"
	megabytes := func(n int64) string { return fmt.Sprintf("%.1f MB", float64(n)/1e6) }
	fmt.Printf(row, "program", "size", "calls", "time", "memory before", "memory after", "result")
	for _, w := range workload.All() {
		// Two calls touch all the memory that any later one will.
		for range 2 {
			if err := w.Run(); err != nil {
				log.Fatal(err)
			}
		}
		before := workload.Resident()
		ns, calls, err := w.Time()
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf(row, w.Name, w.Size, calls, workload.Duration(ns), megabytes(before), megabytes(workload.Resident()), w.Result())
	}
}
