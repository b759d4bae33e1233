package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/aotc/aotc/aotbeam"
	"github.com/aotc/aotc/examples/cluster/model/modelgen"
)

func byID(a, b estimate) int { return cmp.Compare(a.ID, b.ID) }

// inOneProcess does both jobs with no Beam, and with a new Call for each record.
func inOneProcess(t *testing.T, records int, curve modelgen.Params) (estimates []estimate, sum share) {
	for i := range records {
		if i == cutShort || i == uneven {
			sum.LeftOut++
			continue
		}
		s, _, _ := simulated(i)
		best, stdErr, err := modelgen.Fit(seed(s.ID), s.T, s.Y)
		check(t, err)
		estimates = append(estimates, estimate{s.ID, best, stdErr})
		for j, time := range s.T {
			decay := math.Exp(-curve.Rate * time)
			miss := curve.Height*decay - s.Y[j]
			sum.Loss += miss * miss
			sum.Grad.Height += 2 * miss * decay
			sum.Grad.Rate -= 2 * miss * decay * curve.Height * time
		}
		sum.Records++
	}
	slices.SortFunc(estimates, byID)
	return estimates, sum
}

func TestJobsEqualOneProcess(t *testing.T) {
	const records = 1000
	wantFits, wantSum := inOneProcess(t, records, modelgen.Params{Height: 9, Rate: 0.25})
	for _, c := range []struct {
		branches, threads int
		separate          bool
	}{{1, 1, false}, {3, 2, false}, {8, 4, false}, {4, 2, true}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			out := t.TempDir()
			args := []string{"-out", out, "-records", fmt.Sprint(records), "-branches", fmt.Sprint(c.branches), "-height", "9", "-rate", "0.25"}
			flags, pids := separateWorker(t)
			if c.separate {
				for name, value := range flags {
					args = append(args, "-"+name, value)
				}
			}
			printed, err := example(t, []string{fmt.Sprint("GOMAXPROCS=", c.threads)}, args...)
			check(t, err)
			contains(t, printed, "fits: 998 records done, and 2 failed", "over 998 records, with 2 left out")
			if c.separate {
				equal(t, "workers", len(strings.Fields(string(must(os.ReadFile(pids))))), 2)
			}

			// JSON has the shortest digits that give the same bits.
			fits, bundles := written[estimate](t, resultsOf(out, "fits"))
			slices.SortFunc(fits, byID)
			equal(t, "the fits", fits, wantFits)
			if bundles < c.branches {
				t.Errorf("there were %d bundles", bundles)
			}

			sums, _ := written[share](t, resultsOf(out, "gradient"))
			if len(sums) != 1 {
				t.Fatalf("the sums are %v", sums)
			}
			got := sums[0]
			for _, ratio := range []float64{got.Loss / wantSum.Loss, got.Grad.Height / wantSum.Grad.Height, got.Grad.Rate / wantSum.Grad.Rate} {
				if !(math.Abs(ratio-1) < 1e-12) || got.Records != wantSum.Records || got.LeftOut != wantSum.LeftOut {
					t.Errorf("the sum is %+v, want %+v", got, wantSum)
				}
			}

			for _, job := range []string{"fits", "gradient"} {
				equal(t, "where "+job+" failed", places(t, failuresOf(out, job)), []string{"simulated-1.jsonl:3", "simulated-2.jsonl:6"})
			}
			equal(t, "drafts", must(filepath.Glob(filepath.Join(out, "*.draft"))), nil)
		})
	}
}

func places(t *testing.T, o output) (places []string) {
	failures, _ := written[aotbeam.Failure[line]](t, o)
	for _, f := range failures {
		places = append(places, fmt.Sprintf("%s:%d", filepath.Base(f.Record.File), f.Record.Line))
	}
	slices.Sort(places)
	return places
}

func TestStandardErrorsFitTheMisses(t *testing.T) {
	const n = 2000
	square := func(x float64) float64 { return x * x }
	var c modelgen.FitCall
	var misses, errors modelgen.Params // sums of squares
	for i := range n {
		s, height, rate := simulated(i)
		check(t, c.Run(t.Context(), seed(s.ID), s.T, s.Y))
		misses.Height += square(c.Best.Height - height)
		misses.Rate += square(c.Best.Rate - rate)
		errors.Height += square(c.StdErr.Height)
		errors.Rate += square(c.StdErr.Rate)
	}
	// By chance, such a ratio is off by about 0.04.
	if h, r := misses.Height/errors.Height, misses.Rate/errors.Rate; !(math.Abs(h-1) < 0.15 && math.Abs(r-1) < 0.15) {
		t.Errorf("the squared misses are %.2f and %.2f of the squared standard errors", h, r)
	}
}

func TestShardsAsPeopleSaveThem(t *testing.T) {
	const text = `{"id": 7, "t": [0, 1, 2], "y": [8, 4, 2], "note": "é"}` + "\n\n" + `{"id": "bad"}` + "\n"
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	must(zipper.Write([]byte(text)))
	check(t, zipper.Close())
	files := map[string]string{
		"bom":     "\ufeff" + text,
		"crlf":    strings.ReplaceAll(text, "\n", "\r\n") + " \r\n",
		"long":    strings.Replace(text, "é", strings.Repeat("é", 100_000), 1),
		"unended": strings.TrimSpace(text),
		"utf16":   must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)),
		"zip.gz":  zipped.String(),
	}
	in, out := t.TempDir(), t.TempDir()
	var want []string
	for name, content := range files {
		check(t, os.WriteFile(filepath.Join(in, name), []byte(content), 0o600))
		want = append(want, name+":3")
	}
	check(t, os.WriteFile(filepath.Join(in, "empty"), nil, 0o600))
	must(example(t, nil, "-job", "fits", "-shards", filepath.Join(in, "*"), "-out", out))

	slices.Sort(want)
	equal(t, "the failures", places(t, failuresOf(out, "fits")), want)
	fits, _ := written[estimate](t, resultsOf(out, "fits"))
	equal(t, "fits", len(fits), len(files))
	for _, e := range fits {
		if e.ID != "7" || !(math.Abs(e.Best.Height-8) < 1e-9 && math.Abs(e.Best.Rate-math.Ln2) < 1e-9) {
			t.Errorf("got %+v", e)
		}
	}
}

func TestLinesThatAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"id": "a", "t": [0, 1], "y": [1, null]}`:  "null is not a finite number",
		`{"id": "a", "t": [0, 1], "y": [1, "2"]}`:   `"2" is not a finite number`,
		`{"id": "a", "t": [0, 1], "y": [1, 1e999]}`: "1e999 is not a finite number",
		`{"id": "a", "t": [0], "y": [1]} {}`:        "after top-level value",
		`{"id": null, "t": [0], "y": [1]}`:          `no "id"`,
		`{"id": "a", "time": [0], "y": [1]}`:        `no "t"`,
		"{\"id\": \"caf\xe9\"}":                     `"caf\xe9" is not UTF-8`,
		`id,t,y`:                                    "not a record like",
	} {
		_, err := parse(text)
		contains(t, fmt.Sprint(err), want)
	}
}

func TestRunsThatAreRefused(t *testing.T) {
	dir := t.TempDir()
	huge := strings.Repeat(`{"id": "a", "t": [0], "y": [1e154]}`+"\n", 2) // only the sum of the losses overflows
	for name, content := range map[string]string{"bad": "?\n", "empty": "", "huge": huge, "false.gz": "not compressed at all", "fits-results-00000-of-00001.jsonl": ""} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	for _, c := range []struct{ args, want string }{
		{"-job fit", "must be fits, gradient or both"},
		{"-branches 0", "at least 1"},
		{"-rate Inf", "must be finite"},
		{"-async", "cannot be used"},
		{"-runner beam", "Runner beam not registered"},
		{"-shards a b", "with the quotes"},
		{"-shards DIR/none*", "no file matches"},
		{"-shards DIR/**/bad", "use a * for each level"},
		{"-shards DIR/empty", "fits: no record gave a result"},
		{"-shards DIR/bad -job gradient", "gradient: no record gave a result"},
		{"-shards DIR/false.gz", "false.gz: gzip: invalid header"},
		{"-shards DIR/huge -job gradient", "gradient-results: json: unsupported value: +Inf"},
		{"-out DIR", "is from an earlier run"},
		{`-out DIR/a\b`, "no folder's name may have"},
	} {
		_, err := example(t, nil, strings.Fields(strings.ReplaceAll(c.args, "DIR", dir))...)
		contains(t, fmt.Sprint(err), "exit status 1", c.want)
	}
}

// Prism never retries, so this plays the runner: a try that dies, one whose output is dropped, and one that counts.
func TestRetriesLeaveEachElementOnce(t *testing.T) {
	to := resultsOf(t.TempDir(), "job")
	try := func(finish bool, elements ...int) (drafts []string) {
		fn, emit := &draftFn{To: to}, func(path string) { drafts = append(drafts, path) }
		fn.StartBundle(emit)
		for _, element := range elements {
			check(t, fn.ProcessElement(t.Context(), element, emit))
		}
		if finish {
			check(t, fn.FinishBundle(emit))
		}
		return drafts
	}
	try(false, 1)
	try(true, 1, 2)
	drafts := slices.Concat(try(true, 1, 2), try(true), try(true, 3))
	_, files := written[int](t, to)
	equal(t, "files before they are published", files, 0)

	publish := func(drafts ...string) error {
		return (&publishFn{To: to}).ProcessElement(t.Context(), 0, func(path *string) bool {
			if len(drafts) == 0 {
				return false
			}
			*path, drafts = drafts[0], drafts[1:]
			return true
		})
	}
	check(t, publish(drafts[0], drafts[1]))
	check(t, publish(drafts[1], drafts[0]))
	elements, _ := written[int](t, to)
	slices.Sort(elements)
	equal(t, "the elements", elements, []int{1, 2, 3})
	if publish(string(to)+"-lost.draft") == nil {
		t.Error("a draft that is missing was not noticed")
	}
}
