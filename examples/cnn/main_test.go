package main

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAShortRunLearnsTheShapes(t *testing.T) {
	file := filepath.Join(t.TempDir(), "new", "cnn.png")
	accuracies, err := run(t.Context(), plan{pictures: 4000, side: 16, steps: 1000, batch: 16, channels: 8}, file)
	if err != nil {
		t.Fatal(err)
	}
	if slices.Min(accuracies) < 0.85 {
		t.Errorf("the accuracies are %v, where that of a guess is 0.25", accuracies)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := png.Decode(bytes.NewReader(data)); err != nil {
		t.Errorf("the plot: %v", err)
	}
}
