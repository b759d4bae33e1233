package jaxfile

import (
	"bytes"
	"regexp"

	"github.com/aotc/aotc/jaxfile/mlir"
)

// otherKinds are the files that are likely to be given in place of an export, by how they start.
var otherKinds = []struct{ start, what, remedy string }{
	{mlir.Magic, "a bare MLIR module, which lacks the function's signature", "save exported.serialize(), and not exported.mlir_module_serialized"},
	{"version https://git-lfs", "a Git LFS pointer", "fetch its content with git lfs pull"},
	{"bytearray(b", "Python's printed form of an export", exportAgain},
	{"PK\x03\x04", "a zip archive, such as a .npz file", exportAgain},
	{"\x93NUMPY", "a NumPy array", exportAgain},
	{"\x1f\x8b\x08", "compressed with gzip", "unpack it first"},
	{"\x80\x04\x95", "a Python pickle", exportAgain},
	{"\x80\x05\x95", "a Python pickle", exportAgain},
}

var mlirText = regexp.MustCompile(`(?m)^\s*(#loc\d* = |module\b.*\{|"builtin\.module"|func\.func )`)

// refuseOtherKinds says what a file is, if it is plainly not an export. One has no magic number, but starts with a small offset.
func refuseOtherKinds(file []byte) {
	const (
		glance   = 4096 // bytes
		farthest = 1 << 16
	)
	switch {
	case len(file) == 0:
		refuse(exportAgain, "it is empty")
	case len(file) > MaxBytes:
		refuse("pass the weights as arguments", "it is larger than 2 GiB")
	}
	for _, kind := range otherKinds {
		if bytes.HasPrefix(file, []byte(kind.start)) {
			refuse(kind.remedy, "it is %s", kind.what)
		}
	}
	if len(file) >= offsetBytes && (&buffer{bytes: file}).follow(0) < farthest {
		return
	}
	if mlirText.Match(file[:min(len(file), glance)]) {
		refuse("save the bytes of exported.serialize(), and not the text of mlir_module() or as_text()", "it is MLIR text")
	}
	refuse(exportAgain, "it is not a function that JAX has exported")
}
