// How much memory the process may have. Linux kills it when its control group, or any group above that, is past its
// limit. This follows runtime/internal/engine/machine_cgroup_linux.go, which explains the files.

// A hierarchy is a tree of groups that can limit memory. A machine may have both.
struct hierarchy {
	const char *file_system;
	const char *controller; // how it is told from other trees; version 2 has only one tree
	const char *usual_mount, *limit_file;
};

static const struct hierarchy hierarchies[] = {
	{"cgroup2", "", "/sys/fs/cgroup", "memory.max"},
	{"cgroup", "memory", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"},
};

// open_in opens a file in the folder that is the prefix, the folder and the first bytes of the rest. It may return null.
static FILE *open_in(const char *prefix, const char *folder, const char *rest, size_t bytes, const char *name) {
	size_t room = strlen(prefix) + strlen(folder) + bytes + strlen(name) + 2;
	char *path = malloc(room); // not on the stack, which is the caller's and may be small
	FILE *file = path && snprintf(path, room, "%s%s%.*s/%s", prefix, folder, (int)bytes, rest, name) > 0 ? fopen(path, "re") : NULL;
	free(path);
	return file;
}

// A reader takes lines from a file, which may be null.
struct reader {
	FILE *file;
	char *line;
	size_t room;
};

static bool next_line(struct reader *r) {
	if (!r->file || getline(&r->line, &r->room, r->file) < 0)
		return false;
	r->line[strcspn(r->line, "\n")] = 0;
	return true;
}

static void close_reader(struct reader *r) {
	if (r->file)
		fclose(r->file);
	free(r->line);
}

// read_limit returns the number after a label at the start of a line, and closes the file.
// A file that is missing, or says "max", sets no limit.
static int64_t read_limit(FILE *file, const char *label) {
	struct reader r = {.file = file};
	int64_t limit = INT64_MAX;
	while (next_line(&r))
		if (strncmp(r.line, label, strlen(label)) == 0) {
			char *number = r.line + strlen(label), *end;
			long long n = strtoll(number, &end, 10); // one that overflows is no limit either
			if (end != number && !*end && n >= 0)
				limit = n;
			break;
		}
	close_reader(&r);
	return limit;
}

// least_limit reads the group at the mount point and the rest, and each above it as far as the mount point.
static int64_t least_limit(const struct hierarchy *h, const char *prefix, const char *mount_point, const char *rest) {
	size_t length = strlen(rest);
	int64_t limit = INT64_MAX;
	if (*h->controller) // version 1 also tells of the groups above the mount point
		limit = read_limit(open_in(prefix, mount_point, rest, length, "memory.stat"), "hierarchical_memory_limit ");
	for (size_t end = 0; end <= length; end++)
		if (end == length || rest[end] == '/')
			limit = lesser(limit, read_limit(open_in(prefix, mount_point, rest, end, h->limit_file), ""));
	return limit;
}

// listed reports whether a word is in a list with commas, which it cuts up.
static bool listed(const char *word, char *list) {
	while (list)
		if (strcmp(strsep(&list, ","), word) == 0)
			return true;
	return false;
}

// own_group finds the process's group among lines of ID:CONTROLLERS:GROUP. The result is in the reader's line.
static const char *own_group(const struct hierarchy *h, struct reader *groups) {
	while (next_line(groups)) {
		char *rest = groups->line;
		strsep(&rest, ":");
		char *controllers = strsep(&rest, ":");
		if (rest && listed(h->controller, controllers))
			return rest;
	}
	return "/";
}

// unescape turns each \040 and the like into its byte, in place.
static char *unescape(char *text) {
	char *to = text;
	for (const char *from = text; *from; from++, to++)
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0'));
			from += 3;
		} else {
			*to = *from;
		}
	*to = 0;
	return text;
}

// parse_mount cuts up a line of mountinfo, if it is h's. The top is the group that the mount point shows.
static bool parse_mount(const struct hierarchy *h, char *line, char **top, char **mount_point) {
	char *described = strstr(line, " - ");
	if (!described)
		return false;
	char *options = strrchr(described, ' ') + 1;
	*described = 0;
	described += strlen(" - ");
	if (strcmp(strsep(&described, " "), h->file_system) != 0 || (*h->controller && !listed(h->controller, options)))
		return false;
	char *fields[5];
	for (int i = 0; i < 5; i++)
		if (!(fields[i] = strsep(&line, " ")))
			return false;
	*top = unescape(fields[3]);
	*mount_point = unescape(fields[4]);
	return true;
}

// way_down returns the way from top to group, such as "/7/step", or null if there is none.
// A group outside the process's namespace starts with "/..".
static const char *way_down(const char *top, const char *group) {
	size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
	if (strncmp(group, top, length) != 0)
		return NULL;
	const char *rest = group + length;
	bool outside = strcmp(rest, "/..") == 0 || strncmp(rest, "/../", 4) == 0;
	return outside || (*rest && *rest != '/') ? NULL : rest;
}

static int64_t hierarchy_limit(const struct hierarchy *h, const char *prefix) {
	struct reader groups = {.file = open_in(prefix, "/proc/self", "", 0, "cgroup")};
	struct reader mounts = {.file = open_in(prefix, "/proc/self", "", 0, "mountinfo")};
	const char *group = own_group(h, &groups), *rest;
	int64_t limit = INT64_MAX;
	bool found = false;
	while (next_line(&mounts)) {
		char *top, *mount_point;
		if (parse_mount(h, mounts.line, &top, &mount_point) && (rest = way_down(top, group))) {
			limit = lesser(limit, least_limit(h, prefix, mount_point, rest));
			found = true;
		}
	}
	if (!found) { // as in a sandbox with no /proc
		rest = way_down("/", group);
		limit = least_limit(h, prefix, h->usual_mount, rest ? rest : "");
	}
	close_reader(&groups);
	close_reader(&mounts);
	return limit;
}

// least_group_limit returns the least limit on this process's memory. Tests give a prefix for every path.
static int64_t least_group_limit(const char *prefix) {
	return lesser(hierarchy_limit(&hierarchies[0], prefix), hierarchy_limit(&hierarchies[1], prefix));
}

// machine_memory returns the bytes of memory that this process may have.
static int64_t machine_memory(void) {
	return lesser((int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), least_group_limit(""));
}
