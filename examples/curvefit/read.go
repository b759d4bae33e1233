package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aotc/aotc/examples/curvefit/model"
	"github.com/aotc/aotc/examples/internal/sheet"
)

// readFile reads a NIST file, or the named columns of a CSV file.
func readFile(path, xName, yName string) (p problem, err error) {
	text, err := sheet.ReadFile(path)
	if err != nil {
		return p, err
	}
	if strings.HasPrefix(strings.TrimSpace(text), "NIST/ITL StRD") {
		p, err = readNIST(text)
	} else {
		p, err = readCSV(text, xName, yName)
	}
	if err != nil {
		return p, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

func readCSV(text, xName, yName string) (p problem, _ error) {
	rows, err := sheet.Rows(text, sheet.Column{Name: xName, Flag: "-x"}, sheet.Column{Name: yName, Flag: "-y"})
	for _, row := range rows {
		p.x, p.y = append(p.x, row.Values[0]), append(p.y, row.Values[1])
	}
	return p, err
}

// The parts of a NIST file. A parameter's line has two starts, the certified value and its standard deviation.
var (
	nistName      = regexp.MustCompile(`Dataset Name:\s*(\w+)`)
	nistParameter = regexp.MustCompile(`(?m)^\s*b\d+ += +(\S+) +(\S+) +(\S+) +(\S+) *$`)
	nistData      = regexp.MustCompile(`(?s)Number of Observations: *(\d+)\s+Data: +y +x *\n(.*)`)
)

// readNIST reads a nonlinear regression from NIST's Statistical Reference Datasets. It
// takes the second start, which is the nearer.
func readNIST(text string) (p problem, _ error) {
	name, data := nistName.FindStringSubmatch(text), nistData.FindStringSubmatch(text)
	if name == nil || data == nil {
		return p, errors.New(`it lacks the "Dataset Name:", "Number of Observations:" or "Data: y x" of a nonlinear regression in one variable`)
	}
	p.curve = name[1]
	for _, c := range model.Curves {
		if slices.Contains(c.NIST, name[1]) {
			p.curve = c.Name
		}
	}
	for _, line := range nistParameter.FindAllStringSubmatch(text, -1) {
		b, err := sheet.Numbers(line[1:])
		if err != nil {
			return p, err
		}
		p.start = append(p.start, b[1])
	}
	values, err := sheet.Numbers(strings.Fields(data[2]))
	if err != nil {
		return p, err
	}
	if len(values)%2 != 0 || strconv.Itoa(len(values)/2) != data[1] {
		return p, fmt.Errorf("it promises %s pairs of y and x, but has %d numbers", data[1], len(values))
	}
	for yx := range slices.Chunk(values, 2) {
		p.x, p.y = append(p.x, yx[1]), append(p.y, yx[0])
	}
	return p, nil
}
