package pypkg

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/aotc/aotc/ir"
)

// In the module, the user's functions and types start with a capital, and our own names do not.

var keywords = strings.Fields(`False None True and as assert async await break class continue def del elif else except finally
	for from global if import in is lambda nonlocal not or pass raise return try while with yield __debug__`)

// standardModules holds the public names in sys.stdlib_module_names, of each Python from 3.10 to 3.14.
var standardModules = strings.Fields(`
	abc aifc annotationlib antigravity argparse array ast asynchat asyncio asyncore atexit audioop base64 bdb binascii binhex
	bisect builtins bz2 cProfile calendar cgi cgitb chunk cmath cmd code codecs codeop collections colorsys compileall
	compression concurrent configparser contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses datetime dbm
	decimal difflib dis distutils doctest email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch
	fractions ftplib functools gc genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html http idlelib
	imaplib imghdr imp importlib inspect io ipaddress itertools json keyword lib2to3 linecache locale logging lzma mailbox
	mailcap marshal math mimetypes mmap modulefinder msilib msvcrt multiprocessing netrc nis nntplib nt ntpath nturl2path numbers
	opcode operator optparse os ossaudiodev pathlib pdb pickle pickletools pipes pkgutil platform plistlib poplib posix posixpath
	pprint profile profiling pstats pty pwd py_compile pyclbr pydoc pydoc_data pyexpat queue quopri random re readline reprlib
	resource rlcompleter runpy sched secrets select selectors shelve shlex shutil signal site smtpd smtplib sndhdr socket
	socketserver spwd sqlite3 sre_compile sre_constants sre_parse ssl stat statistics string stringprep struct subprocess sunau
	symtable sys sysconfig syslog tabnanny tarfile telnetlib tempfile termios textwrap this threading time timeit tkinter token
	tokenize tomllib trace traceback tracemalloc tty turtle turtledemo types typing unicodedata unittest urllib uu uuid venv
	warnings wave weakref webbrowser winreg winsound wsgiref xdrlib xml xmlrpc zipapp zipfile zipimport zlib zoneinfo`)

// installable matches the Go names that pip allows for a project.
var installable = regexp.MustCompile(`^[A-Za-z](\w*[A-Za-z0-9])?$`)

func checkPackage(name string) {
	var why string
	switch {
	case slices.Contains(keywords, name):
		why = "that is a keyword, so it could not be imported"
	case slices.Contains(standardModules, name):
		why = "Python has a standard module of that name, and one would hide the other"
	case name == "numpy":
		why = "it would hide NumPy, which it needs"
	case !installable.MatchString(name):
		why = "pip needs a name in ASCII, with no underscore at either end"
	default:
		return
	}
	panic(&ir.Error{
		Message: fmt.Sprintf("package %s cannot be a Python package: %s", name, why),
		Remedy:  "rename the package, or export its functions from one with another name",
	})
}

// notInNames has the few characters that Go allows in a name, and Python does not even when they are normalised.
const notInNames = "\u2e2f"

// spell returns the name that Python sees when its source has a Go name. It takes ℓ for l, for one.
func (m *module) spell(name string) string {
	normal := norm.NFKC.String(name)
	if strings.ContainsFunc(normal, func(r rune) bool {
		return r != '_' && !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || strings.ContainsRune(notInNames, r)
	}) {
		panic(&ir.Error{
			Pos: m.export.Pos, Message: fmt.Sprintf("%s: the name %s has a letter that Python does not allow", m.export.Name, name),
			Remedy: "rename it; ASCII letters are always allowed",
		})
	}
	return normal
}

// A scope is the names that are in use in one place.
type scope map[string]bool

// add returns name, followed by as many underscores as make it new and no keyword.
func (s scope) add(name string) string {
	for s[name] || slices.Contains(keywords, name) {
		name += "_"
	}
	s[name] = true
	return name
}

// addAll adds Go's names to a scope, and returns Python's. Those that Python can have go first, so that they keep their spelling.
func (m *module) addAll(s scope, names []string) []string {
	spelt := make([]string, len(names))
	for i, name := range names {
		if m.spell(name) == name && !s[name] && !slices.Contains(keywords, name) {
			spelt[i] = s.add(name)
		}
	}
	for i, name := range names {
		if spelt[i] == "" {
			spelt[i] = s.add(m.spell(name))
		}
	}
	return spelt
}

func capital(name string) string {
	letters := []rune(name)
	letters[0] = unicode.ToUpper(letters[0])
	return string(letters)
}
