package command

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/codegen/gopkg"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/build/config"
	"github.com/aotc/aotc/internal/build/depfile"
	"github.com/aotc/aotc/internal/build/output"
	"github.com/aotc/aotc/internal/build/progress"
	"github.com/aotc/aotc/internal/build/source"
	"github.com/aotc/aotc/ir"
)

// Build is the command aotc build.
type Build struct {
	Streams
	Patterns             []string
	Targets, Emit        []string
	Output, Depfile      string
	Check, JSON, Explain bool

	status *progress.Line
	warned warned
}

// BuildTargets returns the values of Build.Targets.
func BuildTargets() []string { return config.Targets() }

// Forms returns the values of Build.Emit.
func Forms() []string { return config.Forms() }

// A job is what to make of one package.
type job struct {
	source   *source.Package
	config   *config.Config
	products []*product
	programs []*compile.Program
	llvm     func() (*codegen.LLVM, error)
}

// A product is one generated package: that for CPUs, or that for a GPU.
type product struct {
	output.Folder
	targets   []string // in the order of config.Targets
	emit      []string
	generated gopkg.Package
}

// Run writes the generated package of each package that has exports.
func (b Build) Run(ctx context.Context) error {
	deps := depfile.Depfile{Path: b.Depfile, Started: time.Now()}
	if err := b.vet(deps); err != nil {
		return err
	}
	b.status, b.warned = progress.Start(b.Err), warned{}
	defer b.status.Stop()
	b.Out, b.Err = b.status.Around(b.Out), b.status.Around(b.Err)
	b.status.Set("finding exports")
	go compile.Identity() // it takes 3 ms, and the go command leaves a processor idle
	if err := b.joinTeam(ctx, b.Explain); err != nil {
		return err
	}
	defer func() {
		b.status.Set("waiting for the cache helper")
		if did := b.leaveTeam(); did != "" && b.Explain {
			_, _ = fmt.Fprintln(b.Err, did)
		}
	}()
	jobs, faults, err := b.planAll(ctx, &deps.Started)
	if err != nil {
		return err
	}
	for _, j := range jobs {
		if !b.Check {
			j.lookForLLVM(ctx)
		}
		if err := b.trace(ctx, j); err != nil {
			return err
		}
		if b.Check {
			faults = append(faults, ir.Map(j.products, (*product).Check)...)
		} else if err := b.build(ctx, j); err != nil {
			return err
		}
	}
	if b.Depfile != "" {
		return writeDepfile(ctx, deps, jobs)
	}
	return errors.Join(faults...)
}

func (b Build) vet(deps depfile.Depfile) error {
	for _, form := range b.Emit {
		if err := oneOf("emit", form, Forms()...); err != nil {
			return err
		}
	}
	for _, target := range b.Targets {
		if err := oneOf("target", target, BuildTargets()...); err != nil {
			return err
		}
	}
	switch {
	case b.Depfile == "":
		return nil
	case b.Check:
		return UsageError("--check writes nothing, so it cannot have --depfile")
	}
	return deps.Vet()
}

// planAll also returns, for --check, the generated packages whose exports have all gone.
func (b Build) planAll(ctx context.Context, started *time.Time) (jobs []*job, orphans []error, err error) {
	if len(b.Patterns) == 0 {
		b.Patterns = []string{"."}
	}
	found, err := b.load(ctx, started)
	if err != nil {
		return nil, nil, err
	}
	owners := map[string]string{}
	for _, p := range found.Packages {
		j, err := b.plan(p)
		if err != nil {
			return nil, nil, err
		}
		for _, out := range j.products {
			if owner := cmp.Or(owners[out.Dir], p.ImportPath); owner != p.ImportPath {
				return nil, nil, UsageError(fmt.Sprintf("%s and %s would both be written to %s; build them one at a time", owner, p.ImportPath, out.Dir))
			}
			if out.Dir == p.Dir {
				return nil, nil, UsageError("the generated package needs a folder of its own, not " + p.Dir)
			}
			owners[out.Dir] = p.ImportPath
		}
		jobs = append(jobs, j)
	}
	for _, other := range found.Others {
		from := output.SourceOf(other.Dir)
		if owners[other.Dir] != "" || !slices.ContainsFunc(found.Others, func(o source.Other) bool { return o.ImportPath == from }) {
			continue
		}
		if orphan := fmt.Errorf("%s is stale: %s has no exports any more\n\tdelete the folder", other.Dir, from); b.Check {
			orphans = append(orphans, orphan)
		} else {
			_, _ = fmt.Fprintln(b.Err, "warning:", orphan)
		}
	}
	return jobs, orphans, nil
}

// plan chooses the targets and their folders. The GPU's is beside the CPU's, unless -o can only mean it.
func (b Build) plan(p *source.Package) (*job, error) {
	c, err := config.Load(p.Dir)
	if err != nil {
		return nil, err
	}
	if len(b.Targets) > 0 {
		c.Targets = b.Targets
	}
	if len(b.Emit) > 0 {
		c.Emit = b.Emit
	}
	name := gopkg.Name(p.Name)
	dir, err := filepath.Abs(cmp.Or(b.Output, c.Output, filepath.Join(p.Dir, name)))
	j := &job{source: p, config: c}
	add := func(name, dir string, targets ...string) {
		generated := gopkg.Package{Name: name, Source: p.Name, CUDA: targets[0] == config.CUDA, Docs: p.Docs, MemoryLimit: int64(c.Limits.Memory)}
		j.products = append(j.products, &product{Folder: output.Folder{Dir: dir, Source: p.ImportPath}, targets: targets, generated: generated})
	}
	archs := slices.DeleteFunc([]string{config.AMD64, config.ARM64}, func(arch string) bool { return !slices.Contains(c.Targets, arch) })
	if len(archs) > 0 || slices.Contains(c.Targets, config.Go) {
		add(name, dir, append(archs, config.Go)...)
	}
	if slices.Contains(c.Targets, config.CUDA) {
		if b.Output == "" || len(j.products) > 0 {
			dir = gopkg.CUDAName(dir)
		}
		add(gopkg.CUDAName(name), dir, config.CUDA)
	}
	// A form goes with its own target's package, or else with the only one.
	for _, form := range slices.Compact(slices.Sorted(slices.Values(c.Emit))) {
		to := j.products[0]
		if form == "ptx" {
			to = j.products[len(j.products)-1]
		} else if (form == "c" || form == "python") && len(archs) == 0 {
			return nil, UsageError("--emit " + form + " needs the target amd64 or arm64")
		}
		to.emit = append(to.emit, form)
	}
	return j, err
}

// trace finds a job's programs, and each product's recipe.
func (b Build) trace(ctx context.Context, j *job) error {
	b.status.Set("tracing " + j.source.ImportPath)
	exports, err := b.traceAndWarn(ctx, j.source, j.source.Declarations, b.warned)
	if err != nil {
		return err
	}
	shared := []string{Version()}
	for _, e := range exports {
		program := compile.Prepare(e)
		structure, err := program.Structure()
		if err != nil {
			return err
		}
		j.programs, shared = append(j.programs, program), append(shared, structure)
	}
	for _, out := range j.products {
		out.generated.Exports = exports
		api, err := out.generated.Interface()
		if err == nil {
			err = out.checkForms()
		}
		if err != nil {
			return err
		}
		out.Recipe = cache.NewKey(append([]string{api, fmt.Sprint(out.targets, out.emit)}, shared...)...).String()
	}
	return nil
}

// build writes nothing until every target has compiled.
func (b Build) build(ctx context.Context, j *job) error {
	artifacts, err := b.compile(ctx, j)
	if err != nil {
		return err
	}
	b.status.Set("writing the package for " + j.source.ImportPath)
	for _, out := range j.products {
		if out.Files, err = out.generated.Files(); err != nil {
			return err
		}
		out.YieldAttributes()
		if err := out.addForms(ctx, j.programs); err != nil {
			return err
		}
	}
	for _, out := range j.products {
		if err := b.write(ctx, out); err != nil {
			return err
		}
	}
	for _, a := range artifacts {
		if b.Explain {
			b.explain(a.export, a.target, a.Origin)
		}
		if b.JSON && err == nil {
			err = json.NewEncoder(b.Out).Encode(artifactLine{j.source.ImportPath, a.export.Name, a.target, a.Key.String(), a.Cached})
		}
	}
	return err
}

// write also warns if the package is the first to import a part of the runtime, which a tidy or vendored module then lacks.
func (b Build) write(ctx context.Context, out *product) error {
	fresh := out.Check() != nil // a build that changes nothing is spared the look
	if err := out.Write(); err != nil || !fresh {
		return err
	}
	if fault := source.Unmet(ctx, out.Dir); fault != nil {
		_, _ = fmt.Fprintf(b.Err, "warning: package %s will not compile yet: %v\n", out.generated.Name, fault)
	}
	return nil
}

type artifactLine struct {
	Package string `json:"package"`
	Export  string `json:"export"`
	Target  string `json:"target"`
	Key     string `json:"key"`
	Cached  bool   `json:"cached"`
}

func writeDepfile(ctx context.Context, deps depfile.Depfile, jobs []*job) error {
	for _, j := range jobs {
		inputs, err := j.source.Inputs(ctx)
		if err != nil {
			return err
		}
		if deps.Inputs = append(deps.Inputs, inputs...); j.config.File != "" {
			deps.Inputs = append(deps.Inputs, j.config.File)
		}
		for _, out := range j.products {
			deps.Outputs = append(deps.Outputs, out.Paths()...)
		}
	}
	// One package may import another's generated one.
	deps.Inputs = slices.DeleteFunc(deps.Inputs, func(path string) bool { return slices.Contains(deps.Outputs, path) })
	return deps.Write()
}
