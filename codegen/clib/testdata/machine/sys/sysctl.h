// A stand-in for macOS's header. It answers from the environment.

static int sysctlbyname(const char *name, void *out, size_t *size, void *in, size_t in_size) {
	const char *value = getenv(name);
	if (!value || in || in_size)
		return -1;
	if (strcmp(name, "kern.osrelease") == 0)
		snprintf(out, *size, "%s", value);
	else
		*(int *)out = atoi(value);
	return 0;
}
