package datafile

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/aotc/aotc/internal/data/jsondata"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

type jsonValue json.RawMessage

func (v jsonValue) fields() (map[string]json.RawMessage, error) {
	return jsondata.Fields(json.RawMessage(v), "it")
}

func (v jsonValue) names() ([]string, error) {
	fields, err := v.fields()
	return slices.Sorted(maps.Keys(fields)), err
}

func (v jsonValue) has(param export.Tree) bool {
	fields, _ := v.fields() // names reports the error
	return fields[param.Name] != nil
}

func (v jsonValue) read(param export.Tree, pick string) ([]interp.Array, error) {
	if pick == "" {
		return jsondata.Argument(param, json.RawMessage(v))
	}
	fields, err := v.fields()
	if err != nil {
		return nil, err
	}
	if fields[pick] == nil {
		return nil, fmt.Errorf("it has no %s\n\tits members are: %s", pick, list(slices.Sorted(maps.Keys(fields))))
	}
	return jsondata.Argument(param, fields[pick])
}
