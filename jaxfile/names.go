package jaxfile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// The trees in a file name only the keys of dicts. The other names are in the module, which has a path
// such as state[0].mu['bias'] for each array.

var pathStep = regexp.MustCompile(`\.[\pL\pN_]+|\['(?:[^'\\]|\\.)*'\]|\["(?:[^"\\]|\\.)*"\]|\[[^\]]*\]`)

// nameTrees gives parameters and the fields of classes their names.
func (f *Function) nameTrees() {
	var routes [][]*Tree
	for _, param := range f.Params {
		routes = appendRoutes(routes, param, nil)
	}
	for i, path := range f.argumentPaths() {
		route := routes[f.Kept[i]]
		route[0].Name = cmp.Or(route[0].Name, nameRoute(route, path))
	}
	results := f.Module.Funcs["main"].Attribute("res_attrs").List
	for i, route := range appendRoutes(nil, f.Result, nil) {
		if i < len(results) && results[i].Member("jax.result_info") != nil {
			nameRoute(route, results[i].Member("jax.result_info").Text)
		}
	}
}

// argumentPaths returns the path of each kept argument. If there are symbolic sizes, main only checks them and calls the function that has the paths.
func (f *Function) argumentPaths() (paths []string) {
	params := cmp.Or(f.Module.Funcs["_wrapped_jax_export_main"], f.Module.Funcs["main"]).Regions[0].Params
	for _, param := range params[max(len(params)-len(f.Kept), 0):] {
		paths = append(paths, param.Location.Name)
	}
	return paths
}

// appendRoutes adds, for each array in t, the nodes that lead to it.
func appendRoutes(routes [][]*Tree, t *Tree, above []*Tree) [][]*Tree {
	route := append(slices.Clip(above), t)
	if t.Kind == Array {
		return append(routes, route)
	}
	for _, child := range t.Children {
		routes = appendRoutes(routes, child, route)
	}
	return routes
}

// nameRoute names the fields along a route from its array's path. It returns the rest of the path, which names the root: x, or args[0].
func nameRoute(route []*Tree, path string) (root string) {
	const longestPath = 4096
	steps := pathStep.FindAllStringIndex(path[:min(len(path), longestPath)], -1)
	spare := len(steps) - (len(route) - 1)
	if spare < 0 || len(path) > longestPath {
		return ""
	}
	root = path
	for i, at := range slices.Backward(steps[spare:]) {
		step := path[at[0]:at[1]]
		if route[i].Kind == Class && (step[0] == '.' || step[1] == '\'') {
			route[i+1].Name = strings.Trim(step, ".[]'")
		}
		root = path[:at[0]]
	}
	return root
}
