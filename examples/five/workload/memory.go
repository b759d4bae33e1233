package workload

import (
	"bytes"
	"os"
	"runtime"
	"strconv"
)

// Resident returns the bytes of memory that the process holds. Where there is no
// /proc, that is what Go has taken from the system and not given back.
func Resident() int64 {
	if statm, err := os.ReadFile("/proc/self/statm"); err == nil {
		if pages, err := strconv.ParseInt(string(bytes.Fields(statm)[1]), 10, 64); err == nil {
			return pages * int64(os.Getpagesize())
		}
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.Sys - stats.HeapReleased)
}
