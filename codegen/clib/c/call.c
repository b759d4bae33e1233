// The functions of api.h, and the course of a run.

// answer reports whether the code that made a request may go on. Only the main thread
// asks for loops, callbacks, Prints, results and the log.
static bool answer(struct thread *t, uint64_t *request) {
	PACKAGE_call *c = t->call;
	switch (request[0]) {
	case request_pause:
		return proceed(t);
	case request_grow:
		return grow(t, (int64_t)request[1]);
	case request_parallel:
		return parallel(c, (compiled *)(uintptr_t)request[1], pointer(request[2]), (int64_t)request[3]);
	case request_fail:
		return say_failure(fail(t), &c->program->failures[request[1]], request + 2);
	case request_callback:
		return proceed(t) && call_host(c, request[1], request + 2);
	case request_print:
		return print(c, request[1], request + 2) && proceed(t);
	case request_place:
		return place_computed(c, (int)request[1], request + 2, &request[0]);
	case request_announce:
		announce(c, &c->program->callbacks[request[1]], request + 2);
		return true;
	case request_record:
		c->recording++;
		request[0] = (uint64_t)c->logged;
		return true;
	case request_recorded:
		c->recording--;
		return true;
	case request_replay:
		request[0] = replay(c, request[1], request[2], request + 3);
		return true;
	case request_forget:
		if (c->recording == 0)
			c->logged = (int64_t)request[1];
		return true;
	case request_too_large:
		return overflow(t);
	default:
		return say(fail(t), "the request %" PRIu64 " is unknown; this is a fault in aotc, please report it", request[0]);
	}
}

static void serve_request(struct thread *t, uint64_t *request) {
	bool overtaken = t != &t->call->main && t->task >= t->call->crew.limit; // by an earlier task's failure
	if (overtaken || !answer(t, request))
		siglongjmp(t->escape, 1);
}

static PACKAGE_status refuse(PACKAGE_call *c, const struct program *p, const char *why) {
	if (c) {
		conclude(&c->main, p, PACKAGE_failed);
		say(&c->main, "%s", why);
	}
	return PACKAGE_failed;
}

static bool compute(PACKAGE_call *c, void *const *args, void *const *results) {
	const struct program *p = c->program;
	uint64_t words[p->nsizes + p->nparams + p->nconstants + p->nresults + 1];
	if (!check_arguments(c, args))
		return false;
	uint64_t *addresses = c->places = put_arguments(c, args, words);
	if (!(c->binding ? c->binding->place : place_results)(c, addresses) || !proceed(&c->main))
		return false;
	c->logged = c->prints_reached = c->recording = 0;
	c->main.grew = false;
	c->host_mode = swap_mode(standard_mode);
	bool ended = execute(&c->main, (compiled *)(uintptr_t)p->entries[c->variant], words, 0);
	swap_mode(c->host_mode);
	if (!ended || c->binding)
		return ended;
	for (int i = 0; i <= p->ncomputed; i++)
		keep_results(&c->results[p->blocks + i]);
	for (int i = 0; i < p->nresults; i++)
		fill_leaf(c, &p->results[i], results[i], addresses[i]);
	return true;
}

// compute_within starts again if it meets the memory limit, since what earlier runs left may be of the wrong sizes.
static bool compute_within(PACKAGE_call *c, void *const *args, void *const *results) {
	bool warm = c->held > 0;
	c->hosted = c->over = false;
	c->prints_written = 0;
	if (compute(c, args, results))
		return true;
	if (!c->over)
		return false;
	release(c);
	return warm && !c->hosted && compute(c, args, results);
}

static PACKAGE_status run(PACKAGE_call *c, const struct program *p, const void *host, void *const *args, void *const *results) {
	if (!c || c->program)
		return refuse(c, p, "this call is already running; use another for a nested or concurrent call");
	if (c->variant < 0)
		return refuse(c, p, "the compiled code needs a processor with AVX2 and FMA (x86-64-v3)");
	int64_t sizes[p->nsizes + 1];
	c->program = p;
	c->host = host;
	c->sizes = sizes;
	if (compute_within(c, args, results))
		c->main.status = PACKAGE_ok;
	c->program = NULL;
	c->sizes = NULL;
	c->places = NULL;
	return c->main.status;
}

PACKAGE_call *PACKAGE_call_new(int threads) {
	PACKAGE_call *c = malloc(sizeof *c);
	if (c) {
		*c = (PACKAGE_call){.threads = (int)greater(threads, 1), .variant = variant(), .limit = memory_limit, .main.call = c};
		start_crew(&c->crew);
	}
	return c;
}

void PACKAGE_call_free(PACKAGE_call *c) {
	if (!c)
		return;
	dismiss(&c->crew);
	free_thread(&c->main);
	for (struct results *r = c->results; r < c->results + results_count; r++) {
		free(r->current.data);
		free(r->spare.data);
		free(r->outgrown);
	}
	free(c->log.data);
	free(c);
}

const char *PACKAGE_call_error(const PACKAGE_call *c) {
	if (!c)
		return "the call is null";
	if (c->main.status == PACKAGE_ok)
		return "";
	return c->main.message.lost ? "there is too little memory to say what failed" : c->main.message.data;
}

void PACKAGE_call_set_canceled(PACKAGE_call *c, bool canceled) {
	if (c)
		atomic_store(&c->canceled, canceled);
}
