package engine

import (
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Linux kills a process when its control group, or any group above that, is past its limit.
// Groups are folders. /proc/self/cgroup names the process's own, and /proc/self/mountinfo
// says where the tree of groups, or the part that a container is shown, is mounted:
//
//	cgroup:     0::/jobs/7/step
//	mountinfo:  30 23 0:26 /jobs /sys/fs/cgroup rw - cgroup2 cgroup2 rw
//	limits:     /sys/fs/cgroup/7/step/memory.max, /sys/fs/cgroup/7/memory.max, /sys/fs/cgroup/memory.max
//
// codegen/clib/c/cgroup.c does the same for C.

// A hierarchy is a tree of groups that can limit memory. A machine may have both.
type hierarchy struct {
	fileSystem string
	controller string // how it is told from other trees; version 2 has only one tree
	usualMount string
	limitFile  string
}

var hierarchies = [...]hierarchy{
	{"cgroup2", "", "/sys/fs/cgroup", "memory.max"},
	{"cgroup", "memory", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"},
}

const noLimit = math.MaxInt64

// cgroupLimit returns the least limit on this process's memory. Tests give a prefix for every path.
func cgroupLimit(prefix string) int64 {
	groups, mounts := readText(prefix+"/proc/self/cgroup"), readText(prefix+"/proc/self/mountinfo")
	limit := int64(noLimit)
	for _, h := range hierarchies {
		group, found := h.ownGroup(groups), false
		for line := range strings.Lines(mounts) {
			top, mountPoint, ok := h.parseMount(line)
			if rest, inside := below(top, group); ok && inside {
				limit, found = min(limit, h.leastLimit(prefix+mountPoint, rest)), true
			}
		}
		if !found { // as in a sandbox with no /proc
			rest, _ := below("/", group)
			limit = min(limit, h.leastLimit(prefix+h.usualMount, rest))
		}
	}
	return limit
}

// readText returns "" for a file that cannot be read, which then sets no limit.
func readText(file string) string {
	text, _ := os.ReadFile(file)
	return string(text)
}

func listed(word, list string) bool { return slices.Contains(strings.Split(list, ","), word) }

// ownGroup finds the process's group among lines of ID:CONTROLLERS:GROUP.
func (h hierarchy) ownGroup(groups string) string {
	for line := range strings.SplitSeq(groups, "\n") {
		if fields := strings.SplitN(line, ":", 3); len(fields) == 3 && listed(h.controller, fields[1]) {
			return fields[2]
		}
	}
	return "/"
}

// parseMount reads a line of mountinfo, if it is h's. The top is the group that the mount point shows.
func (h hierarchy) parseMount(line string) (top, mountPoint string, ok bool) {
	mount, system, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " - ")
	if !strings.HasPrefix(system, h.fileSystem+" ") {
		return "", "", false
	}
	fields, options := strings.Split(mount, " "), system[strings.LastIndexByte(system, ' ')+1:]
	if len(fields) < 5 || h.controller != "" && !listed(h.controller, options) {
		return "", "", false
	}
	escapes := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	return escapes.Replace(fields[3]), escapes.Replace(fields[4]), true
}

// below returns the way from top down to group, such as "/7/step". A group outside the process's namespace starts with "/..".
func below(top, group string) (rest string, inside bool) {
	rest, inside = strings.CutPrefix(strings.TrimSuffix(group, "/")+"/", strings.TrimSuffix(top, "/")+"/")
	if !inside || strings.HasPrefix(rest, "../") {
		return "/", false
	}
	return path.Clean("/" + rest), true
}

// leastLimit reads the group at mountPoint+rest, and each above it as far as the mount point.
func (h hierarchy) leastLimit(mountPoint, rest string) int64 {
	limit := int64(noLimit)
	if h.controller != "" { // version 1 also tells of the groups above the mount point
		_, text, _ := strings.Cut(readText(path.Join(mountPoint, rest, "memory.stat")), "hierarchical_memory_limit ")
		limit = parseLimit(text)
	}
	for ; ; rest = path.Dir(rest) {
		limit = min(limit, parseLimit(readText(path.Join(mountPoint, rest, h.limitFile))))
		if rest == "/" {
			return limit
		}
	}
}

// parseLimit reads a first line that is a number of bytes, or "max".
func parseLimit(text string) int64 {
	line, _, _ := strings.Cut(text, "\n")
	if n, err := strconv.ParseInt(line, 10, 64); err == nil && n >= 0 {
		return n
	}
	return noLimit
}
