package suite

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aotc/aotc/bench/internal/contest"
)

// These rows set aotc's builds against those of an earlier release. They count processor time, with
// that of the go command and of LLVM, for the default targets and with Go's build cache warm.

// A project is the Go files of one package, by patterns from the repository's root.
type project struct {
	name, size string
	files      []string
	// rounds caps them, since the release takes long over a build.
	rounds int
}

var (
	workloads = project{"workloads", "21 programs", []string{"bench/workloads/*.go"}, 1}
	sampler   = project{"sampler", "a hand-written sampler", []string{"bench/internal/suite/testdata/hmc/*.go"}, 3}
	model     = project{"model", "12 layers and a sampler", append([]string{"bench/internal/suite/testdata/train/*.go"}, sampler.files...), 3}
)

// editedConstant is the line of the sampler that an edit changes.
const editedConstant = "const priorScale = "

func (s *Suite) rebuildRows() (rows []contest.Row) {
	add := func(p project, what string, unit contest.Unit, target contest.Target, measure func(*checkout) (float64, error)) {
		rows = append(rows, contest.Row{
			Name: "build/" + p.name + "/" + what, Size: p.size, Unit: unit, Target: target, Rounds: p.rounds,
			SetUp: func() (contest.Match, error) {
				with := func(root string) contest.Measure {
					return func() (float64, error) {
						c, err := s.checkoutOf(p, root)
						if err != nil {
							return 0, err
						}
						return measure(c)
					}
				}
				return s.against(with("."), contest.Peer{Name: "the release", Measure: with(s.Release)})
			},
		})
	}
	for _, p := range []project{workloads, model} {
		add(p, "cold", contest.Nanoseconds, contest.Faster(2), (*checkout).cold)
		add(p, "size", contest.Bytes, contest.AtMost(0.5), (*checkout).size)
	}
	for _, p := range []project{model, sampler} {
		p.rounds = 1
		add(p, "edit", contest.Nanoseconds, contest.Faster(5), (*checkout).edit)
	}
	return rows
}

// A checkout is a project as a user's module, which requires the aotc in some folder and is built by that one's bin/aotc.
type checkout struct {
	*Suite
	root, dir string
	built     bool
	edits     int
}

func (s *Suite) checkoutOf(p project, root string) (*checkout, error) {
	key := p.name + " " + root
	if c := s.checkouts[key]; c != nil {
		return c, nil
	}
	root, rootErr := filepath.Abs(root)
	dir, err := os.MkdirTemp(s.scratch, p.name)
	if err := errors.Join(rootErr, err); err != nil {
		return nil, err
	}
	c := &checkout{Suite: s, root: root, dir: dir}
	s.checkouts[key] = c
	if err := c.fill(p); err != nil {
		return nil, err
	}
	_, err = c.aotc("show", "--stage", "traced", ".") // which warms Go's cache
	return c, err
}

func (c *checkout) fill(p project) error {
	// With aotc's own requirements, the module needs nothing that is not there already.
	const module = "github.com/aotc/aotc"
	own, err := os.ReadFile(filepath.Join(c.root, "go.mod"))
	text := strings.Replace(string(own), module, "example.com/user", 1) + fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => %q\n", module, c.root)
	err = errors.Join(err, os.WriteFile(filepath.Join(c.dir, "go.mod"), []byte(text), 0o666))
	files := []string{filepath.Join(c.root, "go.sum")}
	for _, pattern := range p.files {
		matches, globErr := filepath.Glob(pattern)
		files, err = append(files, matches...), errors.Join(err, globErr)
	}
	for _, file := range files {
		if !strings.HasSuffix(file, "_test.go") {
			data, readErr := os.ReadFile(file)
			err = errors.Join(err, readErr, os.WriteFile(filepath.Join(c.dir, filepath.Base(file)), data, 0o666))
		}
	}
	return err
}

// aotc returns the processor time of a command.
func (c *checkout) aotc(args ...string) (float64, error) {
	cmd := c.command(filepath.Join(c.root, "bin", "aotc"), args...)
	cmd.Dir, cmd.Env = c.dir, append(cmd.Environ(), "AOTC_CACHE="+filepath.Join(c.dir, "cache"), "AOTC_CACHEPROG=off")
	return processorTime(cmd)
}

func (c *checkout) build() (float64, error) {
	c.built = true
	return c.aotc("build", "-o", "gen", ".")
}

func (c *checkout) cold() (float64, error) {
	if err := errors.Join(os.RemoveAll(filepath.Join(c.dir, "cache")), os.RemoveAll(filepath.Join(c.dir, "gen"))); err != nil {
		return 0, err
	}
	return c.build()
}

func (c *checkout) ensureBuilt() (err error) {
	if !c.built {
		_, err = c.build()
	}
	return err
}

// size returns the bytes of the generated package.
func (c *checkout) size() (total float64, err error) {
	if err := c.ensureBuilt(); err != nil {
		return 0, err
	}
	err = filepath.Walk(filepath.Join(c.dir, "gen"), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += float64(info.Size())
		}
		return err
	})
	return total, err
}

// edit returns the median of three edits. The first replaces a whole number, which changes more of the code than the others do.
func (c *checkout) edit() (float64, error) {
	var times [3]float64
	for i := range times {
		var err error
		if times[i], err = c.editOnce(); err != nil {
			return 0, err
		}
	}
	slices.Sort(times[:])
	return times[1], nil
}

// editOnce gives the prior a scale that it has not had, and builds again.
func (c *checkout) editOnce() (float64, error) {
	path := filepath.Join(c.dir, "model.go")
	text, err := os.ReadFile(path)
	before, rest, found := bytes.Cut(text, []byte(editedConstant))
	if err == nil && !found {
		err = fmt.Errorf("the sampler has no line with %q", editedConstant)
	}
	if err := errors.Join(err, c.ensureBuilt()); err != nil {
		return 0, err
	}
	c.edits++
	_, after, _ := bytes.Cut(rest, []byte("\n"))
	if err := os.WriteFile(path, fmt.Appendf(nil, "%s%s5.%d\n%s", before, editedConstant, c.edits, after), 0o666); err != nil {
		return 0, err
	}
	return c.build()
}
