package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/aotc/aotc/ir"
)

// A setting takes the value of a key, in whichever type the file gave it.
type setting func(value any) error

// UnmarshalTOML lets the decoder call s, and so add the key's line to its error.
func (s *setting) UnmarshalTOML(value any) error { return (*s)(value) }

// parse hands each key of a file to its setting.
func parse(path string, data []byte, settings map[string]setting) error {
	// Windows programs write byte-order marks and UTF-16.
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || bytes.Contains(data, []byte{0}) {
		return &ir.Error{Pos: ir.Pos{File: path, Line: 1}, Message: "the file is not text, or is UTF-16 with no byte-order mark", Remedy: "save it as UTF-8"}
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	var top map[string]toml.Primitive
	meta, err := toml.Decode(text, &top)
	if fault, ok := errors.AsType[toml.ParseError](err); ok {
		return explainSyntax(path, text, fault)
	} else if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, key := range meta.Keys() {
		set, value := settingFor(key.String(), settings), top[key[0]]
		for _, name := range key[1:] {
			var table map[string]toml.Primitive
			if err := meta.PrimitiveDecode(value, &table); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			value = table[name]
		}
		err := meta.PrimitiveDecode(value, &set)
		if fault, ok := errors.AsType[toml.ParseError](err); ok {
			return &ir.Error{Pos: ir.Pos{File: path, Line: fault.Position.Line}, Message: fault.Message}
		} else if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// settingFor returns the setting for a key, or one that refuses it.
func settingFor(key string, settings map[string]setting) setting {
	return func(value any) error {
		set, known := settings[key]
		if !known {
			return fmt.Errorf("unknown key %q\n\t%s", key, suggest(key, slices.Sorted(maps.Keys(settings))))
		}
		if err := set(value); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		return nil
	}
}

// slips are the usual ways to write a line that is not TOML. Each is matched without the line's comment.
var slips = []struct {
	pattern       *regexp.Regexp
	cause, remedy string
}{
	{regexp.MustCompile(`^[^"']*[“”„‘’‚«»]|"[^"]*[“”]$`), "curly quotes cannot enclose text", `use straight ones, as in output = "gen"`},
	{regexp.MustCompile(`^[^"']*[\x{a0}\x{2000}-\x{200d}\x{202f}\x{2060}\x{3000}\x{feff}]`), "the line has a no-break space or an invisible character", "type it again with plain spaces"},
	{regexp.MustCompile(`"[^"]*\\`), "in double quotes a backslash starts an escape", backslashRemedy},
	{regexp.MustCompile(`^\s*(//|;)`), "this is not a comment in TOML", "start a comment with #"},
	{regexp.MustCompile(`^\s*[\w.]+\s*:`), "a colon cannot follow a key", `write key = "value"`},
	{regexp.MustCompile(`=\s*\d+([, ']\d+)+$`), "a number cannot have commas or spaces", "write 100000 or 100_000"},
	{regexp.MustCompile(`=[\s\[]*[\d.,]*\s*[\pL/.~$][^"']*$`), "text needs quotes", `write it as in memory = "4 GiB" or targets = ["amd64"]`},
}

func explainSyntax(path, text string, fault toml.ParseError) error {
	err := &ir.Error{Pos: ir.Pos{File: path, Line: fault.Position.Line}, Message: fault.Message, Remedy: `write a [table] or one key = "value" on a line, and each only once`}
	lines := strings.Split(text, "\n")
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.ToValidUTF8(line, "") != line }); i >= 0 {
		err.Pos.Line, err.Message, err.Remedy = i+1, "the line is not in UTF-8", "save the file as UTF-8"
		return err
	}
	line, _, _ := strings.Cut(lines[min(max(err.Pos.Line, 1), len(lines))-1], "#")
	for _, slip := range slips {
		if slip.pattern.MatchString(strings.TrimRight(line, " \t")) {
			err.Message, err.Remedy = slip.cause, slip.remedy
			break
		}
	}
	return err
}
