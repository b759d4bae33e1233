package gpucheck

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/aotc/aotc/internal/test/gpuwork"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/interp"
)

func checkWith(t *testing.T, p plant, only string) *Check {
	t.Helper()
	text, err := json.Marshal(p)
	if err != nil {
		t.Fatal(err)
	}
	return &Check{
		Settings: Settings{Pack: &Pack{}, Tiny: true}, Worker: []string{os.Args[0], workerFlag, string(text)}, Workers: 1,
		Only: regexp.MustCompile(only), Limit: 5 * time.Minute, Out: io.Discard, Report: filepath.Join(t.TempDir(), "report.txt"),
	}
}

// expect runs a check, and looks for regular expressions in its report.
func expect(t *testing.T, c *Check, succeeds bool, patterns ...string) {
	t.Helper()
	if err := c.Run(t.Context()); (err == nil) != succeeds {
		t.Errorf("got the error %v", err)
	}
	report, err := os.ReadFile(c.Report)
	if err != nil {
		t.Fatal(err)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).Match(report) {
			t.Errorf("there is no %q", pattern)
		}
	}
	if t.Failed() {
		t.Logf("%.6000s", report)
	}
}

func TestItGoesOnAfterEveryKindOfFailure(t *testing.T) {
	t.Parallel()
	faults := map[string]string{"forms": wrong, "ScanGrad": poison, "Sum/all": wrong, "SumRows/long": unsteady, "SumColumns/tall": crash}
	expect(t, checkWith(t, plant{Faults: faults}, "forms|cancellation|ScanGrad|^Sum|callbacks|fails"), false,
		`FAIL  check forms: add.rn.f32 of .* rows differ`,
		`ok    check cancellation`,
		`FAIL  check ScanGrad: .*an illegal address \(while making each launch on its own, at sizes \[40 3\], in launch 1, of k\d`,
		`FAIL  check Sum/all: result 0, of f32\[\], has 1 wrong elements`, `\t\[\] is .*, want 1\d\d\.\d+ \(0x42`,
		`FAIL  check SumRows/long: a second run differs`,
		`FAIL  check SumColumns/tall: the worker crashed`, `panic: a planted crash`,
		`ok    check SumColumns/narrow`, `ok    check callbacks in a loop`, `ok    check a check that fails`,
		`gpu-check -sim -random 0 -only '\^ScanGrad\$' -sizes 40,3`,
		`(?s)== Code: ScanGrad.*step 0: .*\.visible \.entry k0`,
		`\(wrong\) Sum/all +\[40 3\]`, `SumColumns/narrow at \[1100 3\]\n +kernel.*\n +k\d+ +1 `,
		`skip  find JAX: it is absent`, `the PTX executor.*\ndriver: `)
}

func TestAHungLaunchIsLeftBehind(t *testing.T) {
	t.Parallel()
	c := checkWith(t, plant{Faults: map[string]string{"Sum/all": hang}}, "Sum/all|SumColumns/tall")
	c.Patience.Launch = 3 * time.Second
	expect(t, c, false, `FAIL  check Sum/all: it hung for .*in launch 1, of k`, `ok    time SumColumns/tall`)
}

func TestItEndsWithinItsLimit(t *testing.T) {
	t.Parallel()
	c := checkWith(t, plant{Faults: map[string]string{"Sum/all": hang}}, "Sum/all|SumColumns/tall")
	c.Limit = 6 * time.Second
	start := time.Now()
	expect(t, c, false, `skip  check Sum/all: there was no time left`, `skip  check SumColumns/tall: there was no time left\n`)
	if took := time.Since(start); took > c.Limit {
		t.Errorf("it took %v", took)
	}
}

func TestACardThatTakesOneProcess(t *testing.T) {
	t.Parallel()
	c := checkWith(t, plant{Lock: filepath.Join(t.TempDir(), "lock")}, "Sum/all|SumColumns/tall")
	c.Workers = 2
	expect(t, c, true, "0 failed", `ok    check Sum/all`, `ok    check SumColumns/tall`)
}

// The executor refuses the cubin, and is then given the PTX.
func TestTheProfileHasEachKernelsRegisters(t *testing.T) {
	t.Parallel()
	expect(t, checkWith(t, plant{PTXAS: testkit.PTXAS(t).Path}, "Sum/all"), true, `ptxas: \d+\.\d+`, `\d+×\d+ +\d+ +[1-9]\d* +0\n`)
}

func TestThePeerMustGiveTheSameResults(t *testing.T) {
	t.Parallel()
	work, total := gpuwork.Shapes()[0], 0.0
	for x, i := work.Args(work.Tiny...)[0], 0; i < x.Len(); i++ {
		total += x.At(i)
	}
	const start = "JAX on an abacus\n" + `{"Nanoseconds": [9000, 1000, 2000]}` + "\n"
	bytes := func(x float64) string {
		return string(binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(x))))
	}
	for _, test := range []struct{ answer, want string }{
		{start + bytes(total), `(?s)find JAX: JAX on an abacus.*Sum/all +\[40 3\] .* 2µs +\d`},
		{start + bytes(total+1), "FAIL  time the twin of Sum/all: result 0"},
		{start, "FAIL  time the twin of Sum/all: the peer ended early"},
		{"JAX\n{}\n", "cannot read the peer's reply"},
	} {
		file := filepath.Join(t.TempDir(), "answer")
		if err := os.WriteFile(file, []byte(test.answer), 0o600); err != nil {
			t.Fatal(err)
		}
		peer := []string{"sh", "-c", `cat "$0"; exec >&-; read request`, file}
		expect(t, checkWith(t, plant{Peer: peer}, work.Name), test.answer == start+bytes(total), test.want)
	}
}

func TestCompare(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, test := range []struct {
		t         ir.DType
		got, want []float64
		agrees    bool
	}{
		{ir.F32, []float64{1e-6, 1e-10, nan, inf}, []float64{1e-6, 0, nan, inf}, true},
		{ir.F32, []float64{1e-6, 1e-9}, []float64{1e-6, 0}, false},
		{ir.F64, []float64{1, 1e-7}, []float64{1, 0}, false},
		{ir.F64, []float64{1, nan}, []float64{1, 0}, false},
		{ir.F64, []float64{1, 0}, []float64{1, nan}, false},
		{ir.F64, []float64{2, inf}, []float64{1, inf}, false},
		{ir.F64, []float64{1, 0}, []float64{1, inf}, false},
		{ir.I64, []float64{1 << 40}, []float64{1<<40 + 1}, false},
		{ir.F64, []float64{1}, []float64{1, 1}, false},
	} {
		array := func(xs []float64) []interp.Array { return []interp.Array{testkit.Array(test.t, xs)} }
		if _, err := compare(array(test.got), array(test.want), allowance{}); (err == nil) != test.agrees {
			t.Errorf("%v against %v gave %v", test.got, test.want, err)
		}
	}
}
