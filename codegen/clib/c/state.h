// The runtime does for C what runtime/native does for Go, with the same checks and
// messages. Compiled code runs on the stack of the thread that calls it, so a yield is
// a plain call, and one that must not be resumed ends in a long jump.

#include <inttypes.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct block {
	char *data;
	int64_t bytes;
};

// A message is the text of an error.
struct message {
	char *data;
	size_t length, room;
	bool lost; // for want of memory
};

// A thread is the scratch memory on which compiled code runs, and how that code ended.
struct thread {
	// These four are runtime/abi's.
	void (*yield)(struct thread *, uint64_t *request);
	int64_t fuel;
	uintptr_t top, end;

	PACKAGE_call *call;
	struct block *blocks; // a stack; those in use never move
	int nblocks;
	bool grew;   // in this run or, for a seat, in this loop
	bool passed; // it has passed over a block, at any time
	int64_t task;
	sigjmp_buf escape;
	PACKAGE_status status;
	struct message message;
	pthread_t helper;
};

typedef void compiled(struct thread *, const uint64_t *words, int64_t task);

// A crew runs the tasks of parallel loops. The caller always takes part, and takes
// whatever no helper has claimed, so it never waits for one to wake.
struct crew {
	struct thread *seats; // the first is the caller's
	int nseats;

	// These are set while no helper is inside.
	compiled *function;
	const uint64_t *words;

	_Atomic int64_t next;  // the next task to claim
	_Atomic int64_t limit; // tasks from here on are not run; a failure lowers it

	pthread_mutex_t lock; // guards the rest
	pthread_cond_t wake, empty;
	int inside;
	bool open, dismissed;
};

// A function writes its spare block, so its last results can be its arguments, and survive if it fails.
struct results {
	struct block current, spare;
	char *outgrown; // holds the last results, if current has been replaced since
};

// A binding is the part that another language's runtime takes in a run. Its functions run on the caller's thread.
struct binding {
	// place finds memory for the results, which are then not the call's.
	bool (*place)(PACKAGE_call *, uint64_t *addresses);
	// place_computed does the same for one whose size the code has computed.
	bool (*place_computed)(PACKAGE_call *, int result, int64_t bytes, uint64_t *address);
	// watch is called often, and may cancel the call.
	void (*watch)(PACKAGE_call *);
};

struct PACKAGE_call {
	const struct binding *binding; // null for C
	int threads, variant;
	atomic_bool canceled;
	_Atomic int64_t held, limit; // bytes; the limit is 0 until it is needed
	struct thread main;
	struct crew crew;
	struct results results[results_count]; // for each function: of its other results, and then of each that has a computed size

	// The function that is running, if any.
	const struct program *program;
	const void *host;
	int64_t *sizes;
	uint64_t *places;   // the address of each result
	uint64_t host_mode; // of floating point
	bool hosted;        // it has made a callback, and so cannot start again
	atomic_bool over;   // it has met the memory limit

	// A function that starts again reaches the same Prints, and passes over those that it has written.
	int64_t prints_reached, prints_written;

	// The callback that is running.
	const struct callback *callback;
	const uint64_t *addresses;

	// The log holds the results of the callbacks under a derivative.
	struct block log;
	int64_t logged;
	int recording;
};
