package gosrc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

// home is where the program started, which is in its module. A test may change folder later.
var home, _ = os.Getwd() // if it is unknown, the go command runs in the current one

// listed is what the go command says of a package.
type listed struct {
	ImportPath, Dir   string
	GoFiles, CgoFiles []string
	Export            string // the compiler's summary of its declarations
	Standard, DepOnly bool
	Error             *struct{ Err string }
}

func (l listed) files() []string { return slices.Concat(l.GoFiles, l.CgoFiles) }

// A listing is a package and all that it depends on.
type listing struct {
	fset     *token.FileSet
	packages map[string]listed // by import path. A package that is built with its tests takes the place of the plain one
	importer types.Importer
	checked  map[string]*Package
}

// A request is what the go command is asked for.
type request struct {
	pattern string
	tests   bool
}

// loaded keeps what has been listed and checked, since a program's source does not change while it runs. Tests may trace at the same time.
var loaded = struct {
	sync.Mutex
	listings map[request]*listing
}{listings: map[request]*listing{}}

// moduleVersion matches what -trimpath adds to the path of a module that is a dependency.
var moduleVersion = regexp.MustCompile(`@[^/]*`)

// packageOfFile returns the package that holds a file, named as in a stack trace. With -trimpath, that starts with its import path.
func packageOfFile(file string) (*Package, error) {
	loaded.Lock()
	defer loaded.Unlock()
	r := request{pattern: path.Dir(file), tests: strings.HasSuffix(file, "_test.go")}
	if !filepath.IsAbs(file) {
		r.pattern = moduleVersion.ReplaceAllString(r.pattern, "")
	}
	if loaded.listings[r] == nil {
		l, err := list(r)
		if err != nil {
			return nil, err
		}
		loaded.listings[r] = l
	}
	l := loaded.listings[r]
	for importPath, p := range l.packages {
		if !p.DepOnly && slices.Contains(p.files(), path.Base(file)) {
			return l.load(importPath)
		}
	}
	return nil, fmt.Errorf("the go command does not list %s among the files of %s", path.Base(file), r.pattern)
}

func list(r request) (*listing, error) {
	args := slices.Concat([]string{"list", "-e", "-deps", "-export", "-json=ImportPath,Dir,GoFiles,CgoFiles,Export,Standard,DepOnly,Error"},
		buildFlags(), []string{fmt.Sprint("-test=", r.tests), "--", r.pattern})
	cmd := exec.CommandContext(context.Background(), "go", args...)
	cmd.Dir, cmd.Env = home, append(os.Environ(), "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(string(bytes.TrimSpace(failed.Stderr)))
	}
	if err != nil {
		return nil, fmt.Errorf("go list: %w\nthe go command must be on the PATH, and the program must start within its module", err)
	}
	l := &listing{fset: token.NewFileSet(), packages: map[string]listed{}, checked: map[string]*Package{}}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		if p.Error != nil && len(p.files()) == 0 {
			return nil, errors.New(p.Error.Err)
		}
		importPath, _, forTests := strings.Cut(p.ImportPath, " ") // as in "model [model.test]"
		if _, seen := l.packages[importPath]; forTests || !seen {
			l.packages[importPath] = p
		}
	}
	l.importer = importer.ForCompiler(l.fset, "gc", func(importPath string) (io.ReadCloser, error) { return os.Open(l.packages[importPath].Export) })
	return l, nil
}

// buildFlags returns the flags of this program's build that choose its files, or that keep the go command from compiling it all again.
func buildFlags() []string {
	flags := []string{"-trimpath=false"} // a flag that is off is not recorded, and GOFLAGS may have it on
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if slices.Contains([]string{"-tags", "-trimpath", "-gcflags", "-race", "-asan", "-msan"}, s.Key) {
				flags = append(flags, s.Key+"="+s.Value)
			}
		}
	}
	return flags
}

// overlayFlag matches -overlay in GOFLAGS, where a word may be wholly in quotes.
var overlayFlag = regexp.MustCompile(`"--?overlay=([^"]*)"|'--?overlay=([^']*)'|--?overlay=(\S*)`)

// overlay returns the files that the go command reads in place of others.
var overlay = sync.OnceValues(func() (map[string]string, error) {
	flags := overlayFlag.FindAllStringSubmatch(os.Getenv("GOFLAGS"), -1)
	if len(flags) == 0 {
		return map[string]string{}, nil
	}
	fromHome := func(file string) string {
		if filepath.IsAbs(file) {
			return file
		}
		return filepath.Join(home, file)
	}
	text, err := os.ReadFile(fromHome(strings.Join(flags[len(flags)-1][1:], "")))
	if err != nil {
		return nil, err
	}
	var given struct{ Replace map[string]string }
	err = json.Unmarshal(text, &given)
	replaced := map[string]string{}
	for from, to := range given.Replace {
		replaced[fromHome(from)] = fromHome(to)
	}
	return replaced, err
})
