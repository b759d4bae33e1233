// The runtime's calls, one for each Python call that is in progress. There is no lock, which a fork could leave held.

// A slot holds a call. The list of them only grows.
struct slot {
	atomic_bool busy;
	aotc_call *call;
	struct slot *_Atomic next;
};

static struct slot *_Atomic first_slot;
static atomic_int thread_count = 1;
static atomic_uint fork_count;

// forget_slots runs in the child of a fork, where the calls have lost their threads, and some were in use. They cannot
// even be freed, but their memory is the parent's until it is written.
static void forget_slots(void) {
	first_slot = NULL;
	fork_count++;
}

// claim_slot returns the first slot that is free, and its place from 1. It returns null if memory is short.
static struct slot *claim_slot(int *place) {
	*place = 1;
	for (struct slot *_Atomic *link = &first_slot;; link = &(*link)->next, ++*place) {
		if (!*link) {
			struct slot *added = calloc(1, sizeof *added), *none = NULL;
			if (!added)
				return NULL;
			if (!atomic_compare_exchange_strong(link, &none, added))
				free(added); // another thread was first
		}
		if (!atomic_exchange(&(*link)->busy, true))
			return *link;
	}
}

// borrow_slot returns a slot whose call is ready, or null if memory is short. Each call has helper threads of its own,
// so the second gets half of them, the third a third, and so on. Otherwise n Python threads on n cores would start n² more.
static struct slot *borrow_slot(void) {
	int place;
	struct slot *s = claim_slot(&place);
	if (!s)
		return NULL;
	int threads = (int)greater(thread_count / place, 1);
	if (!s->call || s->call->threads != threads) {
		aotc_call_free(s->call);
		s->call = aotc_call_new(threads);
	}
	if (s->call)
		return s;
	s->busy = false;
	return NULL;
}

static void return_slot(struct slot *s) {
	aotc_call_set_canceled(s->call, false);
	s->busy = false;
}

VISIBLE void aotc_set_threads(int threads) { thread_count = threads; }
