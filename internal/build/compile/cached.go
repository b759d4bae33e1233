package compile

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/internal/build/config"
)

// Result is compiled code and where it came from.
type Result[T any] struct {
	Artifact T
	Origin
}

// Origin is an artifact's place in the cache, and whether it was there already.
type Origin struct {
	Key    cache.Key
	Cached bool
	Reason string // why it was not, as a clause
}

// A recipe is all that an artifact for one target depends on. It covers the program's
// structure and neither names nor positions.
type recipe struct {
	Program  string `json:"program"`
	Compiler string `json:"compiler"`
	Tool     string `json:"tool"`
	// A hit skips the pass that checks this, and must not let through what a miss would refuse.
	MaxOps int `json:"ops"`
}

func (r recipe) key(target string) cache.Key {
	return cache.NewKey(r.Program, r.Compiler, target, r.Tool, strconv.Itoa(r.MaxOps))
}

// changes says how r differs from the last build's recipe.
func (r recipe) changes(last recipe, target string) string {
	tool := "LLVM"
	if target == config.CUDA {
		tool = "ptxas"
	}
	var changes []string
	add := func(changed bool, text string) {
		if changed {
			changes = append(changes, text)
		}
	}
	add(r.Program != last.Program, "the program changed")
	add(r.Compiler != last.Compiler, "the compiler changed")
	add(r.Tool != last.Tool, fmt.Sprintf("%s's version changed from %s to %s", tool, cmp.Or(last.Tool, "none"), cmp.Or(r.Tool, "none")))
	add(r.MaxOps != last.MaxOps, "limits.ops changed")
	return strings.Join(changes, ", and ")
}

// throughCache builds what the cache lacks. A hit skips every pass, and no fault of the cache is an error.
func throughCache[T any](c *Compiler, p *Program, target, tool string, build func() (T, error)) (Result[T], error) {
	slot, err := lookUp[T](c, p, target, tool)
	if err != nil || slot.Cached {
		return slot.Result, err
	}
	artifact, err := build()
	return slot.fill(artifact, Blame(p.Export, err))
}

// A slot is an artifact's place in the cache. Its Result is whole only if it is Cached.
type slot[T any] struct {
	Result[T]
	compiler *Compiler
	label    cache.Label
	recipe   recipe
	unusable bool // the key does not cover the compiler
}

func lookUp[T any](c *Compiler, p *Program, target, tool string) (s slot[T], err error) {
	structure, err := p.Structure()
	if err != nil {
		return s, err
	}
	compiler, unknown := buildID()
	s.compiler, s.label = c, cache.Label{Package: p.Package, Export: p.Name, Target: target}
	s.recipe = recipe{cache.NewKey(structure).String(), compiler, tool, p.Func.MaxOps}
	s.Key = s.recipe.key(target)
	if unknown != nil {
		c.Warn(unknown)
		s.Reason, s.unusable = "the compiler cannot be identified", true
		return s, nil
	}

	last, known := lastRecipe(c.Cache, s.label)
	entry, miss := c.Cache.Get(s.Key)
	switch {
	case miss == nil && gob.NewDecoder(bytes.NewReader(entry)).Decode(&s.Artifact) == nil:
		if s.Cached = true; last != s.recipe {
			_ = remember(c.Cache, s.label, s.recipe) // no time is lost, so there is nothing to warn of
		}
	case !errors.Is(miss, cache.ErrMissing):
		s.Reason = "its entry in the cache was damaged"
	case !known:
		s.Reason = "this is the first build that the cache knows of"
	default:
		s.Reason = cmp.Or(s.recipe.changes(last, target), "its entry was trimmed or removed from the cache")
	}
	return s, nil
}

// fill stores an artifact, unless building it failed with err.
func (s slot[T]) fill(artifact T, err error) (Result[T], error) {
	if s.Artifact = artifact; err != nil || s.unusable {
		return s.Result, err
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(artifact); err != nil {
		return s.Result, err
	}
	fault := s.compiler.Cache.Put(s.Key, s.label, encoded.Bytes())
	if fault == nil {
		fault = remember(s.compiler.Cache, s.label, s.recipe)
	}
	if fault != nil {
		s.compiler.Warn(fault)
	}
	return s.Result, nil
}

func lastRecipe(c cache.Cache, label cache.Label) (last recipe, known bool) {
	note, err := c.Note(label)
	known = err == nil && json.Unmarshal(note, &last) == nil
	return last, known
}

func remember(c cache.Cache, label cache.Label, r recipe) error {
	note, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return c.SetNote(label, note)
}
