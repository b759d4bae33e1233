package config

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

// Bytes is a number of bytes, written as an integer or as text such as "4 GiB".
type Bytes int64

// wanted refuses a value.
func wanted(value any, what, example string) error {
	shown := fmt.Sprint(value)
	switch value := value.(type) {
	case string:
		shown = fmt.Sprintf("the text %q", value)
	case float64:
		shown = fmt.Sprint("the decimal number ", value)
	case []any, []map[string]any:
		shown = "a list"
	case map[string]any:
		shown = "a table"
	}
	return fmt.Errorf("%s is not %s\n\twrite it like %s", shown, what, example)
}

func table(name string) setting {
	return func(value any) error {
		if _, ok := value.(map[string]any); !ok {
			return wanted(value, "a table", "["+name+"], with its keys on the lines below")
		}
		return nil
	}
}

// nameList takes a list of names, which must pass a check.
func nameList(to *[]string, what, example string, check func([]string) error) setting {
	return func(value any) error {
		list, ok := value.([]any)
		if !ok {
			return wanted(value, "a list", example)
		}
		*to = make([]string, len(list))
		for i, item := range list {
			if (*to)[i], ok = item.(string); !ok {
				return wanted(item, "the name of "+what, example)
			}
		}
		return check(*to)
	}
}

func targetList(to *[]string) setting {
	return nameList(to, "a target", `["amd64", "cuda"]`, checkTargets)
}

func formList(to *[]string) setting {
	return nameList(to, "a form", `["python"]`, func(forms []string) error {
		for _, form := range forms {
			if !slices.Contains(Forms(), form) {
				return fmt.Errorf("cannot emit %q\n\tchoose from %s", form, strings.Join(Forms(), ", "))
			}
		}
		return nil
	})
}

// checkTargets reports a list of targets that aotc cannot build.
func checkTargets(targets []string) error {
	if len(targets) == 0 {
		return errors.New("the list of targets is empty")
	}
	for _, target := range targets {
		if !slices.Contains(Targets(), target) {
			return fmt.Errorf("cannot build for the target %q\n\tchoose from %s", target, strings.Join(Targets(), ", "))
		}
	}
	return nil
}

func count(to *int) setting {
	return func(value any) error {
		n, _ := value.(int64)
		if n < 1 || n > math.MaxInt32 {
			return wanted(value, "a whole number from 1 to 2147483647", "1000, with no quotes")
		}
		*to = int(n)
		return nil
	}
}

// A comma could be a decimal point or separate thousands.
func ambiguous(text string) error {
	return fmt.Errorf("the comma in %q is ambiguous\n\twrite a decimal point as in 1.5, and thousands as in 1500", text)
}

func amount(to *Bytes) setting {
	return func(value any) error {
		n, _ := value.(int64)
		if text, ok := value.(string); ok {
			if strings.Contains(text, ",") {
				return ambiguous(text)
			}
			// A fraction of a byte has lost its unit.
			unitless := strings.Contains(text, ".") && !strings.ContainsFunc(text, unicode.IsLetter)
			if parsed, err := humanize.ParseBytes(strings.TrimSpace(text)); err == nil && parsed <= math.MaxInt64 && !unitless {
				n = int64(parsed)
			}
		}
		if n < 1 {
			return wanted(value, "a positive number of bytes", `"1.5 GiB" or "500 MB"`)
		}
		*to = Bytes(n)
		return nil
	}
}

func duration(to *time.Duration) setting {
	return func(value any) error {
		text, _ := value.(string)
		if strings.Contains(text, ",") {
			return ambiguous(text)
		}
		d, err := time.ParseDuration(strings.ToLower(strings.Join(strings.Fields(text), "")))
		if err != nil || d <= 0 {
			return wanted(value, "a length of time", `"90s" or "5m"`)
		}
		*to = d
		return nil
	}
}

const backslashRemedy = `write the path with / or in single quotes, as in 'build\gen'`

var (
	windowsRoot = regexp.MustCompile(`^([A-Za-z]:|\\)`)
	variable    = regexp.MustCompile(`^\$[\w{(]|^%\w+%`)
)

// folder takes a path, which is relative to base. Either slash divides it, so that one file serves every system.
func folder(to *string, base string) setting {
	return func(value any) error {
		path, ok := value.(string)
		switch {
		case !ok:
			return wanted(value, "a path", `"build/gen"`)
		case path == "":
			return nil
		case strings.ContainsFunc(path, unicode.IsControl):
			return errors.New("the path has a control character: in double quotes a backslash starts an escape, such as \\n or \\t\n\t" + backslashRemedy)
		case path != strings.TrimSpace(path):
			return fmt.Errorf("the path %q starts or ends with a space\n\tremove it", path)
		case windowsRoot.MatchString(path) && filepath.Separator == '/':
			return fmt.Errorf("%s is a path for Windows only\n\tgive a relative path, or one on this system", path)
		case variable.MatchString(path):
			return fmt.Errorf("variables are not expanded in %s\n\twrite the path out, or start it with ~/ for the home folder", path)
		}
		path = strings.ReplaceAll(path, `\`, "/")
		if path == "~" || strings.HasPrefix(path, "~/") {
			home, err := os.UserHomeDir()
			if err != nil {
				return fmt.Errorf("%w for ~: %w\n\twrite the path out", errNoHome, err)
			}
			path = filepath.Join(home, path[1:])
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(base, path)
		}
		*to = filepath.Clean(path)
		return nil
	}
}

var errNoHome = errors.New("there is no home folder")

// cacheFolder is folder for a path that a build can do without.
func cacheFolder(to *string, base string) setting {
	return func(value any) error {
		if err := folder(to, base)(value); !errors.Is(err, errNoHome) {
			return err
		}
		return nil
	}
}
