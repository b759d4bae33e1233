package importer

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
)

// A stamp is the last line of a wrapper, by which the command knows its own.
type stamp struct {
	file      string // the .jax file, in the same folder
	rank      int    // earlier imports have lower ones, and keep the names of the types that they share
	signature string
}

var stampLine = regexp.MustCompile(`(?m)^// aotc import: file (".*"), rank (\d{1,9}), signature (\w+), text (\w+)\n`)

// digest guards against accidents only, so it is short.
func digest(data []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(data)) }

// seal ends a wrapper's text with the stamp.
func (s stamp) seal(text []byte) []byte {
	text = append(text, '\n')
	return fmt.Appendf(text, "// aotc import: file %q, rank %d, signature %s, text %s\n", s.file, s.rank, s.signature, digest(text))
}

// unixLines undoes what git may do to a file on Windows.
func unixLines(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }

// readStamp returns nil for a file that is not a wrapper.
func readStamp(text []byte) (s *stamp, edited bool) {
	text = unixLines(text)
	line := stampLine.FindSubmatch(text)
	if line == nil {
		return nil, false
	}
	file, err := strconv.Unquote(string(line[1]))
	if err != nil || filepath.Base(file) != file || checkFileName(file) != nil {
		return nil, false
	}
	rank, _ := strconv.Atoi(string(line[2])) // it is a few digits
	return &stamp{file, rank, string(line[3])}, digest(bytes.Replace(text, line[0], nil, 1)) != string(line[4])
}
