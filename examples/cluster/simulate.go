package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

const (
	simulatedShards = 8
	points          = 12 // in a series
	noise           = 0.2
)

// simulate writes that many series to shards in a folder, and returns their pattern.
// The heights are about 10 and the rates about 0.5. Two records are spoilt, to show what becomes of them.
func simulate(folder string, records int) (pattern string, _ error) {
	if strings.Contains(folder, "://") {
		return "", errors.New("shards can be simulated only in a local folder\n\tgive your own with -shards")
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	for shard := range simulatedShards {
		file, err := os.Create(filepath.Join(folder, fmt.Sprintf("simulated-%d.jsonl", shard)))
		if err != nil {
			return "", err
		}
		w := bufio.NewWriter(file)
		for i := shard; i < records && err == nil; i += simulatedShards {
			err = writeSimulated(w, i)
		}
		if err := errors.Join(err, w.Flush(), file.Close()); err != nil {
			return "", err
		}
	}
	return filepath.Join(folder, "simulated-*.jsonl"), nil
}

// These are the numbers of the spoilt records.
const (
	cutShort = 17
	uneven   = 42
)

func writeSimulated(w *bufio.Writer, i int) error {
	s, _, _ := simulated(i)
	if i == uneven {
		s.Y = s.Y[1:]
	}
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if i == cutShort {
		text = text[:len(text)/2]
	}
	_, err = w.Write(append(text, '\n'))
	return err
}

// simulated returns the series of that number, and its true curve.
func simulated(i int) (s series, height, rate float64) {
	r := rand.New(rand.NewPCG(1, uint64(i)))
	height, rate = 8+4*r.Float64(), 0.3+0.4*r.Float64()
	s.ID = fmt.Sprint("series-", i)
	for point := range points {
		t := float64(point) / 2
		y := height*math.Exp(-rate*t) + noise*r.NormFloat64()
		s.T, s.Y = append(s.T, t), append(s.Y, math.Round(y*1000)/1000)
	}
	return s, height, rate
}
