package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xrash/smetrics"
)

// suggest returns the remedy for an unknown key.
func suggest(key string, known []string) string {
	meant := nearest(key, known)
	question := fmt.Sprintf("did you mean %q?", meant)
	switch {
	case strings.EqualFold(key, meant):
		return question + " Keys are in lower case"
	case strings.HasSuffix(key, "."+meant):
		return question + " It belongs above the first [table]"
	}
	return question
}

// nearest returns the known word that is most like word. A key in the wrong table is like itself.
func nearest(word string, known []string) string {
	last := func(key string) string { return strings.ToLower(key[strings.LastIndex(key, ".")+1:]) }
	distance := func(k string) int {
		return min(smetrics.WagnerFischer(strings.ToLower(word), strings.ToLower(k), 1, 1, 1), 1+smetrics.WagnerFischer(last(word), last(k), 1, 1, 1))
	}
	return slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
}
