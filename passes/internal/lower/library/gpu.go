package library

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/fourier"
	"github.com/aotc/aotc/passes/internal/lower/library/gpudense"
	"github.com/aotc/aotc/passes/internal/lower/library/gpusort"
	"github.com/aotc/aotc/passes/internal/lower/library/gpuspectral"
	"github.com/aotc/aotc/passes/internal/lower/library/nonzero"
)

// gpuRoutines holds a GPU's kernels. Each also works within a task, where one warp does all of it.
var gpuRoutines = map[ir.Routine]func(code.Batch){
	ir.Cholesky:          gpudense.Cholesky,
	ir.CholeskyTangent:   gpudense.CholeskyTangent,
	ir.CholeskyCotangent: gpudense.CholeskyCotangent,
	ir.LU:                gpudense.LU,
	ir.SolveLower:        gpudense.Triangle{Lower: true}.Solve,
	ir.SolveUpper:        gpudense.Triangle{}.Solve,
	ir.SolveUnitLower:    gpudense.Triangle{Lower: true, Unit: true}.Solve,
	ir.SolveUnitUpper:    gpudense.Triangle{Unit: true}.Solve,
	ir.QR:                gpuspectral.QR,
	ir.Triangularise:     gpuspectral.Triangularise,
	ir.Eigh:              gpuspectral.Eigh,
	ir.SVD:               gpuspectral.SVD,
	ir.Fourier:           fourier.OnGPU,
	ir.Sort:              gpusort.Sort,
	ir.ArgSort:           gpusort.ArgSort,
	ir.Nonzero:           nonzero.OnGPU,
}
