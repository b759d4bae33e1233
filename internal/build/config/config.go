// Package config reads aotc.toml and the environment.
package config

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const fileName = "aotc.toml"

// The targets of a build.
const (
	AMD64 = "amd64"
	ARM64 = "arm64"
	Go    = "go" // which the other two for a CPU include
	CUDA  = "cuda"
)

// Targets returns them all.
func Targets() []string { return []string{AMD64, ARM64, Go, CUDA} }

// Forms returns what a build can write besides the Go package.
func Forms() []string { return []string{"llvm", "ptx", "c", "python"} }

// Config holds the build settings for one package. Paths are absolute, or as the environment gave them.
type Config struct {
	// File is the aotc.toml that was read, if there is one.
	File    string
	Targets []string
	Emit    []string // some of Forms
	// Output is the folder of the CPU's generated package; empty means the default. The GPU's is beside it.
	Output string
	LLVM   string
	Cache  struct {
		Dir  string // empty if there is no place for it
		Size Bytes
	}
	Limits Limits
}

// Limits bound one build, and Memory one call. docs/limits.md has the measurements behind the defaults.
type Limits struct {
	Ops, Depth int
	Constants  Bytes
	TraceTime  time.Duration
	Memory     Bytes // 0 leaves it to the machine that runs the code
}

// settings returns where each key of a file in fileDir goes. The output folder is relative
// to the package's, since one file may serve many packages.
func (c *Config) settings(fileDir, packageDir string) map[string]setting {
	return map[string]setting{
		"targets":           targetList(&c.Targets),
		"emit":              formList(&c.Emit),
		"output":            folder(&c.Output, packageDir),
		"llvm":              folder(&c.LLVM, fileDir),
		"cache":             table("cache"),
		"cache.dir":         cacheFolder(&c.Cache.Dir, fileDir),
		"cache.size":        amount(&c.Cache.Size),
		"limits":            table("limits"),
		"limits.ops":        count(&c.Limits.Ops),
		"limits.depth":      count(&c.Limits.Depth),
		"limits.constants":  amount(&c.Limits.Constants),
		"limits.trace_time": duration(&c.Limits.TraceTime),
		"limits.memory":     amount(&c.Limits.Memory),
	}
}

// Load returns the settings for the package in dir: those of the nearest aotc.toml
// at or above it, overridden by the environment.
func Load(dir string) (*Config, error) {
	c := &Config{Targets: []string{AMD64, ARM64}}
	c.Cache.Size = 1 << 30
	c.Limits = Limits{Ops: 50_000, Depth: 64, Constants: 512 << 20, TraceTime: 30 * time.Second}
	for at := dir; ; at = filepath.Dir(at) {
		path := filepath.Join(at, fileName)
		text, err := os.ReadFile(path)
		if err == nil {
			if err := parse(path, text, c.settings(at, dir)); err != nil {
				return nil, err
			}
			c.File = path
			break
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if at == filepath.Dir(at) {
			break
		}
	}
	c.LLVM, c.Cache.Dir = cmp.Or(os.Getenv("AOTC_LLVM"), c.LLVM), cmp.Or(os.Getenv("AOTC_CACHE"), c.Cache.Dir)
	if user, err := os.UserCacheDir(); c.Cache.Dir == "" && err == nil {
		c.Cache.Dir = filepath.Join(user, "aotc")
	}
	return c, nil
}
