package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/aotc/aotc/examples/dosing/model/modelgen"
	"github.com/aotc/aotc/examples/internal/sheet"
)

// A study is one subject's records.
type study struct {
	doses   modelgen.Doses
	samples modelgen.Samples
}

// columns are the names in a file's header.
type columns struct{ time, dose, concentration string }

// load reads the file, or the sample if there is none.
func load(file string, names columns) (study, error) {
	if file == "" {
		return readStudy(sample, names)
	}
	text, err := sheet.ReadFile(file)
	if err != nil {
		return study{}, err
	}
	s, err := readStudy(text, names)
	if err != nil {
		return study{}, fmt.Errorf("%s: %w", file, err)
	}
	return s, nil
}

func readStudy(text string, names columns) (s study, _ error) {
	rows, err := sheet.Rows(text,
		sheet.Column{Name: names.time, Flag: "-time"},
		sheet.Column{Name: names.dose, Flag: "-dose", Sparse: true},
		sheet.Column{Name: names.concentration, Flag: "-concentration", Sparse: true})
	if err != nil {
		return s, err
	}
	slices.SortStableFunc(rows, func(a, b sheet.Row) int { return cmp.Compare(a.Values[0], b.Values[0]) })
	var lastDose sheet.Row
	for _, row := range rows {
		time, dose, concentration := row.Values[0], row.Values[1], row.Values[2]
		dosedBefore := lastDose.Line > 0
		switch {
		case dose < 0:
			return s, fmt.Errorf("line %d has a dose of %v\n\tleave the cell blank if none was given", row.Line, dose)
		case concentration < 0:
			return s, fmt.Errorf("line %d has a concentration of %v\n\tleave the cell blank if none was measured", row.Line, concentration)
		case dose > 0 && dosedBefore && time == lastDose.Values[0]:
			return s, fmt.Errorf("lines %d and %d both have a dose at time %v, so they may be of different subjects or days\n\t"+
				"keep one subject, count all times from one start, and add up doses that were given together", lastDose.Line, row.Line, time)
		case dose > 0 && dosedBefore && concentration == 0:
			return s, fmt.Errorf("line %d has a dose and a concentration of 0, which may mean that none was measured\n\t"+
				"leave the cell blank, or give the sample a row of its own", row.Line)
		}
		// Until the first dose the model has no drug whatever its parameters, so a sample tells nothing.
		if dosedBefore && time > s.doses.Time[0] && !math.IsNaN(concentration) {
			s.samples.Time, s.samples.Concentration = append(s.samples.Time, time), append(s.samples.Concentration, concentration)
		}
		if dose > 0 {
			s.doses.Time, s.doses.Amount = append(s.doses.Time, time), append(s.doses.Amount, dose)
			lastDose = row
		}
	}
	if len(s.doses.Time) == 0 {
		return s, errors.New("no row has a dose\n\tadd one for each, with its time and its amount")
	}
	return s, nil
}
