package clib

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/runtime/abi"
	"github.com/aotc/aotc/runtime/native"
)

// archMacros holds the macro that a C compiler defines for each GOARCH.
var archMacros = map[string]string{codegen.AMD64: "__x86_64__", codegen.ARM64: "__aarch64__"}

const (
	runtimeStack = 16 << 10              // what the runtime and the C library may use, in bytes
	notableStack = 64<<10 - runtimeStack // the header warns of code that uses more
)

// stack returns the most stack that an export's code uses on any processor.
func (l *Library) stack(number int) (most int) {
	for _, artifacts := range l.Code {
		most = max(most, artifacts[number].Stack())
	}
	return most
}

// constants gives the runtime the numbers that it shares with Go, and those of this library.
func (l *Library) constants() string {
	var t text
	t.line("enum { request_pause = %d, request_grow = %d, request_parallel = %d, request_fail = %d, request_too_large = %d };",
		abi.Pause, abi.Grow, abi.Parallel, abi.Fail, abi.TooLarge)
	t.line("enum { request_callback = %d, request_record = %d, request_recorded = %d, request_replay = %d, request_forget = %d, request_print = %d };",
		abi.Callback, abi.Record, abi.Recorded, abi.Replay, abi.Forget, abi.Print)
	t.line("enum { request_place = %d, request_announce = %d, results_count = %d };", abi.Place, abi.Announce, l.firstBlocks(len(l.Exports)))
	t.line("enum { op_bound = %d, op_number = %d, op_add = %d, op_mul = %d, op_min = %d, op_max = %d, op_computed = %d };",
		native.Bound, native.Number, native.Add, native.Mul, native.Min, native.Max, native.Computed)
	t.line("enum { full_tank = %d, export_count = %d, most_stack = %d };", abi.FullTank, len(l.Exports), slices.Max(ir.Map(ir.Range(0, len(l.Exports)), l.stack)))
	t.line("static const int64_t memory_limit = %d;", l.MemoryLimit)
	return t.String()
}

// firstBlocks returns the place in a call of an export's blocks of results. It has a pair for each
// result of a computed size, after one for all the others.
func (l *Library) firstBlocks(number int) (first int) {
	for _, e := range l.Exports[:number] {
		first += 1 + len(computedResults(e))
	}
	return first
}

// computedResults returns the numbers of the results that have a computed size.
func computedResults(e *export.Export) (numbers []int) {
	for i, leaf := range export.Leaves(e.Results...) {
		if slices.ContainsFunc(leaf.Type.Shape, e.IsComputed) {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

// program defines an export's tables.
func (w *writer) program(number int) {
	p, d := codegen.Describe(w.export), &w.definitions
	d.line("static const struct program program%d = {\n\t%s, %d, entries%[1]d,", number, quote(p.Name), w.firstBlocks(number))
	computed := computedResults(w.export)
	d.line("\t%d, %s,", len(computed), literal("const int", ir.Map(computed, strconv.Itoa)))
	d.line("\t%d, %d, %d, %d,", len(p.Sizes), len(p.Params), len(p.Results), len(p.Requires))
	d.line("\t%s,", table("size", p.Sizes, func(s native.Size) string {
		return fmt.Sprintf("%s, %d, %d, %d", quote(s.Text), s.Op, s.X, s.Y)
	}))
	d.line("\t%s,\n\t%s,", arrays(p.Params), arrays(p.Results))
	d.line("\t%s,", table("requirement", p.Requires, func(r native.Requirement) string { return fmt.Sprint(r.Size, ", ", quote(r.Message)) }))
	d.line("\t%s,", table("callback", ir.Range(0, len(p.Callbacks)), func(i int) string {
		c := p.Callbacks[i]
		return fmt.Sprintf("%s, %d, %d, %s, serve%d_%d", quote(c.Name), len(c.In), len(c.Out), arrays(slices.Concat(c.In, c.Out)), number, i)
	}))
	d.line("\t%s,", table("failure", p.Failures, func(f native.Failure) string { return fmt.Sprint(quote(f.Message), ", ", f.Values) }))
	d.line("\t%s,", literal("const struct piece *const", ir.Map(p.Prints, pieces)))
	d.line("\t%s,\n};\n", w.dataFields())
}

func pieces(line []native.Piece) string {
	return table("piece", line, func(p native.Piece) string {
		return fmt.Sprintf("%s, %d, dtype_%s, %d", quoteBytes(p.Text), len(p.Text), cmp.Or(p.DType, "none"), p.Rank)
	})
}

func table[T any](tag string, rows []T, fields func(T) string) string {
	return literal("const struct "+tag, ir.Map(rows, func(row T) string { return "\n\t\t{" + fields(row) + "}" }))
}

func arrays(list []native.Array) string {
	return table("array", list, func(a native.Array) string {
		return fmt.Sprintf("%s, %d, %d, %s", quote(a.Name), a.Bytes, len(a.Shape), literal("const int", ir.Map(a.Shape, strconv.Itoa)))
	})
}

var notInLabels = regexp.MustCompile(`\W`)

// code defines each export's entry points. Each variant is a local symbol of its own, so that a profile names the export.
func (l *Library) code() (string, error) {
	var t text
	t.WriteString(l.embedded("code.h") + l.includeData())
	for _, arch := range slices.Sorted(maps.Keys(archMacros)) {
		t.line("#ifdef %s", archMacros[arch])
		for i, artifact := range l.Code[arch] {
			var entries []string
			for v, code := range artifact {
				image, err := code.Image()
				if err != nil {
					return "", err
				}
				name := fmt.Sprintf("code%d_%d", i, v)
				label := notInLabels.ReplaceAllString(l.Source+"_"+l.Exports[i].Name, "_") + "." + name
				t.line("extern const char %s[] __asm__(%q) __attribute__((visibility(\"hidden\")));", name, label)
				t.line("__asm__(AOTC_BEGIN(%q, \"%d\")", label, codegen.CodeAlignment)
				for row := range slices.Chunk(image.Bytes, 64) {
					t.line(`"%s\n"`, directive(row))
				}
				t.line("AOTC_END(%q));", label)
				entries = append(entries, name)
			}
			t.line("static const char *const entries%d[] = {%s};", i, commas(entries))
		}
		t.line("#endif")
	}
	return t.String(), nil
}

// directive returns the assembler's words for a row of bytes, whose length is a multiple of 8.
func directive(row []byte) string {
	var words []string
	for word := range slices.Chunk(row, 8) {
		words = append(words, "0x"+strconv.FormatUint(binary.LittleEndian.Uint64(word), 16))
	}
	return ".quad " + strings.Join(words, ",")
}
