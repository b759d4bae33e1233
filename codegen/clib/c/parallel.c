// Running compiled code, on one thread or several.

static void serve_request(struct thread *, uint64_t *request);

// execute reports whether a function ran to its end.
static bool execute(struct thread *t, compiled *function, const uint64_t *words, int64_t task) {
	t->yield = serve_request;
	t->fuel = full_tank;
	t->task = task;
	use_block(t, t->nblocks > 0 ? t->blocks[0] : (struct block){NULL, 0});
	if (sigsetjmp(t->escape, 0))
		return false;
	function(t, words, task);
	return true;
}

static bool pending(struct crew *crew) { return crew->next < crew->limit; }

// lower_limit keeps the tasks after one that failed from running, unless an earlier one has failed too.
static void lower_limit(struct crew *crew, int64_t task) {
	int64_t limit = crew->limit;
	while (task < limit)
		if (atomic_compare_exchange_weak(&crew->limit, &limit, task)) // if it fails, it updates limit
			return;
}

// run_tasks claims tasks until none is left or one fails.
static void run_tasks(struct thread *t) {
	struct crew *crew = &t->call->crew;
	for (int64_t task; (task = crew->next++) < crew->limit;) {
		t->task = task;
		if (!proceed(t) || !execute(t, crew->function, crew->words, task))
			lower_limit(crew, task);
	}
}

static void *help(void *seat) {
	struct thread *t = seat;
	struct crew *crew = &t->call->crew;
	swap_mode(standard_mode);
	pthread_mutex_lock(&crew->lock);
	while (!crew->dismissed) {
		if (!crew->open || !pending(crew)) {
			pthread_cond_wait(&crew->wake, &crew->lock);
			continue;
		}
		crew->inside++;
		pthread_mutex_unlock(&crew->lock);
		run_tasks(t);
		pthread_mutex_lock(&crew->lock);
		if (--crew->inside == 0)
			pthread_cond_signal(&crew->empty);
	}
	pthread_mutex_unlock(&crew->lock);
	return NULL;
}

// start_crew makes a crew that has no helpers yet.
static void start_crew(struct crew *crew) {
	*crew = (struct crew){.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER, .empty = PTHREAD_COND_INITIALIZER};
}

// hire starts as many of the helpers as the system allows. They take none of the program's signals.
static bool hire(PACKAGE_call *c) {
	struct crew *crew = &c->crew;
	if (!(crew->seats = calloc((size_t)c->threads, sizeof *crew->seats)))
		return supplied(&c->main, (struct shortage){c->threads * (int64_t)sizeof *crew->seats, 0});
	crew->seats[crew->nseats++].call = c;
	pthread_attr_t attributes;
	if (c->threads == 1 || pthread_attr_init(&attributes) != 0)
		return true;
	size_t stack, need = ((size_t)most_stack + (1 << 18)) & ~(size_t)0xffff;
	if (pthread_attr_getstacksize(&attributes, &stack) != 0 || stack < need)
		pthread_attr_setstacksize(&attributes, need);
	sigset_t all, old;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	for (; crew->nseats < c->threads; crew->nseats++) {
		struct thread *seat = &crew->seats[crew->nseats];
		seat->call = c;
		if (pthread_create(&seat->helper, &attributes, help, seat) != 0)
			break;
	}
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	pthread_attr_destroy(&attributes);
	return true;
}

static void dismiss(struct crew *crew) {
	pthread_mutex_lock(&crew->lock);
	crew->dismissed = true;
	pthread_cond_broadcast(&crew->wake);
	pthread_mutex_unlock(&crew->lock);
	for (int i = 0; i < crew->nseats; i++) {
		if (i > 0)
			pthread_join(crew->seats[i].helper, NULL);
		free_thread(&crew->seats[i]);
	}
	free(crew->seats);
	pthread_cond_destroy(&crew->wake);
	pthread_cond_destroy(&crew->empty);
	pthread_mutex_destroy(&crew->lock);
}

// level gives every thread the scratch memory that any needed, so that a warm call does
// not allocate whichever thread takes a task. That includes the main thread, which runs
// a loop by itself when it is short.
static void level(PACKAGE_call *c) {
	struct thread *seats = c->crew.seats, *end = seats + c->crew.nseats;
	int first = current_block(&c->main) + 1;
	for (struct thread *from = seats; from < end; from++) {
		for (int i = 0; from->grew && i < from->nblocks; i++) {
			// If the limit refuses this, a thread that needs the memory will ask again.
			reserve(&c->main, first + i, from->blocks[i].bytes);
			for (struct thread *to = seats; to < end; to++)
				reserve(to, i, from->blocks[i].bytes);
		}
		from->grew = false;
	}
}

// await_helpers is called with the crew's lock held. A helper's task may never end, so a binding goes on watching.
static void await_helpers(PACKAGE_call *c) {
	enum { second = 1000 * 1000 * 1000, nap = second / 50 }; // too short for a person to notice
	struct crew *crew = &c->crew;
	while (crew->inside > 0) {
		if (!c->binding) {
			pthread_cond_wait(&crew->empty, &crew->lock);
			continue;
		}
		struct timespec now;
		clock_gettime(CLOCK_REALTIME, &now);
		struct timespec until = {now.tv_sec + (now.tv_nsec + nap) / second, (now.tv_nsec + nap) % second};
		if (pthread_cond_timedwait(&crew->empty, &crew->lock, &until) != 0) {
			pthread_mutex_unlock(&crew->lock);
			c->binding->watch(c);
			pthread_mutex_lock(&crew->lock);
		}
	}
}

// parallel runs n tasks. If some fail, the main thread gets the error of the first, as in a loop.
static bool parallel(PACKAGE_call *c, compiled *function, const uint64_t *words, int64_t n) {
	struct crew *crew = &c->crew;
	if (!crew->seats && !hire(c))
		return false;
	crew->function = function;
	crew->words = words;
	crew->next = 0;
	crew->limit = n;
	pthread_mutex_lock(&crew->lock);
	crew->open = true;
	pthread_cond_broadcast(&crew->wake);
	pthread_mutex_unlock(&crew->lock);

	run_tasks(&crew->seats[0]);

	pthread_mutex_lock(&crew->lock);
	crew->open = false;
	await_helpers(c);
	pthread_mutex_unlock(&crew->lock);
	level(c);
	for (struct thread *t = crew->seats; t < crew->seats + crew->nseats; t++) {
		if (t->status != PACKAGE_ok && t->task == crew->limit) {
			struct message spare = c->main.message;
			c->main.message = t->message;
			c->main.status = t->status;
			t->message = spare;
		}
		t->status = PACKAGE_ok;
	}
	return crew->limit == n;
}
