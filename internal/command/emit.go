package command

import (
	"context"
	"slices"
	"strings"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/codegen/clib"
	"github.com/aotc/aotc/codegen/gopkg"
	"github.com/aotc/aotc/codegen/pypkg"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/ir"
)

// addForms adds the files that --emit asks for.
func (out *product) addForms(ctx context.Context, programs []*compile.Program) error {
	for _, p := range programs {
		if slices.Contains(out.emit, "llvm") {
			if err := out.addLLVM(p); err != nil {
				return err
			}
		}
		if slices.Contains(out.emit, "ptx") {
			module, err := compile.PTX(p.Export)
			if err != nil {
				return err
			}
			out.add(p.Name+".ptx", gopkg.Header+module.Text)
		}
	}
	l := out.library()
	if slices.Contains(out.emit, "c") {
		header, archive, err := l.Build(ctx)
		if err != nil {
			return err
		}
		out.Files = append(out.Files, gopkg.File{Name: l.HeaderName(), Data: header}, gopkg.File{Name: l.ArchiveName(), Data: archive})
	}
	if slices.Contains(out.emit, "python") {
		files, err := pypkg.Package{Library: l}.Files(ctx)
		out.Files = append(out.Files, files...)
		return err
	}
	return nil
}

// checkForms reports a name or a type that one of the other languages cannot have.
func (out *product) checkForms() (err error) {
	l := out.library()
	if slices.Contains(out.emit, "c") {
		err = l.Check()
	}
	if slices.Contains(out.emit, "python") && err == nil {
		err = pypkg.Package{Library: l}.Check()
	}
	return err
}

// library returns what the product's C library and its Python package are made from.
func (out *product) library() clib.Library {
	g := out.generated
	return clib.Library{Source: g.Source, Exports: g.Exports, Code: g.Native, Docs: g.Docs, MemoryLimit: g.MemoryLimit}
}

func (out *product) add(name, text string) {
	out.Files = append(out.Files, gopkg.File{Name: name, Data: []byte(text)})
}

// addLLVM adds a module for each variant of the product's architectures, or of amd64 if it has none.
func (out *product) addLLVM(p *compile.Program) error {
	variants := slices.Concat(ir.Map(out.targets, codegen.Variants)...)
	if len(variants) == 0 {
		variants = codegen.Variants(codegen.AMD64)
	}
	for _, variant := range variants {
		module, err := p.Module(variant)
		if err != nil {
			return err
		}
		out.add(p.Name+"."+variant.CPU+".ll", ";"+strings.TrimPrefix(gopkg.Header, "//")+module.String())
	}
	return nil
}
