package importer

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/mod/module"

	"github.com/aotc/aotc/internal/arrayfile/keypath"
)

// A scope is a set of names that are in use.
type scope map[string]bool

// claim takes the first of the choices that is free. If none is, it numbers the last.
func (s scope) claim(choices ...string) string {
	i := slices.IndexFunc(choices, func(name string) bool { return !s[name] })
	name := choices[max(i, 0)]
	for n := 2; s[name]; n++ {
		name = choices[len(choices)-1] + "_" + strconv.Itoa(n)
	}
	s[name] = true
	return name
}

// claimAll gives a name to each of some siblings. Those that are exact, and so are what the user wrote, choose first.
func (s scope) claimAll(wanted []string, exact func(i int) bool) []string {
	names := make([]string, len(wanted))
	for i, name := range wanted {
		if exact(i) && !s[name] {
			names[i] = s.claim(name)
		}
	}
	for i, name := range wanted {
		if names[i] == "" {
			names[i] = s.claim(name, name+"_", name)
		}
	}
	return names
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !isWordRune(r) })
}

func withFirst(change func(rune) rune, word string) string {
	first, n := utf8.DecodeRuneInString(word)
	return string(change(first)) + word[n:]
}

// camel joins the words of a text, each with a capital: my_model gives MyModel.
func camel(text string) (name string) {
	for _, word := range words(text) {
		name += withFirst(unicode.ToUpper, word)
	}
	return name
}

func isJAX(file string) bool { return strings.EqualFold(filepath.Ext(file), ".jax") }

func stem(file string) string { return strings.TrimSuffix(file, filepath.Ext(file)) }

// exportName returns the name of the function for a .jax file.
func exportName(file string) string { return keypath.FieldName(camel(stem(file))) }

// wrapperName returns the name of the Go file for a .jax file. The go command would
// give a meaning to a name that started with _, or ended with _test or _linux.
func wrapperName(file string) string {
	return cmp.Or(strings.ToLower(strings.Join(words(stem(file)), "_")), "x") + "_jax.go"
}

// checkFileName refuses a name that go:embed would.
func checkFileName(file string) error {
	first, _ := utf8.DecodeRuneInString(file)
	if !isJAX(file) {
		return errors.New("its name does not end in .jax\n\trename it")
	}
	if module.CheckFilePath(file) != nil || !isWordRune(first) && first != '_' {
		return errors.New("a file of that name cannot be embedded in Go\n\trename it, with only letters, digits, - and _ before .jax")
	}
	return nil
}

// embedPattern returns what go:embed needs to find just this file.
func embedPattern(file string) string {
	pattern := strings.ReplaceAll(file, "[", "[[]")
	if strings.ContainsFunc(pattern, unicode.IsSpace) {
		return strconv.Quote(pattern)
	}
	return pattern
}

// identifier leaves out what cannot be in one: args[0] gives args0. It may still be a keyword.
func identifier(text, prefix string) string {
	name := strings.Map(func(r rune) rune {
		if isWordRune(r) || r == '_' {
			return r
		}
		return -1
	}, text)
	if first, _ := utf8.DecodeRuneInString(name); strings.Trim(name, "_") == "" || unicode.IsDigit(first) {
		return prefix + name
	}
	return name
}

// packageName returns the name for a new package in a folder.
func packageName(folder string) string {
	const prefix = "jax"
	name := identifier(folder, prefix)
	// Packages main and init cannot be imported, and the go command passes over one named documentation.
	if token.IsKeyword(name) || slices.Contains([]string{"main", "init", "documentation"}, name) {
		return prefix + name
	}
	return name
}

// forbiddenParams returns the names that Go, or the package that aotc build generates, does not let a parameter have.
func forbiddenParams() scope {
	s := scope{"ctx": true, "err": true, "len": true, "nil": true}
	for t := token.BREAK; t.IsKeyword(); t++ {
		s[t.String()] = true
	}
	for _, name := range types.Universe.Names() {
		if _, isType := types.Universe.Lookup(name).(*types.TypeName); isType {
			s[name] = true
		}
	}
	return s
}

// generatedNames returns what aotc build declares for an export.
func generatedNames(export string) []string {
	private := withFirst(unicode.ToLower, export)
	return []string{export, export + "Call", export + "Host", private + "Program", private + "Code"}
}

// printable returns the user's text in a form that cannot end a comment's line, or make a Go file invalid.
func printable(text string) string {
	quoted := fmt.Sprintf("%.200q", text)
	return quoted[1 : len(quoted)-1]
}
