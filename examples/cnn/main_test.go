package main

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestAShortRunLearnsTheShapes(t *testing.T) {
	var out strings.Builder
	file := filepath.Join(t.TempDir(), "new", "cnn.png")
	if err := run(t.Context(), &out, plan{pictures: 2000, side: 16, steps: 400, batch: 16, channels: 8}, file); err != nil {
		t.Fatal(err)
	}
	scores := regexp.MustCompile(`right on (\S+)%`).FindAllStringSubmatch(out.String(), -1)
	if len(scores) != 2 {
		t.Fatalf("want a score for each of two sizes of picture, but got\n%s", &out)
	}
	for _, score := range scores {
		if percent, _ := strconv.ParseFloat(score[1], 64); percent < 85 {
			t.Errorf("the net is %s, where a guess would be right on 25%%", score[0])
		}
	}
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := png.Decode(bytes.NewReader(data)); err != nil {
		t.Errorf("the plot: %v", err)
	}
}
