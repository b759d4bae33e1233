// The text of errors. The functions that return a bool return false, for their callers to pass on.
// So say(...) || explain(...) does both, and is false.

__attribute__((format(printf, 2, 3))) static bool say(struct thread *t, const char *format, ...) {
	struct message *m = &t->message;
	while (!m->lost) {
		va_list args;
		va_start(args, format);
		int n = vsnprintf(m->data ? m->data + m->length : NULL, m->room - m->length, format, args);
		va_end(args);
		size_t length = m->length + (size_t)n;
		if (n >= 0 && length < m->room) {
			m->length = length;
			break;
		}
		char *larger = n < 0 ? NULL : realloc(m->data, 2 * length + 1);
		if (larger)
			m->data = larger, m->room = 2 * length + 1;
		m->lost = !larger;
	}
	return false;
}

// conclude gives t a status, and starts the message of a failure.
static void conclude(struct thread *t, const struct program *p, PACKAGE_status status) {
	t->status = status;
	t->message.length = 0;
	t->message.lost = false;
	say(t, "%s: ", p->name);
}

// fail returns t, so that the reason can be said at once.
static struct thread *fail(struct thread *t) {
	conclude(t, t->call->program, PACKAGE_failed);
	return t;
}

// proceed reports whether the call is still wanted.
static bool proceed(struct thread *t) {
	bool callers = t == &t->call->main || t == t->call->crew.seats;
	if (t->call->binding && callers)
		t->call->binding->watch(t->call);
	if (!atomic_load(&t->call->canceled))
		return true;
	conclude(t, t->call->program, PACKAGE_canceled);
	return say(t, "the call was canceled");
}

// explain adds the sizes of the call and the arguments that they came from.
static bool explain(struct thread *t) {
	const struct program *p = t->call->program;
	int i = 0;
	for (; i < p->nsizes && p->sizes[i].op == op_bound; i++)
		say(t, "%s%s = %" PRId64 " from %s", i ? ", " : " (", p->sizes[i].text, t->call->sizes[i], p->params[p->sizes[i].x].name);
	return i && say(t, ")");
}

// say_unmet puts the sizes on the first line of a requirement's message, before the calls that led to it.
static bool say_unmet(struct thread *t, const char *message) {
	int first = (int)strcspn(message, "\n");
	return say(t, "%.*s", first, message) || explain(t) || say(t, "%s", message + first);
}

static bool overflow(struct thread *t) { return say(fail(t), "a size overflows") || explain(t); }

static bool say_shape(struct thread *t, const struct array *a, const int64_t *shape) {
	say(t, "%s has shape [", a->name);
	for (int axis = 0; axis < a->rank; axis++)
		say(t, "%s%" PRId64, axis ? " " : "", shape[axis]);
	return say(t, "]");
}

// say_failure puts the values in place of {0}, {1} and so on.
static bool say_failure(struct thread *t, const struct failure *f, const uint64_t *values) {
	for (const char *rest = f->message; *rest;) {
		int n = 1 + (int)strcspn(rest + 1, "{"), taken = 0;
		for (int i = 0; i < f->values && !taken; i++) {
			char mark[16];
			int length = snprintf(mark, sizeof mark, "{%d}", i);
			if (strncmp(rest, mark, (size_t)length) == 0) {
				say(t, "%" PRId64, (int64_t)values[i]);
				taken = length;
			}
		}
		say(t, "%.*s", n - taken, rest + taken);
		rest += n;
	}
	return false;
}
