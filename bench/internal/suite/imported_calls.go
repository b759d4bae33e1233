//go:build imported

package suite

import (
	"reflect"

	gen "github.com/aotc/aotc/bench/_imported/_importedgen"
)

var importedCalls = map[string]reflect.Type{
	"mlp":              reflect.TypeFor[gen.MlpCall](),
	"perexample":       reflect.TypeFor[gen.PerexampleCall](),
	"cnn":              reflect.TypeFor[gen.CnnCall](),
	"transformer":      reflect.TypeFor[gen.TransformerCall](),
	"gnn":              reflect.TypeFor[gen.GnnCall](),
	"pinn":             reflect.TypeFor[gen.PinnCall](),
	"gp500":            reflect.TypeFor[gen.Gp500Call](),
	"gp1500":           reflect.TypeFor[gen.Gp1500Call](),
	"logistic":         reflect.TypeFor[gen.LogisticCall](),
	"logistic_hessian": reflect.TypeFor[gen.LogisticHessianCall](),
	"hierarchical":     reflect.TypeFor[gen.HierarchicalCall](),
	"hmm":              reflect.TypeFor[gen.HmmCall](),
	"kalman":           reflect.TypeFor[gen.KalmanCall](),
	"sinkhorn":         reflect.TypeFor[gen.SinkhornCall](),
	"lennardjones":     reflect.TypeFor[gen.LennardjonesCall](),
	"wave":             reflect.TypeFor[gen.WaveCall](),
	"greeks":           reflect.TypeFor[gen.GreeksCall](),
	"solve":            reflect.TypeFor[gen.SolveCall](),
	"sort":             reflect.TypeFor[gen.SortCall](),
	"argsort":          reflect.TypeFor[gen.ArgsortCall](),
	"cumsum":           reflect.TypeFor[gen.CumsumCall](),
	"hessian":          reflect.TypeFor[gen.HessianCall](),
}
