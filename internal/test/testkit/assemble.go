package testkit

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ptx/ptxas"
)

var (
	assembler        = sync.OnceValues(ptxas.Find)
	assemblerVersion = sync.OnceValues(func() (string, error) {
		tool, err := assembler()
		if err != nil {
			return "", err
		}
		return tool.Version(context.Background())
	})
)

// A kernel is one entry of a module of PTX.
type kernel struct {
	name, text string
	// content is all that ptxas's answer depends on. It lacks the names that the module gave to the kernel and its tables.
	content string
}

var tableName = regexp.MustCompile(`table\d+`)

// kernelsOf cuts a module apart. Its preamble is the header, and then a line for each table.
func kernelsOf(module string) (preamble string, kernels []kernel) {
	const entry = "\n.visible .entry "
	parts, tables := strings.Split(module, entry), map[string]string{}
	for line := range strings.Lines(parts[0]) {
		name := tableName.FindString(line)
		tables[name] += strings.Replace(line, name, "", 1)
	}
	header := tables[""]
	return parts[0], ir.Map(parts[1:], func(text string) kernel {
		name, body, _ := strings.Cut(text, "(")
		return kernel{name, entry + text, header + tableName.ReplaceAllStringFunc(body, func(name string) string { return tables[name] })}
	})
}

// assemble returns what each of the wanted kernels needs, and no cubin.
func (p *Program) assemble(arch ptxas.Arch, wanted func(kernel) bool) *ptxas.Assembly {
	p.t.Helper()
	tool, err := assembler()
	p.must(err)
	version, err := assemblerVersion()
	p.must(err)
	preamble, kernels := kernelsOf(p.GPU().Code.Text)
	kernels = slices.DeleteFunc(kernels, func(k kernel) bool { return !wanted(k) })
	key := func(k kernel) cache.Key { return cache.NewKey(compile.Identity(), version, string(arch), k.content) }
	usages := once(p, kernels, key, func(unseen []kernel) []ptxas.Usage {
		text := preamble + strings.Join(ir.Map(unseen, func(k kernel) string { return k.text }), "")
		made, err := tool.Assemble(p.t.Context(), text, arch)
		p.must(err)
		return ir.Map(unseen, func(k kernel) ptxas.Usage {
			usage, ok := made.Kernels[k.name]
			if !ok {
				p.t.Fatalf("ptxas says nothing of the kernel %s", k.name)
			}
			return usage
		})
	})
	assembly := &ptxas.Assembly{Kernels: map[string]ptxas.Usage{}}
	for i, k := range kernels {
		assembly.Kernels[k.name] = usages[i]
	}
	return assembly
}
