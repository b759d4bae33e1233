package source

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"regexp"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// A reader gathers the declarations of a package, and the faults in them.
type reader struct {
	*Package
	files  *token.FileSet
	faults []error
}

func (p *Package) read(files map[string][]byte) error {
	r := reader{Package: p, files: token.NewFileSet()}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		file, err := parser.ParseFile(r.files, path, files[path], parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		r.file(file)
	}
	return errors.Join(r.faults...)
}

func (r *reader) pos(node ast.Node) ir.Pos {
	at := r.files.Position(node.Pos())
	return ir.Pos{File: at.Filename, Line: at.Line}
}

func (r *reader) fault(node ast.Node, remedy, format string, args ...any) {
	r.faults = append(r.faults, &ir.Error{Pos: r.pos(node), Message: fmt.Sprintf(format, args...), Remedy: remedy})
}

// nearMiss matches a directive with stray spaces or capitals, but not one shown as an indented example.
var nearMiss = regexp.MustCompile(`^// ?(?i:aotc ?: ?(export|speciali[sz]e))\b`)

func (r *reader) file(file *ast.File) {
	owners := map[*ast.CommentGroup]*ast.FuncDecl{}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			owners[decl.Doc] = decl
		case *ast.GenDecl:
			r.typeDocs(decl)
		}
	}
	for _, group := range file.Comments {
		directives := map[string][]export.Directive{}
		for _, c := range group.List {
			d, ok := ast.ParseDirective(c.Slash, c.Text)
			switch ours := ok && d.Tool == "aotc"; {
			case !ours && owners[group] != nil && nearMiss.MatchString(c.Text):
				r.fault(c, "write //aotc:export or //aotc:specialize, in lower case and with no spaces in it", "this comment is not quite a directive")
			case !ours:
			case d.Name != "export" && d.Name != "specialize":
				r.fault(c, "the directives are //aotc:export and //aotc:specialize", "unknown directive //aotc:%s", d.Name)
			case owners[group] == nil:
				r.fault(c, "put it just above a top-level function, with no blank line between", "//aotc:%s is not attached to a function", d.Name)
			default:
				directives[d.Name] = append(directives[d.Name], export.Directive{Pos: r.pos(c), Text: d.Args})
			}
		}
		if len(directives["export"]) > 0 {
			r.function(owners[group], directives["export"], directives["specialize"])
		} else if len(directives) > 0 {
			r.fault(owners[group], "add an //aotc:export line", "%s has //aotc:specialize but is not exported", owners[group].Name.Name)
		}
	}
}

func (r *reader) function(f *ast.FuncDecl, directives, specialize []export.Directive) {
	name := f.Name.Name
	d := export.Declaration{
		Name: name, Pos: r.pos(f), Params: names(f.Type.Params), Results: names(f.Type.Results), Directives: directives, Specialize: specialize,
	}
	variadic := slices.ContainsFunc(f.Type.Params.List, func(p *ast.Field) bool { _, ok := p.Type.(*ast.Ellipsis); return ok })
	switch {
	case f.Recv != nil, f.Type.TypeParams != nil, variadic:
		r.fault(f, "export a plain function that calls it", "%s cannot be exported: it is a method, generic or variadic", name)
	case !ast.IsExported(name):
		r.fault(f, "start its name with a capital letter", "%s cannot be exported: it is not visible outside its package", name)
	default:
		r.Declarations, r.Docs[name] = append(r.Declarations, d), f.Doc.Text()
	}
}

// names returns the name of each parameter or result, or "" where it has none.
func names(fields *ast.FieldList) []string {
	list := make([]string, 0, fields.NumFields())
	for i := 0; len(list) < cap(list); i++ {
		if len(fields.List[i].Names) == 0 {
			list = append(list, "")
		}
		for _, name := range fields.List[i].Names {
			if list = append(list, name.Name); name.Name == "_" {
				list[len(list)-1] = ""
			}
		}
	}
	return list
}

func (r *reader) typeDocs(decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		t, ok := spec.(*ast.TypeSpec)
		if !ok {
			continue
		}
		if r.Docs[t.Name.Name] = t.Doc.Text(); !decl.Lparen.IsValid() {
			r.Docs[t.Name.Name] = decl.Doc.Text()
		}
		if s, ok := t.Type.(*ast.StructType); ok {
			for _, field := range s.Fields.List {
				if len(field.Names) > 0 {
					r.Docs[t.Name.Name+"."+field.Names[0].Name] = field.Doc.Text() + field.Comment.Text()
				}
			}
		}
	}
}
