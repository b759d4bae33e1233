// What the C peers share. Each takes sizes as arguments and raw numbers on standard
// input. It writes raw doubles: the nanoseconds that a call took, and then its results.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline _Noreturn void fail(const char *message) {
	fprintf(stderr, "%s\n", message);
	exit(1);
}

static inline long positive(const char *text) {
	char *end;
	long n = strtol(text, &end, 10);
	if (*end || n < 1) fail("a size must be a positive integer");
	return n;
}

// allocate returns memory that starts on a cache line.
static inline void *allocate(size_t bytes) {
	void *memory = aligned_alloc(64, (bytes + 63) / 64 * 64);
	if (!memory) fail("out of memory");
	return memory;
}

static inline void *receive(size_t bytes) {
	void *memory = allocate(bytes);
	if (fread(memory, 1, bytes, stdin) != bytes) fail("the input is too short");
	return memory;
}

static inline void emit(double x) {
	if (fwrite(&x, sizeof x, 1, stdout) != 1) fail("cannot write the results");
}

static inline double now_ns(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1e9 + t.tv_nsec;
}

// lowest_mean_ns times batches of calls, each for at least 0.1 s.
static inline double lowest_mean_ns(int batches, void (*volatile run)(void)) {
	double best = 0;
	for (int batch = 0; batch < batches; batch++) {
		long calls = 0;
		double start = now_ns(), spent;
		do {
			for (long more = 1 + calls / 8; more > 0; more--, calls++) run();
		} while ((spent = now_ns() - start) < 1e8);
		if (batch == 0 || spent / calls < best) best = spent / calls;
	}
	return best;
}

// best_ns and brief_ns time run as the Go side's timed and brief do.
static inline double best_ns(void (*run)(void)) { return lowest_mean_ns(5, run); }

static inline double brief_ns(void (*volatile run)(void)) {
	run(), run();
	return lowest_mean_ns(3, run);
}
