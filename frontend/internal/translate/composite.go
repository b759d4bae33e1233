package translate

import (
	"go/ast"
	"go/constant"
	"go/types"
	"maps"
	"slices"

	"github.com/aotc/aotc/ir"
)

// composite returns the value of a literal of this type.
func (t *translator) composite(e *ast.CompositeLit, typ types.Type) value {
	if structure, ok := typ.(*types.Struct); ok {
		fields := t.zero(structure).(record)
		for i, element := range e.Elts {
			if pair, keyed := element.(*ast.KeyValueExpr); keyed {
				for i = 0; structure.Field(i).Name() != pair.Key.(*ast.Ident).Name; {
					i++
				}
				element = pair.Value
			}
			if v := t.expr(element); structure.Field(i).Name() != "_" { // which == passes over
				fields[i] = t.assignable(v, structure.Field(i).Type())
			}
		}
		return fields
	}
	given, next, length := map[int64]value{}, int64(0), int64(0)
	for _, element := range e.Elts {
		if pair, keyed := element.(*ast.KeyValueExpr); keyed {
			next, _ = constant.Int64Val(constant.ToInt(t.info().Types[pair.Key].Value))
			element = pair.Value
		}
		given[next] = t.assignable(t.expr(element), t.elemType(typ))
		next, length = next+1, max(length, next+1)
	}
	t.at(e)
	if array, ok := typ.(*types.Array); ok {
		return t.arrays(t.list(array.Elem(), array.Len(), given).of)
	}
	return t.list(t.elemType(typ), length, given)
}

// list returns a new slice with the given elements, and zeros elsewhere.
func (t *translator) list(elem types.Type, length int64, given map[int64]value) slice {
	places := slices.Sorted(maps.Keys(given))
	if length > 0 && int64(len(given)) == length && !t.holdsSlices(elem) {
		return t.allocate(zipNumbers(t.stack, ir.Map(places, func(i int64) value { return given[i] })...), t.b.Int(length))
	}
	s := t.allocate(t.zero(elem, ir.Int(length)), t.b.Int(length))
	for _, i := range places {
		t.store(s.of.element(t.b.Int(i)), given[i])
	}
	return s
}
