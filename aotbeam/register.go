package aotbeam

import (
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/coder"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
)

func init() {
	register.Function2x2(encode)
	register.Function2x2(decode)
}

// codecs has one for each registered type. It is written only before beam.Init.
var codecs = map[reflect.Type]*codec{}

// Register makes Beam use this package's coder for T. Call it in an init function, for a type that no step has registered.
//
// T is made of numbers, bools, strings, time.Time, and structs, arrays, slices, maps and pointers of those. Register
// panics at anything else, at an unexported field, and at a type that contains itself. The coder keeps every bit,
// and tells nil from empty. Of a tensor.Matrix it keeps the elements, but not the padding.
//
// Beam always has its own way with a collection of bare numbers, strings or slices. That makes a nil slice
// empty, and a signalling float32 NaN quiet.
func Register[T any]() {
	t := reflect.TypeFor[T]()
	if beam.Initialized() {
		panic(fmt.Sprintf("aotbeam: %v is registered after beam.Init, so no worker would have it\n\tregister it in an init function", t))
	}
	if err := registerType(t); err != nil {
		panic(fmt.Sprintf("aotbeam: cannot code %v: %v", t, err))
	}
}

func registerType(t reflect.Type) error {
	c, err := newCodec(t, "", nil)
	if err != nil {
		return err
	}
	if t.Kind() == reflect.Slice && t.Name() != "" {
		return fmt.Errorf("a worker would get it from Beam as []%v\n\tuse that type, or put it in a struct", t.Elem())
	}
	registerNames(t)
	if !describable(t) {
		return fmt.Errorf("a worker cannot be told of this type, which has no name\n\tdeclare one, as in: type Result modelgen.FitResult")
	}
	if t.Kind() == reflect.Slice { // Beam codes it an element at a time
		if err := registerType(t.Elem()); err != nil {
			return err
		}
	}
	codecs[t] = c
	// beam.RegisterCoder would refuse a type with no name, as a Matrix and many generated structs are.
	coder.RegisterDeterministicCoder(t, encode, decode)
	return nil
}

// registerNames registers the outermost named types in t, by which Beam describes it to a worker.
func registerNames(t reflect.Type) {
	switch {
	case t.PkgPath() != "":
		runtime.RegisterType(t)
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			registerNames(field.Type)
		}
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Pointer:
		registerNames(t.Elem())
	}
}

// describable reports whether a worker would get t back from Beam's description, which has no arrays and no maps.
func describable(t reflect.Type) bool {
	description, err := graphx.EncodeType(t)
	if err != nil {
		return false
	}
	described, err := graphx.DecodeType(description)
	return err == nil && described == t
}

func codecOf(t reflect.Type) (*codec, error) {
	if c := codecs[t]; c != nil {
		return c, nil
	}
	return nil, fmt.Errorf("aotbeam: %v is not registered\n\tcall aotbeam.Register for it in an init function", t)
}

func encode(t reflect.Type, value beam.T) ([]byte, error) {
	c, err := codecOf(t)
	if err != nil {
		return nil, err
	}
	return c.put(nil, addressable(reflect.ValueOf(value))), nil
}

func decode(t reflect.Type, data []byte) (beam.T, error) {
	c, err := codecOf(t)
	if err != nil {
		return nil, err
	}
	v, err := c.decode(data)
	if err != nil {
		return nil, err
	}
	return v.Interface(), nil
}
