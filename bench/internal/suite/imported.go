package suite

import (
	"os"
	"reflect"

	"github.com/aotc/aotc/bench/internal/contest"
	"github.com/aotc/aotc/runtime/weights"
)

// The imported workloads are the JAX side of the everyday programs, as make bin/bench exports them, imports them and builds them in this folder.
const importedFolder = "bench/_imported"

const (
	importedPrefix     = "imported/jax/"
	importedTwinPrefix = "imported/go/"
)

// importedRows set each against JAX, and against the same program written in Go, on one core.
func (s *Suite) importedRows() (rows []contest.Row) {
	for _, e := range everydayPrograms {
		call, built := importedCalls[e.name]
		if !built {
			continue
		}
		// It draws JAX's own random numbers, so it is held to JAX's results more closely than its twin can be.
		t := e.twin(1)
		if e.name == "greeks" {
			t.check = inDouble
		}
		rows = append(rows, contest.Row{Name: importedPrefix + e.name, Size: e.size, Target: contest.Faster(1), SetUp: func() (contest.Match, error) {
			p, err := s.bindImported(e.name, call)
			if err != nil {
				return contest.Match{}, err
			}
			return s.besideTwin("", "", 1, t, func(*stream) program { return p }).SetUp()
		}}, contest.Row{Name: importedTwinPrefix + e.name, Size: e.size, Target: contest.Faster(0.8), SetUp: func() (contest.Match, error) {
			p, err := s.bindImported(e.name, call)
			return contest.Match{Ours: brief(1, p.run), Peers: []contest.Peer{{Name: "written in Go", Measure: brief(1, e.bind(s.ctx, new(stream)).run)}}}, err
		}})
	}
	return rows
}

// bindImported gives a generated Call its inputs. Each has a type of its own, with a struct of inputs and exported fields for its results.
func (s *Suite) bindImported(name string, callType reflect.Type) (program, error) {
	call := reflect.New(callType)
	run := call.MethodByName("Run")
	inputs := reflect.New(run.Type().In(1))
	args := []reflect.Value{reflect.ValueOf(s.ctx), inputs.Elem()}
	return program{
		func() error {
			err, _ := reflect.TypeAssert[error](run.Call(args)[0])
			return err
		},
		func() []float64 { return appendNumbers(nil, call.Elem()) },
	}, weights.Load(os.DirFS(importedFolder), name+".npz", inputs.Interface())
}

// appendNumbers adds the elements of each array in v.
func appendNumbers(numbers []float64, v reflect.Value) []float64 {
	switch {
	case v.CanFloat():
		return append(numbers, v.Float())
	case v.CanInt():
		return append(numbers, float64(v.Int()))
	case v.Kind() != reflect.Struct:
		for _, element := range v.Seq2() {
			numbers = appendNumbers(numbers, element)
		}
	case v.FieldByName("Data").IsValid():
		return appendNumbers(numbers, v.FieldByName("Data"))
	default:
		for field, value := range v.Fields() {
			if field.IsExported() {
				numbers = appendNumbers(numbers, value)
			}
		}
	}
	return numbers
}
