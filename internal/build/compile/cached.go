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
	Key     cache.Key
	Cached  bool
	Fetched bool   // it is Cached because the team had it
	Reason  string // why it was not Cached, as a clause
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

func (c *Compiler) recipeFor(p *Program, target string) (recipe, error) {
	tool := ""
	switch {
	case target == config.CUDA && c.PTXAS != nil:
		tool = c.PTXAS.Version()
	case target != config.CUDA && target != config.Go:
		tool = c.LLVM.Version
	}
	structure, err := p.Structure()
	return recipe{cache.NewKey(structure).String(), Identity(), tool, p.Func.MaxOps}, err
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

// Expect says that p will soon be compiled for a target, so that the team can be asked for many artifacts at once.
func (c *Compiler) Expect(p *Program, target string) {
	if c.Team == nil {
		return
	}
	r, err := c.recipeFor(p, target) // lookUp reports an error
	if key := r.key(target); err == nil && !c.Cache.Has(key) {
		c.Team.Expect(cache.OfExport, key)
	}
}

// throughCache builds what the caches lack. A hit skips every pass, and no fault of a cache is an error.
func throughCache[T any](c *Compiler, p *Program, target string, build func() (T, error)) (Result[T], error) {
	slot, err := lookUp[T](c, p, target)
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
}

func lookUp[T any](c *Compiler, p *Program, target string) (s slot[T], err error) {
	if s.recipe, err = c.recipeFor(p, target); err != nil {
		return s, err
	}
	s.compiler, s.label, s.Key = c, cache.Label{Package: p.Package, Export: p.Name, Target: target}, s.recipe.key(target)
	last, known := lastRecipe(c.Cache, s.label)
	entry, miss := c.Cache.Get(s.Key)
	if miss == nil && decodeInto(&s.Artifact)(entry) == nil {
		if s.Cached = true; last != s.recipe {
			_ = remember(c.Cache, s.label, s.recipe) // no time is lost, so there is nothing to warn of
		}
		return s, nil
	}
	entry, teamMiss := c.Team.Get(cache.OfExport, s.Key, decodeInto(&s.Artifact))
	if teamMiss == nil {
		s.Cached, s.Fetched = true, true
		s.keep(entry)
		return s, nil
	}

	switch {
	case !errors.Is(miss, cache.ErrMissing):
		s.Reason = "its entry in the cache was damaged"
	case !known:
		s.Reason = "this is the first build that the cache knows of"
	default:
		s.Reason = cmp.Or(s.recipe.changes(last, target), "its entry was trimmed or removed from the cache")
	}
	switch {
	case c.Team == nil:
	case errors.Is(teamMiss, cache.ErrMissing):
		s.Reason += "; the helper did not have it"
	case errors.Is(teamMiss, cache.ErrDamaged):
		s.Reason += "; the helper's copy was damaged"
	default:
		s.Reason += "; the helper failed"
	}
	return s, nil
}

// fill stores an artifact, unless building it failed with err.
func (s slot[T]) fill(artifact T, err error) (Result[T], error) {
	if s.Artifact = artifact; err != nil {
		return s.Result, err
	}
	entry, err := encode(artifact)
	if err == nil {
		s.compiler.Team.Put(cache.OfExport, s.Key, entry)
		s.keep(entry)
	}
	return s.Result, err
}

// keep puts an encoded artifact in the local cache.
func (s slot[T]) keep(entry []byte) {
	fault := s.compiler.Cache.Put(s.Key, s.label, entry)
	if fault == nil {
		fault = remember(s.compiler.Cache, s.label, s.recipe)
	}
	if fault != nil {
		s.compiler.Warn(fault)
	}
}

func encode[T any](value T) ([]byte, error) {
	var entry bytes.Buffer
	err := gob.NewEncoder(&entry).Encode(value)
	return entry.Bytes(), err
}

// decodeInto returns a function that undoes encode. If that fails, it leaves *into as it was.
func decodeInto[T any](into *T) func(entry []byte) error {
	return func(entry []byte) error {
		var value T
		err := gob.NewDecoder(bytes.NewReader(entry)).Decode(&value)
		if err == nil {
			*into = value
		}
		return err
	}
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
