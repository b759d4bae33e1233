// Tests the runtime through package probe. It is linked with the allocators and pthread_create wrapped.

#define _POSIX_C_SOURCE 200809L

#include <errno.h>
#include <fenv.h>
#include <float.h>
#include <pthread.h>
#include <time.h>

#include "check.h"
#include "probe.h"

#define ERROR probe_call_error(call)
#define VECTOR(...) ((probe_f64_1d){(const double[]){__VA_ARGS__}, {sizeof((const double[]){__VA_ARGS__}) / sizeof(double)}})

static long allocations, refused = -1, started;

static bool allow(void) { return __atomic_fetch_add(&allocations, 1, __ATOMIC_SEQ_CST) != refused; }

#define WRAP(type, name, refusal, params, args) \
	type __real_##name params; \
	type __wrap_##name params { return allow() ? __real_##name args : refusal; }
WRAP(void *, malloc, NULL, (size_t n), (n))
WRAP(void *, calloc, NULL, (size_t n, size_t size), (n, size))
WRAP(void *, realloc, NULL, (void *p, size_t n), (p, n))
WRAP(int, posix_memalign, ENOMEM, (void **p, size_t align, size_t n), (p, align, n))

// While the gate is locked, the library's new threads wait.
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static void *(*helper)(void *);

static void *gated(void *arg) {
	pthread_mutex_lock(&gate);
	pthread_mutex_unlock(&gate);
	return __atomic_load_n(&helper, __ATOMIC_SEQ_CST)(arg);
}

static void *(*starting(void *(*f)(void *)))(void *) {
	__atomic_store_n(&helper, f, __ATOMIC_SEQ_CST);
	started++;
	return gated;
}

WRAP(int, pthread_create, EAGAIN, (pthread_t *t, const pthread_attr_t *a, void *(*f)(void *), void *arg), (t, a, starting(f), arg))

static bool equal(probe_f64_1d x, probe_f64_1d y) {
	return x.shape[0] == y.shape[0] && memcmp(x.data, y.data, (size_t)x.shape[0] * sizeof *x.data) == 0;
}

static void types(probe_call *call) {
	probe_Kinds k = {true, -3, -(INT64_C(1) << 40), 0x7fffffff, UINT64_C(1) << 62, 1.5f, -2.25}, d;
	probe_Double_pairs p;
	probe_bool_3d mask = {(const bool[]){true, false, false, false}, {2, 1, 2}};
	OK(probe_Double(call, k, mask, &d, &p, &mask));
	CHECK(!d.B && d.I32 == -6 && d.I64 == -(INT64_C(1) << 41) && d.U32 == 0xfffffffe && d.U64 == UINT64_C(1) << 63 && d.F32 == 3 && d.F64 == -4.5);
	CHECK(p.B.data[0] && !p.B.data[1] && p.I32.data[1] == -6 && p.I64.data[0] == k.I64 && p.U32.data[1] == d.U32);
	CHECK(p.U64.data[1] == d.U64 && p.F32.data[0] == 1.5f && equal(p.F64, VECTOR(-2.25, -4.5)));
	CHECK(mask.shape[0] == 2 && mask.shape[1] == 1 && mask.shape[2] == 2 && !mask.data[0] && mask.data[1] && mask.data[3]);
	OK(probe_Double(call, k, (probe_bool_3d){NULL, {2, 1, 0}}, NULL, NULL, &mask));
	CHECK(mask.shape[2] == 0 && mask.data);

	const float w[] = {1, 2, 3};
	probe_Swap_layers layers = {{{{w, {1}}}, {{w + 1, {2}}}}};
	probe_Swap_pair pair = {1, 2};
	for (int i = 0; i < 3; i++)
		OK(probe_Swap(call, layers, pair, &layers, &pair));
	CHECK(pair.First == 2 && pair.Second == 1 && layers.at[0].W.shape[0] == 2 && layers.at[0].W.data[1] == 3 && layers.at[1].W.data[0] == 1);
	probe_Deepen_deeper deeper;
	OK(probe_Deepen(call, (probe_Deepen_net){{layers.at[0]}}, &deeper));
	CHECK(deeper.Layers[0].W.data[0] == 2 && deeper.Layers[1].W.data[1] == -3);
}

static void results(probe_call *call) {
	// Each result is larger than the argument, which was the last result.
	probe_f64_1d x = VECTOR(1, 2), first;
	for (int i = 0; i < 3; i++)
		OK(probe_Advance(call, x, 0, &x));
	CHECK(equal(x, VECTOR(8, 9, 6, 4, 0)));

	// They survive failures that needed more room, and runs of other functions.
	static const double large[2000];
	FAILS("Advance: codegen/clib/testdata/probe/probe.go:#: index -1 is out of range for axis 0, of size 1000", probe_Advance(call, (probe_f64_1d){large, {1000}}, -1, &x));
	CHECK(probe_Advance(call, (probe_f64_1d){large, {2000}}, 2000, &x) == probe_failed);
	OK(probe_Decay(call, x, 1, NULL));
	OK(probe_Advance(call, x, 3, &first));
	CHECK(equal(first, VECTOR(12, 13, 10, 8, 4, 0)));
	OK(probe_Advance(call, first, 5, &x));
	FAILS("Advance: x is an old result, which this run would overwrite; copy a result to keep it past the next run", probe_Advance(call, first, 0, &x));
}

// Each of these fits the limit, but not beside all that the one before has left.
static void leftovers(probe_call *call) {
	probe_f64_2d table;
	OK(probe_Cube(call, 110, NULL));
	OK(probe_Table(call, 900, VECTOR(1, 2), &table, NULL));
	OK(probe_Cube(call, 100, NULL));
	CHECK(table.data[900 * 900 - 1] == 0);
}

static void faults(probe_call *call) {
	probe_f64_1d x = VECTOR(1, 2, 3);
	FAILS("Table: n is -1, and a size cannot be negative", probe_Table(call, -1, x, NULL, NULL));
	FAILS("Table: x has shape [-2], and a size cannot be negative", probe_Table(call, 1, (probe_f64_1d){x.data, {-2}}, NULL, NULL));
	FAILS("Table: x has shape [2] but its data is null", probe_Table(call, 1, (probe_f64_1d){NULL, {2}}, NULL, NULL));
	FAILS("Table: x has shape [#], which no array can have", probe_Table(call, 1, (probe_f64_1d){x.data, {INT64_MAX}}, NULL, NULL));
	FAILS("Table: codegen/clib/testdata/probe/probe.go:#: Slice: a slice of f64[m] needs 2 <= m (n = 1 from n, m = 1 from x)", probe_Table(call, 1, VECTOR(1), NULL, NULL));
	FAILS("Table: a size overflows (n = 4294967296 from n, m = 3 from x)", probe_Table(call, INT64_C(1) << 32, x, NULL, NULL));
	FAILS("Table: the call needs # bytes of memory, more than its limit of 16777216 (n = 2000 from n, m = 3 from x)", probe_Table(call, 2000, x, NULL, NULL));
	FAILS("Triangle: pairs has shape [2] but must have shape [((d*d-d)/2)], and ((d*d-d)/2) is 3 (d = 3 from x)", probe_Triangle(call, x, VECTOR(1, 2), NULL));
	FAILS("Triangle: a size overflows (d = 4294967296 from x)", probe_Triangle(call, (probe_f64_1d){x.data, {INT64_C(1) << 32}}, x, NULL));
	FAILS("Double: mask has shape [1 1 0] but must have shape [2 1 n] (n = 0 from mask)", probe_Double(call, (probe_Kinds){0}, (probe_bool_3d){NULL, {1, 1, 0}}, NULL, NULL, NULL));
	FAILS("Cube: a size overflows (n = 4194304 from n)", probe_Cube(call, 1 << 22, NULL));
	FAILS("Cube: the call needs # bytes of memory, more than its limit of 16777216 (n = 1000 from n)", probe_Cube(call, 1000, NULL));
	FAILS("Decay: the call needs # bytes of memory, more than its limit of 16777216 (d = 3 from x)", probe_Decay(call, x, 10000000, NULL));

	double sum;
	probe_f64_2d table;
	OK(probe_Triangle(call, x, x, &sum));
	OK(probe_Table(call, 3, x, &table, &x));
	CHECK(sum == 12 && table.shape[0] == 3 && table.shape[1] == 3 && table.data[8] == 0 && equal(x, VECTOR(1, 2)));

	call = NULL;
	FAILS("the call is null", probe_Triangle(call, x, x, &sum));
	FAILS("the call is null", probe_Converse(call, NULL, x, NULL, NULL));
	probe_call_set_canceled(call, true);
	probe_call_free(call);
}

struct conversation {
	probe_call *call;
	enum { fill, replace, shorten, lose, refuse, nest, cancel } manner;
	double noted;
	int rounding, exchanges;
};

static int Note(void *user, double in) {
	struct conversation *c = user;
	c->noted = in;
	c->rounding = fegetround();
	return 0;
}

static int Fill(void *user, probe_f64_1d_buffer *out) {
	static double own[] = {7, 8};
	struct conversation *c = user;
	probe_call *call = c->call;
	CHECK(out->shape[0] == 2 && out->data[0] == 0 && out->data[1] == 0);
	out->data[1] = c->noted;
	if (c->manner == replace || c->manner == lose)
		out->data = c->manner == replace ? own : NULL;
	if (c->manner == nest)
		FAILS("Cube: this call is already running; use another for a nested or concurrent call", probe_Cube(call, 1, NULL));
	probe_call_set_canceled(call, c->manner == cancel);
	out->shape[0] -= c->manner == shorten;
	return c->manner == refuse ? -7 : 0;
}

static int Exchange(void *user, probe_Converse_Exchange_in in, probe_Converse_Exchange_out *out) {
	CHECK(out->Second == 0);
	for (int i = 0; i < out->First.shape[0]; i++)
		out->First.data[i] = in.at[0].data[i] + in.at[1].data[i];
	out->Second = ++((struct conversation *)user)->exchanges;
	return 0;
}

static void callbacks(probe_call *call) {
	struct conversation c = {call, fill, 0, 0, 0};
	probe_Converse_host host = {&c, Note, Fill, Exchange};
	probe_f64_1d x = VECTOR(1, 2), y;
	double total;
	OK(probe_Converse(call, &host, x, &y, &total));
	CHECK(equal(y, VECTOR(1, 5)) && total == 1);
	c.manner = nest;
	OK(probe_Converse(call, &host, x, &y, &total));
	c.manner = replace;
	OK(probe_Converse(call, &host, x, &y, &total));
	c.manner = shorten;
	FAILS("Converse: callback Fill: out has shape [1], but axis 0 must have size 2", probe_Converse(call, &host, x, &y, &total));
	c.manner = lose;
	FAILS("Converse: callback Fill: the data of out is null", probe_Converse(call, &host, x, &y, &total));
	c.manner = refuse;
	FAILS("Converse: callback Fill returned -7", probe_Converse(call, &host, x, &y, &total));
	c.manner = cancel;
	ENDS(probe_canceled, "Converse: the call was canceled", probe_Converse(call, &host, x, &y, &total));
	probe_call_set_canceled(call, false);
	CHECK(equal(y, VECTOR(8, 10)) && total == 3 && c.exchanges == 3);

	// The code rounds to nearest whatever the program does, and leaves the program's mode alone.
	c.manner = fill;
	CHECK(fesetround(FE_UPWARD) == 0);
	OK(probe_Converse(call, &host, VECTOR(1, DBL_MIN), &y, &total));
	CHECK(c.noted == 1 && c.rounding == FE_UPWARD);
	volatile double one = 1;
	CHECK(one + DBL_MIN > 1 && fesetround(FE_TONEAREST) == 0);

	host.Exchange = NULL;
	FAILS("Converse: the host's Exchange is null", probe_Converse(call, &host, x, &y, &total));
	FAILS("Converse: the host is null", probe_Converse(call, NULL, x, &y, &total));
}

// Ask gives another answer each time, so a derivative that asked again would be wrong.
static int Ask(void *user, int64_t in, probe_f64_1d_buffer *out) {
	int *asked = user;
	out->data[0] = ++*asked;
	out->data[1] = (double)in + 1;
	return 0;
}

static probe_status scale(probe_call *call) {
	int asked = 0;
	double value;
	probe_f64_1d grad;
	probe_f64_2d h;
	probe_status status = probe_Scaled(call, &(probe_Scaled_host){&asked, Ask}, VECTOR(1, 2), 3, &value, &grad, &h);
	// The products are 6 and 6 for the gradient, and 120 and 6 for the Hessian.
	if (status == probe_ok)
		CHECK(asked == 6 && value == 180 && equal(grad, VECTOR(72, 144)) && equal((probe_f64_1d){h.data, {4}}, VECTOR(28800, 0, 0, 72)));
	return status;
}

static void derivatives(probe_call *call) {
	OK(scale(call));
	static const double wide[300];
	int asked = 0;
	FAILS("Scaled: saving the results of callback Ask for a derivative: the call needs # bytes of memory, more than its limit of 16777216", probe_Scaled(call, &(probe_Scaled_host){&asked, Ask}, (probe_f64_1d){wide, {300}}, 5000, NULL, NULL, NULL));
}

enum { rows = 512, columns = 256 };
static double table[rows * columns], sums[rows];
static int64_t picks[rows];

static probe_status sum_rows(probe_call *call) {
	probe_f64_1d got;
	probe_status status = probe_Rows(call, (probe_f64_2d){table, {rows, columns}}, (probe_i64_1d){picks, {rows}}, &got, NULL);
	if (status == probe_ok && sums[1] == 0) // the first time, on one thread
		memcpy(sums, got.data, sizeof sums);
	CHECK(status != probe_ok || (sums[1] != 0 && equal(got, (probe_f64_1d){sums, {rows}})));
	return status;
}

static int weigh(void *user, probe_f64_1d in, probe_f64_1d_buffer *out) {
	for (int64_t i = 0; i < out->shape[0]; i++)
		out->data[i] = -in.data[i];
	return user != NULL || in.shape[0] != out->shape[0];
}

static void computed(probe_call *call) {
	static double many[1500];
	for (int i = 0; i < 1500; i++)
		many[i] = 1;
	probe_Sift_host host = {NULL, weigh}, refusing = {call, weigh};
	probe_f64_1d kept, older;
	probe_f64_2d table;
	double total;

	// Once it has had its largest sizes, it allocates nothing.
	OK(probe_Sift(call, &host, (probe_f64_1d){many, {100}}, &kept, &total, &table));
	long before = allocations;
	OK(probe_Sift(call, &host, VECTOR(0, 0), &kept, &total, &table));
	CHECK(kept.shape[0] == 0 && kept.data && total == 0 && table.shape[0] == 0 && table.shape[1] == 0);
	OK(probe_Sift(call, &host, (probe_f64_1d){many, {99}}, NULL, &total, NULL));
	OK(probe_Sift(call, &host, VECTOR(0, 2, 0, 3), &older, &total, &table));
	CHECK(allocations == before);

	// Results can be passed back, and survive failures. This one has room for its first result, and not for its last.
	FAILS("Sift: the call needs # bytes of memory, more than its limit of 16777216 (n = 1500 from x)", probe_Sift(call, &host, (probe_f64_1d){many, {1500}}, &older, &total, &table));
	FAILS("Sift: callback Weigh returned 1", probe_Sift(call, &refusing, VECTOR(7), &older, &total, &table));
	CHECK(total == 5 && table.shape[0] == 2 && table.shape[1] == 2 && equal((probe_f64_1d){table.data, {4}}, VECTOR(-4, -6, -6, -9)));
	OK(probe_Sift(call, &host, older, &older, NULL, NULL));
	OK(probe_Sift(call, &host, older, &kept, NULL, NULL));
	CHECK(equal(kept, VECTOR(2, 3)));
	FAILS("Sift: x is an old result, which this run would overwrite; copy a result to keep it past the next run", probe_Sift(call, &host, older, NULL, NULL, NULL));
}

// As the outer frames shrink, the inner ones move to earlier blocks.
static void shrinking(probe_call *call) {
	double x[1000];
	long before = 0;
	for (int k = 1000; k > 0; k /= 2) {
		for (int i = 0; i < 1000; i++)
			x[i] = i < k;
		double most;
		OK(probe_Nest(call, (probe_f64_1d){x, {k > 300 ? 1000 : k}}, &most));
		CHECK(most == 4);
		before = k == 1000 ? allocations : before;
	}
	CHECK(allocations == before);
}

static probe_status sift(probe_call *call) { return probe_Sift(call, &(probe_Sift_host){NULL, weigh}, VECTOR(1, 0, 2), NULL, NULL, NULL); }

static void *cancel_soon(void *call) {
	nanosleep(&(struct timespec){0, 20000000}, NULL);
	probe_call_set_canceled(call, true);
	return NULL;
}

static void threads(probe_call *call) {
	for (int i = 0; i < rows * columns; i++)
		table[i] = i * 7919 % 1000 / 1000.0;
	for (int i = 0; i < rows; i++)
		picks[i] = i;
	OK(sum_rows(call));
	for (int i = 200; i < rows; i++)
		picks[i] += rows;
	for (int i = 0; i < 5; i++)
		FAILS("Rows: codegen/clib/testdata/probe/probe.go:#: index 712 is out of range for axis 0, of size 512", sum_rows(call));
	for (int i = 200; i < rows; i++)
		picks[i] -= rows;

	// The first element to fail is the last in time.
	static int64_t limits[1 << 16] = {3000000};
	for (int i = 1 << 14; i < 1 << 16; i++)
		limits[i] = 1;
	FAILS("Late: codegen/clib/testdata/probe/probe.go:#: index 3000000 is out of range for axis 0, of size 1",
	      probe_Late(call, VECTOR(0), (probe_i64_1d){limits, {1 << 16}}, NULL));

	pthread_t other;
	CHECK(__real_pthread_create(&other, NULL, cancel_soon, call) == 0);
	ENDS(probe_canceled, "SpinEach: the call was canceled", probe_SpinEach(call, (probe_f64_1d){table, {rows * columns}}, NULL));
	CHECK(pthread_join(other, NULL) == 0);
	ENDS(probe_canceled, "Cube: the call was canceled", probe_Cube(call, 1, NULL));
	probe_call_set_canceled(call, false);
	OK(sum_rows(call));
}

static void warm(probe_call *call) {
	// The helpers miss the first round, and must need nothing when they join.
	long before = 0;
	pthread_mutex_lock(&gate);
	for (int i = 0; i < 5; i++) {
		OK(sum_rows(call));
		OK(scale(call));
		OK(probe_Decay(call, VECTOR(0.01, 0.02), 1000, NULL));
		if (i == 0) {
			before = allocations;
			pthread_mutex_unlock(&gate);
		}
	}
	CHECK(before > 0 && allocations == before);
}

// starved has the system refuse each allocation in turn. The call must fail cleanly or do without, and then recover.
static void starved(void) {
	int failures = 0;
	for (refused = 0; refused == 0 || allocations >= refused; refused++) {
		allocations = 0;
		probe_call *call = probe_call_new(2);
		probe_status (*const functions[])(probe_call *) = {sum_rows, scale, sift};
		for (int i = 0; call && i < 3; i++) {
			if (functions[i](call) != probe_ok) {
				failures++;
				CHECK(strstr(ERROR, "the system cannot provide") != NULL);
				OK(functions[i](call));
			}
		}
		probe_call_free(call);
	}
	CHECK(failures > 5);
}

int main(void) {
	void (*const tests[])(probe_call *) = {types, results, leftovers, faults, callbacks, derivatives, computed, shrinking, threads, warm};
	for (int n = 1; n <= 3; n += 2) {
		for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
			probe_call *call = probe_call_new(n);
			started = 0;
			tests[i](call);
			CHECK(tests[i] != warm || started == n - 1);
			probe_call_free(call);
		}
	}
	starved();
	return 0;
}
