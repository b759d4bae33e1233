package command

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/build/config"
	"github.com/aotc/aotc/ir/export"
)

const placeRemedy = "set AOTC_CACHE, or cache.dir in aotc.toml, to a folder that can be written"

func cacheOf(c *config.Config) cache.Cache {
	return cache.Cache{Dir: c.Cache.Dir, Size: int64(c.Cache.Size)}
}

// cacheWarning holds a process to one warning, however many packages it builds.
var cacheWarning sync.Once

func (s Streams) warnOfCache(err error) {
	cacheWarning.Do(func() {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		_, _ = fmt.Fprintf(s.Err, "warning: the cache cannot be written, so the next build will compile again: %s\n\tmake room, or %s\n", cause, placeRemedy)
	})
}

// explain says how an artifact was made, unless the local cache had it.
func (s Streams) explain(e *export.Export, target string, origin compile.Origin) {
	if origin.Fetched {
		_, _ = fmt.Fprintf(s.Err, "fetched %s.%s for %s from the helper\n", e.Package, e.Name, target)
	} else if !origin.Cached {
		_, _ = fmt.Fprintf(s.Err, "compiled %s.%s for %s: %s\n", e.Package, e.Name, target, origin.Reason)
	}
}

// Cache is the command aotc cache. It works on the cache that a package in the current folder would use.
type Cache struct {
	Streams
	store cache.Cache
}

// OpenCache finds the cache.
func OpenCache(s Streams) (Cache, error) {
	dir, err := os.Getwd()
	if err != nil {
		return Cache{}, err
	}
	c, err := config.Load(dir)
	if err != nil {
		return Cache{}, err
	}
	if c.Cache.Dir == "" {
		return Cache{}, fmt.Errorf("%w\n\t%s", cache.ErrNoPlace, placeRemedy)
	}
	return Cache{s, cacheOf(c)}, nil
}

// Dir prints the cache's folder.
func (c Cache) Dir() error {
	dir, err := filepath.Abs(c.store.Dir)
	if err == nil {
		_, err = fmt.Fprintln(c.Out, dir)
	}
	return err
}

// List prints a table of the exports' entries, and counts the kernels.
func (c Cache) List() error {
	entries, err := c.store.List()
	if err != nil {
		return err
	}
	// The table holds its rows, and so its errors, until it is flushed.
	table := tabwriter.NewWriter(c.Out, 0, 0, 2, ' ', 0)
	exports, _ := byKind(entries)
	if len(exports) > 0 {
		_, _ = fmt.Fprintln(table, "KEY\tPACKAGE\tEXPORT\tTARGET\tSIZE\tLAST USED")
	}
	for _, e := range exports {
		if e.Damaged {
			e.Label = cache.Label{Package: "(damaged)", Export: "-", Target: "-"}
		}
		_, _ = fmt.Fprintf(table, "%.12s\t%s\t%s\t%s\t%s\t%s\n", e.Key, e.Package, e.Export, e.Target, amount(e.Size), e.Used.Format(time.DateTime))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.Out, "%s, of at most %s\n%s", describeEntries(entries), amount(c.store.Size), describeKernels(entries))
	return err
}

// Verify reports and removes the entries that are damaged.
func (c Cache) Verify() error {
	damaged, whole, err := c.store.Verify()
	var report strings.Builder
	for _, e := range damaged {
		fmt.Fprintf(&report, "damaged: %s\n", e.Key)
	}
	if err == nil {
		wholeExports, wholeKernels := byKind(whole)
		damagedExports, damagedKernels := byKind(damaged)
		fmt.Fprintf(&report, "%d whole, %d damaged and removed\n", len(wholeExports), len(damagedExports))
		if len(wholeKernels)+len(damagedKernels) > 0 {
			fmt.Fprintf(&report, "kernels: %d whole, %d damaged and removed\n", len(wholeKernels), len(damagedKernels))
		}
	}
	_, printErr := fmt.Fprint(c.Out, &report)
	return cmp.Or(err, printErr)
}

// Trim brings the cache within its size.
func (c Cache) Trim() error { return c.reportRemoved(c.store.Trim()) }

// Clean empties the cache.
func (c Cache) Clean() error { return c.reportRemoved(c.store.Clean()) }

func (c Cache) reportRemoved(entries []cache.Entry, err error) error {
	if err == nil {
		_, err = fmt.Fprintf(c.Out, "removed %s\n%s", describeEntries(entries), describeKernels(entries))
	}
	return err
}

func byKind(entries []cache.Entry) (exports, kernels []cache.Entry) {
	for _, e := range entries {
		if e.Kernel {
			kernels = append(kernels, e)
		} else {
			exports = append(exports, e)
		}
	}
	return exports, kernels
}

// describeEntries counts those of exports, and gives the size of all.
func describeEntries(entries []cache.Entry) string {
	exports, _ := byKind(entries)
	noun := "entries"
	if len(exports) == 1 {
		noun = "entry"
	}
	return fmt.Sprintf("%d %s, %s", len(exports), noun, amount(cache.Bytes(entries)))
}

// describeKernels returns a line, if there are any.
func describeKernels(entries []cache.Entry) string {
	_, kernels := byKind(entries)
	if len(kernels) == 0 {
		return ""
	}
	return fmt.Sprintf("kernels: %d, which are %s of that\n", len(kernels), amount(cache.Bytes(kernels)))
}

func amount(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
