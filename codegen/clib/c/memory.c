// Scratch memory and results, within the call's limit.

enum {
	alignment = 64,
	small_limit = 8 << 20, // even a small container can meet it, so small calls never ask how much memory there is
};

// A shortage is why memory could not be had. Its need is 0 if it could.
struct shortage {
	int64_t need, limit; // the limit is 0 if the system refused
};

static bool say_shortage(struct thread *t, struct shortage s) {
	if (s.limit == 0)
		return say(t, "the system cannot provide %" PRId64 " bytes of memory", s.need);
	t->call->over = true;
	return say(t, "the call needs %" PRId64 " bytes of memory, more than its limit of %" PRId64, s.need, s.limit);
}

// supplied fails t if there is a shortage.
static bool supplied(struct thread *t, struct shortage s) { return !s.need || say_shortage(fail(t), s) || explain(t); }

// charge counts more bytes as held, unless that would pass the limit.
static struct shortage charge(PACKAGE_call *c, int64_t more) {
	int64_t held = atomic_fetch_add(&c->held, more) + more, limit = c->limit;
	if (limit == 0 && held > small_limit)
		c->limit = limit = greater(machine_memory() / 2, small_limit);
	if (limit == 0 || held <= limit)
		return (struct shortage){0, 0};
	c->held -= more;
	return (struct shortage){held, limit};
}

// replace gives b new memory, and leaves its old memory to the caller. In a shortage it changes nothing.
static struct shortage replace(PACKAGE_call *c, struct block *b, int64_t bytes) {
	bytes = (bytes + 7) & ~7;
	struct shortage over = charge(c, bytes - b->bytes);
	if (over.need)
		return over;
	void *data;
	if (posix_memalign(&data, alignment, (size_t)bytes) != 0) {
		c->held -= bytes - b->bytes;
		return (struct shortage){bytes, 0};
	}
	*b = (struct block){data, bytes};
	return (struct shortage){0, 0};
}

// enlarge makes b, which holds nothing live, at least this large.
static struct shortage enlarge(PACKAGE_call *c, struct block *b, int64_t bytes) {
	char *old = b->data;
	struct shortage s = b->bytes < bytes ? replace(c, b, bytes) : (struct shortage){0, 0};
	if (b->data != old)
		free(old);
	return s;
}

// ready_results makes both blocks large enough, since the next run will need as much.
static bool ready_results(PACKAGE_call *c, struct results *r, int64_t bytes) {
	if (!supplied(&c->main, enlarge(c, &r->spare, bytes)))
		return false;
	if (r->outgrown || r->current.bytes >= bytes)
		return supplied(&c->main, enlarge(c, &r->current, bytes));
	char *last = r->current.data;
	if (!supplied(&c->main, replace(c, &r->current, bytes)))
		return false;
	r->outgrown = last;
	return true;
}

static void keep_results(struct results *r) {
	if (r->outgrown)
		free(r->outgrown);
	*r = (struct results){r->spare, r->current, NULL};
}

// reserve makes block i of t's scratch, which holds nothing live, at least this large.
static struct shortage reserve(struct thread *t, int i, int64_t bytes) {
	if (t->nblocks <= i) {
		size_t size = (size_t)(i + 1) * sizeof *t->blocks;
		struct block *blocks = realloc(t->blocks, size);
		if (!blocks)
			return (struct shortage){(int64_t)size, 0};
		for (t->blocks = blocks; t->nblocks <= i; t->nblocks++)
			blocks[t->nblocks] = (struct block){NULL, 0};
	}
	t->grew |= t->blocks[i].bytes < bytes;
	return enlarge(t->call, &t->blocks[i], bytes);
}

static void use_block(struct thread *t, struct block b) {
	t->top = (uintptr_t)b.data;
	t->end = t->top + (uintptr_t)b.bytes;
}

// current_block returns the number of the block that t takes memory from, or -1.
static int current_block(const struct thread *t) {
	for (int i = 0; i < t->nblocks && t->end != 0; i++)
		if ((uintptr_t)t->blocks[i].data + (uintptr_t)t->blocks[i].bytes == t->end)
			return i;
	return -1;
}

static bool has_room(const struct thread *t, int i, int64_t bytes) { return i < t->nblocks && t->blocks[i].bytes >= bytes; }

// choose_block returns the block for a frame, given the first that is free. Frames that have shrunk may share a
// block, and the next then meets one that was made for another frame. It goes on to the first that fits, so
// that a run of no larger size allocates nothing. One that has grown enlarges the blocks where they are.
static int choose_block(struct thread *t, int first, int64_t bytes) {
	for (int i = first; first > 0 && !t->grew && i < t->nblocks; i++)
		if (has_room(t, i, bytes)) {
			t->passed |= i > first;
			return i;
		}
	return first;
}

// grow moves t on to a block that holds nothing live, and gives that room for bytes.
static bool grow(struct thread *t, int64_t bytes) {
	int i = current_block(t);
	if (i < 0 || (uintptr_t)t->blocks[i].data != t->top)
		i++;
	int64_t need = bytes + alignment;
	i = choose_block(t, i, need);
	// A tape that has outgrown its block is likely to grow again. The extra, which the limit
	// may refuse, also keeps one that grows slowly from leaving a trail of blocks that it passes over.
	if (!has_room(t, i, need) && (i < t->nblocks || t->passed) && need < INT64_MAX / 4)
		reserve(t, i, need + need / 4);
	if (!supplied(t, reserve(t, i, need)))
		return false;
	use_block(t, t->blocks[i]);
	return true;
}

static void drop(PACKAGE_call *c, struct block *b) {
	free(b->data);
	c->held -= b->bytes;
	*b = (struct block){NULL, 0};
}

static void drop_scratch(struct thread *t) {
	for (int i = 0; i < t->nblocks; i++)
		drop(t->call, &t->blocks[i]);
}

// release gives up all of an idle call's memory but the last results of each function.
static void release(PACKAGE_call *c) {
	drop_scratch(&c->main);
	for (int i = 0; i < c->crew.nseats; i++)
		drop_scratch(&c->crew.seats[i]);
	for (struct results *r = c->results; r < c->results + results_count; r++) {
		drop(c, &r->spare);
		if (r->outgrown)
			drop(c, &r->current);
	}
	drop(c, &c->log);
}

static void free_thread(struct thread *t) {
	drop_scratch(t);
	free(t->blocks);
	free(t->message.data);
}
