package sim_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/test/fuzzkit"
	"github.com/aotc/aotc/ptx/sim"
)

func TestParseRefuses(t *testing.T) {
	inKernel := map[string]string{
		"add.f64 %d7, %d2, %d2;":                     `"add.f64" is not a form`,
		"add.s64 %d7, %d2;":                          `";" is where "," should be`,
		"add.s64 %d7, %d2, %d2, %d2;":                `"," is where ";" should be`,
		"add.s64 %d7, %r0, %d2;":                     `"%r0" is not a declared %d register`,
		"mov.b64 %d16, 0;":                           `"%d16" is not a declared`,
		"mov.b64 %d07, 0;":                           `"%d07" is not a declared`,
		"mov.b64 1, %d2;":                            `"1" is not a declared`,
		"add.rn.f64 %d7, %d2, 1;":                    `"1" is not a declared`,
		"mov.b32 %r2, 0x100000000;":                  "integer of 32 bits",
		"mov.b32 %r2, -2147483649;":                  "integer of 32 bits",
		"mov.b32 %r2, 010;":                          "not a decimal or hexadecimal",
		"mov.pred %p0, 2;":                           "integer of 1 bits",
		"mov.b32 %r2, %tid.x;":                       "not a declared",
		"mov.u32 %r2, %tid.y;":                       "not a declared",
		"mov.u64 %d7, p0;":                           "not declared for this use",
		"ld.param.u64 %d7, [p2];":                    "not declared for this use",
		"ld.global.v2.b64 {%d7}, [%d0];":             `"}" is where "," should be`,
		"ld.global.b64 %d7, [%d0+2147483648];":       "out of range",
		"@%r0 ret;":                                  "not a declared %p",
		"bra L9;":                                    `"L9" is not a label`,
		"L0: L0:":                                    "declared twice",
		"bar.sync 1;":                                `"0" should be`,
		"bar.warp.sync 0xffff;":                      "not the mask of all lanes",
		".reg .b64 %d<4>;":                           "not a new type of register",
		".local .b8 stack[8];":                       "not a form",
		".shared .align 16 .b8 table0[8];":           "declared twice",
		".shared .align 16 .b8 s[0];":                "out of range",
		"} .global .align 16 .b8 t[2] = {1};":        `"}" is where "," should be`,
		"} .global .align 16 .b8 t[1] = {256};":      "integer of 8 bits",
		"} .global .align 16 .f32 t[1] = {1};":       "not a type for a table",
		"} .visible .entry k() {":                    "declared twice",
		"} .visible .entry other(.param .u32 p0) { ": `".u64" should be`,
	}
	line := strings.Count(prologue, "\n") + 2
	for text, want := range inKernel {
		_, err := sim.Parse(prologue + "// a comment\n" + text + "\n}\n")
		var refusal *sim.SyntaxError
		if !errors.As(err, &refusal) || refusal.Line != line || !strings.Contains(refusal.Message, want) {
			t.Errorf("%s: got %v, want %s at line %d", text, err, want, line)
		}
	}
	for _, text := range []string{"", prologue, strings.Replace(header, "6.3", "8.0", 1)} {
		if _, err := sim.Parse(text); err == nil {
			t.Errorf("accepted %q", text)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range planted {
		f.Add(prologue + strings.Replace(c.body, "?", c.right, 1) + "}")
	}
	for _, huge := range []string{
		".reg .b64 %d<2147483647>; mov.b64 %d2147483646, 0;", ".shared .align 16 .b8 s[2147483647];", "} .global .align 16 .b64 t[2147483647] = {1",
	} {
		f.Add(header + ".visible .entry k() {" + huge + "}")
	}
	f.Fuzz(func(t *testing.T, text string) {
		defer fuzzkit.Bound(t, 1<<20+1000*len(text))()
		m, err := sim.Parse(text)
		fuzzkit.Explains(t, err)
		var refusal *sim.SyntaxError
		if refused := errors.As(err, &refusal); refused == (m != nil) || refused && (refusal.Line < 1 || refusal.Line > 1+strings.Count(text, "\n")) {
			t.Errorf("got %v, %v", m, err)
		}
	})
}
