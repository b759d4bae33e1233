package keypath

import (
	"iter"
	"strconv"
	"strings"
)

// separators are the characters that start a step: /key, .key or [key].
const separators = "/.["

func startsStep(path string) bool { return path != "" && strings.IndexByte(separators, path[0]) >= 0 }

// cutBracketed takes a step as jax.tree_util.keystr writes it: ['key'], ["it's"], [0], or [<flat index 0>] for a class that names no keys.
func cutBracketed(path string) (key, rest string, ok bool) {
	inside := path[1:]
	if strings.HasPrefix(inside, "'") || strings.HasPrefix(inside, `"`) {
		key, rest = cutQuoted(inside)
		rest, ok = strings.CutPrefix(rest, "]")
		return key, rest, ok
	}
	key, rest, ok = strings.Cut(inside, "]")
	if index, flat := strings.CutPrefix(key, "<flat index "); flat {
		key = strings.TrimSuffix(index, ">")
	}
	return key, rest, ok
}

// cutQuoted takes a string that Python has quoted. Its escapes are among Go's.
func cutQuoted(text string) (value, rest string) {
	var unquoted strings.Builder
	for quote, rest := text[0], text[1:]; rest != ""; {
		if rest[0] == quote {
			return unquoted.String(), rest[1:]
		}
		r, _, after, err := strconv.UnquoteChar(rest, quote)
		if err != nil {
			break
		}
		unquoted.WriteRune(r)
		rest = after
	}
	return "", ""
}

// keys yields each key that a path may start with, shortest first, with the steps that then remain.
func keys(path string) iter.Seq2[string, string] {
	return func(yield func(key, rest string) bool) {
		if !startsStep(path) {
			return
		}
		if path[0] == '[' {
			if key, rest, ok := cutBracketed(path); ok {
				yield(key, rest)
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
