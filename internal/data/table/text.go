package table

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// noSeparator is a character that decode lets no file have.
const noSeparator = '\x01'

// decode returns UTF-8 whose lines end in \n.
func decode(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(unmarked(data).NewDecoder()), data)
	if err != nil || bytes.ContainsAny(data, "\x00"+string(noSeparator)) {
		return "", errors.New("it is not text\n\tsave it as CSV, in UTF-8")
	}
	// DOS ended a file with ^Z, and files that were joined keep their byte-order marks.
	return strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(strings.TrimSuffix(string(data), "\x1a")), nil
}

// unmarked returns the encoding of a file that has no byte-order mark. Two such forms need it: UTF-16, and the
// Windows-1252 of Excel's plain CSV. No library tells them surely. x/net's charset knows no unmarked UTF-16,
// and takes UTF-8 for Windows-1252 if its first 1024 bytes are ASCII, as a table's often are.
func unmarked(data []byte) encoding.Encoding {
	switch zero := bytes.IndexByte(data, 0); {
	case zero == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case zero == 1:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case !utf8.Valid(data):
		return charmap.Windows1252
	}
	return unicode.UTF8
}
