// One call from Python. It holds the GIL until the results have their arrays, and takes it back only for a callback, for a result of a computed size, or to look for signals.

#ifndef __APPLE__
#include <sys/syscall.h>
#endif

// An errand is the state of a call from Python. The runtime knows it as the host.
struct errand {
	const struct types *types;
	PyObject *serve;      // takes a callback's number and a list of its inputs, and returns a list of its outputs
	PyObject *results;    // a list, once they are placed
	struct leaf *outputs; // where the code writes each result
	int64_t charged;      // the bytes of the results, which count towards the memory limit while the code runs
	int64_t computed;     // likewise, of those that have a computed size

	PyThreadState *away; // is set while the GIL is let go
	int64_t next_look;   // when to look for signals, in milliseconds; 0 before the first watch
};

// Python's signal handlers need the GIL, which a busy thread may keep for 5 ms. So looking this often costs
// at most a twentieth of the time, and Ctrl-C still seems to work at once.
enum { look_interval = 100 };

static const int64_t never = INT64_MAX;

static struct errand *errand_of(const aotc_call *c) { return (struct errand *)c->host; }

static void let_go(struct errand *e) {
	if (!e->away)
		e->away = PyEval_SaveThread();
}

static void take_back(struct errand *e) {
	if (e->away)
		PyEval_RestoreThread(e->away);
	e->away = NULL;
}

// raised ends the run for an exception, which waits in Python's state for the call to return.
static bool raised(aotc_call *c) { return say(fail(&c->main), "an exception was raised"); }

static bool charge_results(aotc_call *c, struct errand *e) {
	int64_t bytes = 0;
	for (int i = 0; i < c->program->nresults; i++) {
		int64_t n = fixed_bytes(c, i);
		if (n < 0 || (bytes += n) > INT64_MAX / 4)
			return overflow(&c->main);
	}
	if (!supplied(&c->main, charge(c, bytes)))
		return false;
	e->charged = bytes;
	return true;
}

// make_arrays makes the results that are arrays. Scalars cannot be written, so they are made afterwards.
static bool make_arrays(aotc_call *c, struct errand *e) {
	const struct program *p = c->program;
	bool made = (e->results = PyList_New(p->nresults)) != NULL;
	for (int i = 0; made && i < p->nresults; i++)
		if (p->results[i].rank > 0 && !is_computed(p, i))
			made = put(e->results, i, new_array(c, &p->results[i], e->types->results[i], &e->outputs[i].as.array.data));
	return made || raised(c);
}

static bool make_scalars(const struct program *p, struct errand *e) {
	for (int i = 0; i < p->nresults; i++)
		if (p->results[i].rank == 0 && !put(e->results, i, new_scalar(&e->outputs[i], e->types->results[i])))
			return false;
	return true;
}

// place has the code write straight into the arrays that are returned. A run that starts again keeps those of a fixed size.
static bool place(aotc_call *c, uint64_t *addresses) {
	struct errand *e = errand_of(c);
	c->held -= e->computed;
	e->computed = 0;
	if (!e->results && !(charge_results(c, e) && make_arrays(c, e)))
		return false;
	for (int i = 0; i < c->program->nresults; i++)
		addresses[i] = (uintptr_t)(c->program->results[i].rank > 0 ? e->outputs[i].as.array.data : &e->outputs[i].as);
	let_go(e);
	return true;
}

// place_late makes the array for a result once the code has computed its size.
static bool place_late(aotc_call *c, int result, int64_t bytes, uint64_t *address) {
	struct errand *e = errand_of(c);
	if (!supplied(&c->main, charge(c, bytes)))
		return false;
	e->computed += bytes;
	uint64_t mode = swap_mode(c->host_mode);
	take_back(e);
	void *data = NULL;
	bool made = put(e->results, result, new_array(c, &c->program->results[result], e->types->results[result], &data));
	let_go(e);
	swap_mode(mode);
	*address = (uintptr_t)data;
	return made || raised(c);
}

static int64_t milliseconds(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool on_main_thread(void) {
#ifdef __APPLE__
	return pthread_main_np();
#else
	return syscall(SYS_gettid) == getpid();
#endif
}

// watch runs Python's signal handlers now and then, and cancels the call if one raises. Only the main thread has any.
static void watch(aotc_call *c) {
	struct errand *e = errand_of(c);
	int64_t now = milliseconds();
	if (e->next_look == 0)
		e->next_look = now + look_interval;
	if (now < e->next_look)
		return;
	e->next_look = never;
	if (!on_main_thread())
		return;
	uint64_t mode = swap_mode(c->host_mode);
	take_back(e);
	if (PyErr_CheckSignals() == 0)
		e->next_look = milliseconds() + look_interval;
	else
		aotc_call_set_canceled(c, true);
	let_go(e);
	swap_mode(mode);
}

// ask calls the host's method with copies of the inputs, which it may keep, and makes leaves of what it returns.
static bool ask(aotc_call *c, struct errand *e, struct leaf *leaves) {
	const struct callback *cb = c->callback;
	int number = (int)(cb - c->program->callbacks);
	const char *types = e->types->callbacks[number];
	PyObject *inputs = PyList_New(cb->ins);
	bool made = inputs != NULL;
	for (int i = 0; made && i < cb->ins; i++)
		made = put(inputs, i, new_copy(c, &cb->arrays[i], types[i], &leaves[i]));
	PyObject *outputs = made ? PyObject_CallFunction(e->serve, "iO", number, inputs) : NULL;
	bool taken = outputs && take_all(leaves + cb->ins, cb->outs, cb->arrays + cb->ins, types + cb->ins, outputs, c->program->name, cb->name);
	Py_DecRef(inputs);
	Py_DecRef(outputs);
	return taken;
}

// A package without callbacks has no use for serve.
__attribute__((unused)) static bool serve(aotc_call *c, const void *host) {
	struct errand *e = (struct errand *)host;
	unsigned forks = fork_count;
	take_back(e);
	struct row row;
	bool served = open_row(&row, c->callback->ins + c->callback->outs);
	if (served) {
		lend(c, row.addresses);
		served = ask(c, e, row.leaves) ? reply(c, row.addresses, 0) : raised(c);
		close_row(&row);
	} else {
		raised(c);
	}
	let_go(e);
	if (forks != fork_count) // the method forked, and this is the child, which has none of the helpers
		start_crew(&c->crew);
	return served;
}

static void raise_failure(const aotc_call *c) {
	const char *text = aotc_call_error(c);
	PyObject *message = PyUnicode_DecodeUTF8(text, (ssize_t)strlen(text), "backslashreplace");
	if (message)
		PyErr_SetObject(PyExc_RuntimeError, message);
	Py_DecRef(message);
}

// run_errand reports whether the results are whole. If they are not, there is an exception.
static bool run_errand(const struct program *p, struct errand *e, void *const *args) {
	static const struct binding python = {place, place_late, watch};
	struct slot *s = borrow_slot();
	if (!s) {
		PyErr_NoMemory();
		return false;
	}
	s->call->binding = &python;
	aotc_status status = run(s->call, p, e, args, NULL);
	take_back(e);
	s->call->held -= e->charged + e->computed;
	if (status != aotc_ok && !PyErr_Occurred())
		raise_failure(s->call);
	return_slot(s);
	return !PyErr_Occurred() && make_scalars(p, e);
}

// call_export takes an export's number, a list of its arguments' leaves, and what serves its callbacks. It returns a list of its results' leaves.
static PyObject *call_export(PyObject *self, PyObject *const *args, ssize_t nargs) {
	(void)self;
	ssize_t number = nargs == 3 ? PyLong_AsSsize_t(args[0]) : -1;
	if (number < 0 || number >= export_count)
		return PyErr_Format(PyExc_SystemError, "the package's files are from different builds");
	const struct program *p = programs[number];
	struct row row;
	if (!open_row(&row, p->nparams + p->nresults))
		return NULL;
	struct errand e = {.types = &export_types[number], .serve = args[2], .outputs = row.leaves + p->nparams};
	if (!take_all(row.leaves, p->nparams, p->params, e.types->params, args[1], p->name, NULL) || !run_errand(p, &e, row.addresses)) {
		Py_DecRef(e.results);
		e.results = NULL;
	}
	close_row(&row);
	return e.results;
}

static PyObject *keep(PyObject *object) {
	Py_IncRef(object);
	return object;
}

// aotc_load returns the function that calls exports. The tuples have a dtype and a scalar's class for each element type.
VISIBLE PyObject *aotc_load(PyObject *ndarray, PyObject *empty, PyObject *convert, PyObject *dtypes, PyObject *scalars) {
	static PyMethodDef method = {"call", call_export, METH_FASTCALL, NULL};
	if (!numpy.ndarray) { // a module that is imported again finds the library loaded
		if (pthread_atfork(NULL, NULL, forget_slots) != 0)
			return PyErr_NoMemory();
		numpy.ndarray = keep(ndarray), numpy.empty = keep(empty), numpy.convert = keep(convert);
		for (int type = 0; type < type_count; type++)
			numpy.dtypes[type] = keep(PyTuple_GetItem(dtypes, type)), numpy.scalars[type] = keep(PyTuple_GetItem(scalars, type));
	}
	return PyCFunction_NewEx(&method, NULL, NULL);
}
