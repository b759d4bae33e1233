// Command soak runs the five programs for a long time, in a process of its own, and
// fails if memory grows or a result is wrong. Its argument is memory or stress.
package main

import (
	"log"
	"os"
	"runtime"
)

func main() {
	runtime.GOMAXPROCS(max(2, runtime.GOMAXPROCS(0)))
	check, ok := map[string]func() error{"memory": memory, "stress": stress}[os.Args[len(os.Args)-1]]
	if !ok {
		log.Fatal("usage: soak memory|stress")
	}
	if err := check(); err != nil {
		log.Fatal(err)
	}
}
