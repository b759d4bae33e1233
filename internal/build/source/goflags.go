package source

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// heeded lists the flags of GOFLAGS that aotc passes on: those that say which source to build, and with which tools.
// The rest, such as -cover, -race, -buildmode and -n, are about the user's own binaries and tests. They
// would break the programs that aotc builds and runs, or change what the go command prints.
var heeded = strings.Fields(`tags mod modfile modcacherw overlay
	compiler gcflags gccgoflags asmflags ldflags toolexec trimpath p`)

// goFlags are the heeded flags, each as -name or -name=value.
type goFlags []string

func userFlags() goFlags {
	text := os.Getenv("GOFLAGS")
	if text == "" {
		text = goEnv().GOFLAGS
	}
	var flags goFlags
	for _, word := range Words(text) {
		flag := strings.TrimLeft(word, "-")
		name, value, _ := strings.Cut(flag, "=")
		if (name == "modfile" || name == "overlay") && value != "" {
			flag = name + "=" + absolute(value) // the go command will run in another folder
		}
		if slices.Contains(heeded, name) {
			flags = append(flags, "-"+flag)
		}
	}
	return flags
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path // there is no current folder, which the go command will report
}

// value returns that of the last flag with the name, or "".
func (flags goFlags) value(name string) string {
	for _, flag := range slices.Backward(flags) {
		if value, ok := strings.CutPrefix(flag, "-"+name+"="); ok {
			return value
		}
	}
	return ""
}

// String returns a value for GOFLAGS. It is never empty, which would bring back the stored flags.
func (flags goFlags) String() string {
	words := []string{"-buildvcs=false"} // nothing that aotc builds is kept, so it needs no stamp
	for _, flag := range flags {
		quote := `"`
		if strings.Contains(flag, quote) {
			quote = "'"
		}
		if strings.ContainsAny(flag, " \t\r\n") {
			flag = quote + flag + quote
		}
		words = append(words, flag)
	}
	return strings.Join(words, " ")
}

// FlagsWithOverlay returns the GOFLAGS with which a go command, in any folder, sees the source that aotc builds with that overlay.
func FlagsWithOverlay(overlay string) string {
	return append(userFlags(), "-overlay="+overlay).String()
}
