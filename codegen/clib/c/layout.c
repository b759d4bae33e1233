// Checking the arguments, and what follows from their sizes.

// The header's array structs are a pointer and then the shape. A size counts as one axis.
static int64_t *shape_of(const struct array *a, void *leaf) { return (int64_t *)((char *)leaf + (a->bytes ? sizeof(void *) : 0)); }

static char *data_of(const void *leaf) {
	char *data;
	memcpy(&data, leaf, sizeof data);
	return data;
}

static bool multiply(int64_t x, int64_t y, int64_t *n) { return !__builtin_mul_overflow(x, y, n) && *n != INT64_MIN; }

// apply works out a size, and reports whether it fits.
static bool apply(int op, int64_t x, int64_t y, int64_t *n) {
	switch (op) {
	case op_add:
		return !__builtin_add_overflow(x, y, n);
	case op_mul:
		return multiply(x, y, n);
	case op_min:
		*n = lesser(x, y);
		return true;
	case op_max:
		*n = greater(x, y);
		return true;
	default: // a division, rounded down
		if (y == 0 || y == -1) // these could trap; a requirement reports them
			return multiply(x, y, n);
		*n = x / y - (x % y != 0 && (x < 0) != (y < 0));
		return true;
	}
}

// byte_size returns the size of an array, or -1 unless it fits with room to spare.
static int64_t byte_size(const PACKAGE_call *c, const struct array *a) {
	int64_t n = a->bytes;
	bool fits = true;
	for (int axis = 0; axis < a->rank; axis++) {
		if (c->sizes[a->shape[axis]] == 0)
			return 0;
		fits &= multiply(n, c->sizes[a->shape[axis]], &n);
	}
	return fits && n < INT64_MAX / 4 ? n : -1;
}

// fill_leaf makes a leaf stand for the array at address.
static void fill_leaf(const PACKAGE_call *c, const struct array *a, void *leaf, uint64_t address) {
	static const int64_t nothing = 0; // memcpy and its like must not be given null
	const void *data = address ? (const void *)(uintptr_t)address : &nothing;
	if (a->rank == 0)
		memcpy(leaf, data, (size_t)a->bytes);
	else
		memcpy(leaf, &data, sizeof data);
	for (int axis = 0; axis < a->rank; axis++)
		shape_of(a, leaf)[axis] = c->sizes[a->shape[axis]];
}

static bool check_signs(struct thread *t, const struct array *a, void *leaf) {
	for (int axis = 0; axis < a->rank; axis++) {
		const int64_t *shape = shape_of(a, leaf);
		if (shape[axis] >= 0)
			continue;
		if (a->bytes == 0)
			say(fail(t), "%s is %" PRId64, a->name, shape[0]);
		else
			say_shape(fail(t), a, shape);
		return say(t, ", and a size cannot be negative");
	}
	return true;
}

static bool evaluate(PACKAGE_call *c, void *const *args) {
	const struct program *p = c->program;
	for (int i = 0; i < p->nsizes; i++) {
		const struct size *s = &p->sizes[i];
		if (s->op == op_bound)
			c->sizes[i] = shape_of(&p->params[s->x], args[s->x])[s->y];
		else if (s->op == op_number || s->op == op_computed) // the latter is 0 until the code gives it
			c->sizes[i] = s->x;
		else if (!apply(s->op, c->sizes[s->x], c->sizes[s->y], &c->sizes[i]))
			return overflow(&c->main);
	}
	return true;
}

static bool mismatch(struct thread *t, const struct array *a, const int64_t *shape, int size) {
	const struct size *sizes = t->call->program->sizes;
	say_shape(fail(t), a, shape);
	for (int axis = 0; axis < a->rank; axis++)
		say(t, "%s%s", axis ? " " : " but must have shape [", sizes[a->shape[axis]].text);
	say(t, "]");
	if (sizes[size].op != op_bound && sizes[size].op != op_number)
		say(t, ", and %s is %" PRId64, sizes[size].text, t->call->sizes[size]);
	return explain(t);
}

static bool check_array(PACKAGE_call *c, const struct array *a, void *leaf) {
	struct thread *t = &c->main;
	const int64_t *shape = shape_of(a, leaf);
	for (int axis = 0; axis < a->rank; axis++)
		if (shape[axis] != c->sizes[a->shape[axis]])
			return mismatch(t, a, shape, a->shape[axis]);
	int64_t bytes = byte_size(c, a);
	if (bytes == 0)
		return true;
	if (bytes < 0)
		return say_shape(fail(t), a, shape) || say(t, ", which no array can have");
	if (!data_of(leaf))
		return say_shape(fail(t), a, shape) || say(t, " but its data is null");
	for (int i = 0; i <= c->program->ncomputed; i++) {
		const struct block *spare = &c->results[c->program->blocks + i].spare;
		if ((uintptr_t)data_of(leaf) - (uintptr_t)spare->data < (uintptr_t)spare->bytes)
			return say(fail(t), "%s is an old result, which this run would overwrite; copy a result to keep it past the next run", a->name);
	}
	return true;
}

// check_arguments works out the call's sizes.
static bool check_arguments(PACKAGE_call *c, void *const *args) {
	const struct program *p = c->program;
	for (int i = 0; i < p->nparams; i++)
		if (!check_signs(&c->main, &p->params[i], args[i]))
			return false;
	if (!evaluate(c, args))
		return false;
	for (int i = 0; i < p->nparams; i++)
		if (p->params[i].rank > 0 && !check_array(c, &p->params[i], args[i]))
			return false;
	for (int i = 0; i < p->nrequirements; i++)
		if (c->sizes[p->requirements[i].size] < 0)
			return say_unmet(fail(&c->main), p->requirements[i].message);
	return true;
}

// is_computed reports whether the code asks for a result's memory, once it knows the size.
static bool is_computed(const struct program *p, int result) {
	const struct array *a = &p->results[result];
	for (int axis = 0; axis < a->rank; axis++)
		if (p->sizes[a->shape[axis]].op == op_computed)
			return true;
	return false;
}

// fixed_bytes returns the byte_size of a result, or 0 if that is yet to be computed.
static int64_t fixed_bytes(const PACKAGE_call *c, int result) { return is_computed(c->program, result) ? 0 : byte_size(c, &c->program->results[result]); }

// place_results finds memory for the results, in one block.
static bool place_results(PACKAGE_call *c, uint64_t *addresses) {
	const struct program *p = c->program;
	int64_t bytes = 0;
	for (int i = 0; i < p->nresults; i++) {
		int64_t n = fixed_bytes(c, i), align = n >= 256 ? alignment : 8;
		if (n < 0 || bytes > INT64_MAX / 4)
			return overflow(&c->main);
		bytes = (bytes + align - 1) & -align;
		addresses[i] = (uint64_t)bytes;
		bytes += n;
	}
	struct results *r = &c->results[p->blocks];
	if (!ready_results(c, r, bytes))
		return false;
	for (int i = 0; i < p->nresults; i++)
		addresses[i] += (uintptr_t)r->spare.data;
	return true;
}

// learn takes from words the value of each computed axis of an array, and returns the rest.
static const uint64_t *learn(PACKAGE_call *c, const struct array *a, const uint64_t *words) {
	for (int axis = 0; axis < a->rank; axis++)
		if (c->program->sizes[a->shape[axis]].op == op_computed)
			c->sizes[a->shape[axis]] = (int64_t)*words++;
	return words;
}

static void announce(PACKAGE_call *c, const struct callback *cb, const uint64_t *sizes) {
	for (int i = 0; i < cb->ins + cb->outs; i++)
		sizes = learn(c, &cb->arrays[i], sizes);
}

// place_alone finds memory for a result in blocks of its own.
static bool place_alone(PACKAGE_call *c, int result, int64_t bytes, uint64_t *address) {
	const struct program *p = c->program;
	int i = 0;
	while (p->computed[i] != result)
		i++;
	struct results *r = &c->results[p->blocks + 1 + i];
	if (!ready_results(c, r, bytes))
		return false;
	*address = (uintptr_t)r->spare.data;
	return true;
}

// place_computed finds memory for a result whose sizes the code has computed.
static bool place_computed(PACKAGE_call *c, int result, const uint64_t *sizes, uint64_t *address) {
	const struct array *a = &c->program->results[result];
	learn(c, a, sizes);
	int64_t bytes = byte_size(c, a);
	if (bytes < 0)
		return overflow(&c->main);
	if (!(c->binding ? c->binding->place_computed : place_alone)(c, result, bytes, &c->places[result]))
		return false;
	*address = c->places[result];
	return true;
}

// put_arguments writes the words that come before the results' addresses, and returns their end.
static uint64_t *put_arguments(const PACKAGE_call *c, void *const *args, uint64_t *words) {
	const struct program *p = c->program;
	for (int i = 0; i < p->nsizes && p->sizes[i].op == op_bound; i++)
		*words++ = (uint64_t)c->sizes[i];
	for (int i = 0; i < p->nparams; i++) {
		const struct array *a = &p->params[i];
		if (a->bytes > 0) {
			*words = 0;
			memcpy(words++, args[i], a->rank > 0 ? sizeof(void *) : (size_t)a->bytes);
		}
	}
	for (int i = 0; i < p->nconstants; i++)
		*words++ = (uintptr_t)p->constants[i];
	return words;
}
