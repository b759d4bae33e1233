package keypath

import (
	"iter"
	"regexp"
	"strconv"
	"strings"
)

// separators are the characters that start a step: /key, .key or [key].
const separators = "/.["

func startsStep(path string) bool { return path != "" && strings.IndexByte(separators, path[0]) >= 0 }

// bracketed matches a step as jax.tree_util.keystr writes it: ['key'], ["it's"], [0], or [<flat index 0>] for a class that names no keys.
var bracketed = regexp.MustCompile(`^(?s)\[(?:'((?:\\.|[^\\'])*)'|"((?:\\.|[^\\"])*)"|<flat index (\d+)>|([^\]]*))\]`)

// keys yields each key that a path may start with, shortest first, with the steps that then remain.
func keys(path string) iter.Seq2[string, string] {
	return func(yield func(key, rest string) bool) {
		if !startsStep(path) {
			return
		}
		if path[0] == '[' {
			if m := bracketed.FindStringSubmatch(path); m != nil {
				yield(unescape(m[1]+m[2])+m[3]+m[4], path[len(m[0]):])
			}
			return
		}
		for end := 1; end <= len(path); end++ {
			if rest := path[end:]; (rest == "" || startsStep(rest)) && !yield(path[1:end], rest) {
				return
			}
		}
	}
}

// escape matches one in a string that Python has quoted.
var escape = regexp.MustCompile(`\\(?:x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|.)`)

func unescape(quoted string) string {
	return escape.ReplaceAllStringFunc(quoted, func(sequence string) string {
		if r, _, _, err := strconv.UnquoteChar(sequence, 0); err == nil {
			return string(r)
		}
		return sequence[1:] // a quotation mark
	})
}

// Cut takes the shortest key from the start of a name. If there is none, as in a[b, the key is all of it.
func Cut(name string) (key, rest string) {
	for key, rest := range keys(Join("", name)) {
		return key, rest
	}
	return name, ""
}

// Join puts a key before a name.
func Join(key, name string) string {
	if startsStep(name) {
		return key + name
	}
	return key + "/" + name
}

// Below returns the rest of a name that starts with the keys of root, in the same case. The two may be spelled differently.
func Below(name, root string) (rest string, ok bool) {
	for root != "" {
		if name == "" {
			return "", false
		}
		var key, want string
		key, name = Cut(name)
		if want, root = Cut(root); key != want {
			return "", false
		}
	}
	return name, true
}
