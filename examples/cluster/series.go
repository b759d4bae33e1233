package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"
)

// A series is one record: the measurements Y at the times T.
type series struct {
	ID string    `json:"id"`
	T  []float64 `json:"t"`
	Y  []float64 `json:"y"`
}

const sample = `{"id": "a", "t": [0, 1, 2], "y": [9.8, 6.1, 3.6]}`

// parse reads a line of a shard. It ignores fields that it does not know.
func parse(text string) (series, error) {
	var record struct {
		ID   label
		T, Y []number
	}
	if err := json.Unmarshal([]byte(text), &record); err != nil {
		return series{}, fmt.Errorf("not a record like %s: %w", sample, err)
	}
	switch {
	case record.ID == "":
		return series{}, errors.New(`the record has no "id"`)
	case len(record.T) == 0:
		return series{}, errors.New(`the record has no "t"`)
	case len(record.Y) == 0:
		return series{}, errors.New(`the record has no "y"`)
	}
	return series{string(record.ID), floats(record.T), floats(record.Y)}, nil
}

// A label is a string, or a number as it is written.
type label string

func (l *label) UnmarshalJSON(text []byte) error {
	if first := text[0]; first == '-' || '0' <= first && first <= '9' {
		*l = label(text)
		return nil
	}
	if !utf8.Valid(text) { // encoding/json would replace the bytes, and so give two records one ID
		return fmt.Errorf("the id %q is not UTF-8", bytes.Trim(text, `"`))
	}
	return json.Unmarshal(text, (*string)(l))
}

// A number refuses null, which encoding/json would read into a float64 as 0.
type number float64

func (n *number) UnmarshalJSON(text []byte) error {
	x, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return fmt.Errorf("%s is not a finite number", text)
	}
	*n = number(x)
	return nil
}

func floats(numbers []number) []float64 {
	values := make([]float64, len(numbers))
	for i, n := range numbers {
		values[i] = float64(n)
	}
	return values
}
