package source

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// Inputs returns the files that the go command reads to build p. It leaves out Go's own
// and the module cache's, which go.mod and go.sum stand for.
func (p *Package) Inputs(ctx context.Context) ([]string, error) {
	type dependency struct {
		Dir                                                 string
		Standard                                            bool
		GoFiles, CgoFiles, CFiles, CXXFiles, MFiles, HFiles []string
		FFiles, SFiles, SwigFiles, SysoFiles, EmbedFiles    []string
		Module                                              *struct{ GoMod string }
	}
	const fields = "Dir,Standard,GoFiles,CgoFiles,CFiles,CXXFiles,MFiles,HFiles,FFiles,SFiles,SwigFiles,SysoFiles,EmbedFiles,Module"
	all, err := Ask[dependency](ctx, p.Dir, "list", "-deps", "-json="+fields, ".")
	if err != nil {
		return nil, err
	}
	env, err := Ask[struct{ GOMODCACHE, GOWORK string }](ctx, p.Dir, "env", "-json", "GOMODCACHE", "GOWORK")
	if err != nil {
		return nil, err
	}
	o, err := userOverlay()
	if err != nil {
		return nil, err
	}
	files := []string{filepath.Join(p.ModuleDir, "go.sum"), filepath.Join(p.ModuleDir, "vendor", "modules.txt")}
	if work := env[0].GOWORK; filepath.IsAbs(work) {
		files = append(files, work, work+".sum", filepath.Join(filepath.Dir(work), "vendor", "modules.txt"))
	}
	if mod := userFlags().value("modfile"); mod != "" {
		files = append(files, strings.TrimSuffix(mod, ".mod")+".sum")
	}
	files = append(files, userFlags().value("overlay"))
	for _, d := range all {
		if d.Standard || strings.HasPrefix(d.Dir, env[0].GOMODCACHE+string(filepath.Separator)) {
			continue
		}
		if d.Module != nil {
			files = append(files, d.Module.GoMod)
		}
		for _, name := range slices.Concat(d.GoFiles, d.CgoFiles, d.CFiles, d.CXXFiles, d.MFiles, d.HFiles, d.FFiles, d.SFiles, d.SwigFiles, d.SysoFiles, d.EmbedFiles) {
			files = append(files, o.actual(filepath.Join(d.Dir, name)))
		}
	}
	return slices.DeleteFunc(files, func(path string) bool { return !exists(path) }), nil
}
