//go:build stiff

package suite

import (
	"context"

	gen "github.com/aotc/aotc/bench/_stiff/stiffgen"
	"github.com/aotc/aotc/runtime/tensor"
)

// stiffCalls returns the generated code of each row.
func stiffCalls() map[string]stiffCall {
	var (
		robertson          gen.RobertsonCall
		robertsonBatch     gen.RobertsonBatchCall
		robertsonGrad      gen.RobertsonGradCall
		robertsonGradBatch gen.RobertsonGradBatchCall
		hires              gen.HiresCall
		hiresBatch         gen.HiresBatchCall
		hiresGrad          gen.HiresGradCall
		hiresGradBatch     gen.HiresGradBatchCall
		vanDerPol          gen.VanDerPolCall
		vanDerPolBatch     gen.VanDerPolBatchCall
		vanDerPolGrad      gen.VanDerPolGradCall
		vanDerPolGradBatch gen.VanDerPolGradBatchCall
	)
	return map[string]stiffCall{
		"stiff/robertson/value":       stiffOne(robertson.Run, &robertson.Out),
		"stiff/robertson/value/batch": stiffBatch(robertsonBatch.Run, &robertsonBatch.Out),
		"stiff/robertson/grad":        stiffOne(robertsonGrad.Run, &robertsonGrad.Out),
		"stiff/robertson/grad/batch":  stiffBatch(robertsonGradBatch.Run, &robertsonGradBatch.Out),
		"stiff/hires/value":           stiffOne(hires.Run, &hires.Out),
		"stiff/hires/value/batch":     stiffBatch(hiresBatch.Run, &hiresBatch.Out),
		"stiff/hires/grad":            stiffOne(hiresGrad.Run, &hiresGrad.Out),
		"stiff/hires/grad/batch":      stiffBatch(hiresGradBatch.Run, &hiresGradBatch.Out),
		"stiff/vanderpol/value":       stiffOne(vanDerPol.Run, &vanDerPol.Out),
		"stiff/vanderpol/value/batch": stiffBatch(vanDerPolBatch.Run, &vanDerPolBatch.Out),
		"stiff/vanderpol/grad":        stiffOne(vanDerPolGrad.Run, &vanDerPolGrad.Out),
		"stiff/vanderpol/grad/batch":  stiffBatch(vanDerPolGradBatch.Run, &vanDerPolGradBatch.Out),
	}
}

func stiffOne(run func(context.Context, []float64, float64, float64) error, out *[]float64) stiffCall {
	return func(ctx context.Context, p tensor.Matrix[float64], tolerance float64) ([]float64, error) {
		err := run(ctx, p.Data, tolerance, absoluteShare*tolerance)
		return *out, err
	}
}

func stiffBatch(run func(context.Context, tensor.Matrix[float64], float64, float64) error, out *tensor.Matrix[float64]) stiffCall {
	return func(ctx context.Context, p tensor.Matrix[float64], tolerance float64) ([]float64, error) {
		err := run(ctx, p, tolerance, absoluteShare*tolerance)
		return out.Data, err
	}
}
