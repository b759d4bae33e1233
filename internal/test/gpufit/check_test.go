package gpufit

import (
	"slices"
	"testing"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ptx/ptxas"
	"github.com/aotc/aotc/ptx/sim"
)

// planted returns equal launches whose warps are all as long.
func planted(times int, kernel string, warps, length int64) Launches {
	return slices.Repeat(Launches{{Counts: sim.Counts{Kernel: kernel, Warps: warps, Longest: length, Instructions: warps * length}}}, times)
}

func TestPlantedLaunches(t *testing.T) {
	bulk := planted(1, "bulk", 8192, 100_000)
	with := func(more ...Launches) Launches { return slices.Concat(bulk, slices.Concat(more...)) }
	lopsided, cut, strided := planted(1, "k", 2048, 10), planted(1, "k", 1, 500_000), with()
	lopsided[0].Longest, lopsided[0].Instructions = 50_000, 70_000
	cut[0].Cut = true
	strided[0].Sectors, strided[0].NeededSectors = 151, 100
	shrinking := slices.Concat(planted(1, "update", 1024, 100), planted(9, "update", 500, 100), planted(10, "panel", 50, 100))
	for _, test := range []struct {
		name string
		Case
		smaller, larger Launches
		want            Rule
	}{
		{"just wide enough", Case{}, planted(1, "k", 1024, 9), planted(1, "k", 1024, 36), ""},
		{"one warp short", Case{}, planted(1, "k", 1023, 9), planted(1, "k", 1024, 36), Wide},
		{"no launches", Case{}, nil, nil, Wide},
		{"a fifth of the work is narrow", Case{}, with(planted(1, "k", 512, 400_000)), bulk, Wide},
		{"shrinking", Case{}, shrinking, shrinking, Wide},
		{"shrinking blocks", Case{Growth: PerBlock}, shrinking, shrinking, ""},
		{"heavy panels", Case{Growth: PerBlock}, shrinking, slices.Concat(shrinking, planted(10, "panel", 50, 1000)), Wide},
		{"partial sums", Case{}, with(planted(1, "k", 1, 1000)), with(planted(1, "k", 1, 4000)), ""},
		{"long but bounded", Case{}, with(planted(1, "k", 8, 50_000)), with(planted(1, "k", 8, 55_000)), ""},
		{"serial", Case{}, with(planted(1, "k", 8, 10_000)), with(planted(1, "k", 8, 40_000)), Parallel},
		{"serial in a new kernel", Case{}, bulk, with(planted(1, "k", 8, 40_000)), Parallel},
		{"serial in one warp of many", Case{}, with(planted(1, "k", 2048, 10)), with(lopsided), Parallel},
		{"too long to run", Case{}, with(cut), with(cut), Parallel},
		{"waived", Case{Waive: map[Rule]string{Parallel: "a recurrence"}}, with(cut), with(cut), ""},
		{"a merge sort", Case{}, planted(19, "k", 1024, 9), planted(23, "k", 1024, 9), ""},
		{"a bitonic sort", Case{}, planted(45, "k", 1024, 9), planted(66, "k", 1024, 9), FewLaunches},
		{"linear", Case{}, planted(2, "k", 1024, 9), planted(8, "k", 1024, 9), FewLaunches},
		{"blocks", Case{Size: 1024, Growth: PerBlock}, planted(96, "k", 1024, 9), planted(192, "k", 1024, 9), ""},
		{"pairs of blocks", Case{Size: 1024, Growth: PerBlock}, planted(128, "k", 1024, 9), planted(512, "k", 1024, 9), FewLaunches},
		{"columns", Case{Size: 1024, Growth: PerBlock}, planted(1024, "k", 1024, 9), planted(2048, "k", 1024, 9), FewLaunches},
		{"strided", Case{}, bulk, strided, Coalesced},
		{"a spill", Case{}, bulk, with(planted(1, "spiller", 1024, 9)), NoSpills},
	} {
		if test.Size == 0 {
			test.Size = 1 << 20
		}
		assembly := &ptxas.Assembly{Kernels: map[string]ptxas.Usage{"spiller": {SpillBytes: 8}}}
		faults := test.faults([2]Launches{test.smaller, test.larger}, ptxas.Archs(), []*ptxas.Assembly{assembly})
		got := slices.Compact(ir.Map(faults, func(f Fault) Rule { return f.Rule }))
		if len(got) > 1 || append(got, "")[0] != test.want {
			t.Errorf("%s: got %v, want %q", test.name, faults, test.want)
		}
	}
}
