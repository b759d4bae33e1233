// Between Python's objects and the runtime's leaves. All of this needs the GIL, and what fails sets an exception.

#include <float.h>

// A leaf is a scalar, a size or an array, as the runtime knows it, and what keeps an array's memory in place.
struct leaf {
	union {
		bool b;
		int32_t i32;
		int64_t i64;
		uint32_t u32;
		uint64_t u64;
		float f32;
		double f64;
		struct {
			void *data;
			int64_t shape[most_rank + 1];
		} array;
	} as;
	Py_buffer view;
};

// These are set once, by aotc_load.
static struct {
	PyObject *ndarray, *empty, *convert;
	PyObject *dtypes[type_count], *scalars[type_count];
} numpy;

// rank_of returns the rank that Python sees. To the runtime, a size has one axis.
static int rank_of(const struct array *a) { return a->bytes ? a->rank : 0; }

static int64_t bytes_of(const struct array *a) { return a->bytes ? a->bytes : (int64_t)sizeof(int64_t); }

static bool take_float(struct leaf *leaf, int type, double x) {
	if (type == type_f64)
		leaf->as.f64 = x;
	else if (type == type_f32 && __builtin_fabs(x) <= FLT_MAX)
		leaf->as.f32 = (float)x;
	else
		return false;
	return true;
}

static bool take_int(struct leaf *leaf, int type, int64_t n) {
	switch (type) {
	case type_i32:
		return (leaf->as.i32 = (int32_t)n) == n;
	case type_u32:
		return (leaf->as.u32 = (uint32_t)n) == n;
	case type_i64:
	case type_u64:
		leaf->as.i64 = n;
		return type == type_i64 || n >= 0;
	default:
		return take_float(leaf, type, (double)n);
	}
}

// take_number takes a Python float, int or bool that plainly fits a scalar.
static bool take_number(struct leaf *leaf, int type, PyObject *value, PyObject *class) {
	if (class == &PyFloat_Type)
		return take_float(leaf, type, PyFloat_AsDouble(value));
	if (class != &PyLong_Type && class != &PyBool_Type)
		return false;
	int overflow;
	int64_t n = PyLong_AsLongLongAndOverflow(value, &overflow);
	if (class == &PyBool_Type && type == type_bool) {
		leaf->as.b = n;
		return true;
	}
	return !overflow && take_int(leaf, type, n);
}

// has_format reports whether a buffer's elements are of a type, given that their size is right. Both processors are little-endian.
static bool has_format(const char *format, int type) {
	static const char *const letters[type_count] = {
		[type_bool] = "?", [type_i32] = "ilq", [type_i64] = "ilq", [type_u32] = "ILQ", [type_u64] = "ILQ", [type_f32] = "f", [type_f64] = "d",
	};
	if (format && *format && strchr("@=<", *format))
		format++;
	return format && *format && !format[1] && strchr(letters[type], *format);
}

// take_buffer takes an array that is laid out as the compiled code reads it, and copies none but a scalar.
static bool take_buffer(struct leaf *leaf, const struct array *a, int type, PyObject *value) {
	Py_buffer *v = &leaf->view;
	if (PyObject_GetBuffer(value, v, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
		v->obj = NULL;
		if (PyErr_ExceptionMatches(PyExc_Exception))
			PyErr_Clear();
		return false;
	}
	bool aligned = v->ndim == 0 || v->len == 0 || (uintptr_t)v->buf % (uintptr_t)bytes_of(a) == 0;
	if (v->ndim != rank_of(a) || v->itemsize != bytes_of(a) || !has_format(v->format, type) || !aligned) {
		PyBuffer_Release(v);
		return false;
	}
	if (v->ndim == 0)
		memcpy(&leaf->as, v->buf, (size_t)v->itemsize);
	else
		leaf->as.array.data = v->buf;
	for (int axis = 0; axis < v->ndim; axis++)
		leaf->as.array.shape[axis] = v->shape[axis];
	return true;
}

// take_as_it_is takes the values that need no conversion, which are most.
static bool take_as_it_is(struct leaf *leaf, const struct array *a, int type, PyObject *value) {
	PyObject *class = PyObject_Type(value);
	bool may_have_mask = class != numpy.ndarray && PyType_IsSubtype(class, numpy.ndarray); // which its buffer would leave out
	bool taken = (rank_of(a) == 0 && take_number(leaf, type, value, class)) || (!may_have_mask && take_buffer(leaf, a, type, value));
	Py_DecRef(class);
	return taken;
}

// take makes a leaf of a value. Whatever is unusual, and every error, is left to convert in arrays.py.
static bool take(struct leaf *leaf, const struct array *a, int type, PyObject *value, const char *export, const char *callback) {
	if (take_as_it_is(leaf, a, type, value))
		return true;
	if (PyErr_Occurred())
		return false;
	PyObject *array = PyObject_CallFunction(numpy.convert, "OOisss", value, numpy.dtypes[type], rank_of(a), export, callback, a->name);
	bool taken = array && take_buffer(leaf, a, type, array);
	Py_DecRef(array); // the view has a reference of its own
	if (!taken && !PyErr_Occurred())
		PyErr_Format(PyExc_SystemError, "%s: %s was converted wrongly; this is a fault in aotc, please report it", export, a->name);
	return taken;
}

// take_all makes leaves of a list's values. The callback is null for an export's arguments.
static bool take_all(struct leaf *leaves, int n, const struct array *arrays, const char *types, PyObject *list, const char *export, const char *callback) {
	if (PyList_Size(list) != n) {
		PyErr_Format(PyExc_SystemError, "%s: the package's files are from different builds", export);
		return false;
	}
	for (int i = 0; i < n; i++)
		if (!take(&leaves[i], &arrays[i], types[i], PyList_GetItem(list, i), export, callback))
			return false;
	return true;
}

// new_scalar returns one of NumPy's, which unlike Python's keeps its type.
static PyObject *new_scalar(const struct leaf *leaf, int type) {
	PyObject *number;
	if (type == type_f32 || type == type_f64)
		number = PyFloat_FromDouble(type == type_f32 ? leaf->as.f32 : leaf->as.f64);
	else if (type == type_u32 || type == type_u64)
		number = PyLong_FromUnsignedLongLong(type == type_u32 ? leaf->as.u32 : leaf->as.u64);
	else
		number = PyLong_FromLongLong(type == type_bool ? leaf->as.b : type == type_i32 ? leaf->as.i32 : leaf->as.i64);
	PyObject *scalar = number ? PyObject_CallFunctionObjArgs(numpy.scalars[type], number, NULL) : NULL;
	Py_DecRef(number);
	return scalar;
}

// put sets an item of a new list, unless the item could not be made.
static bool put(PyObject *list, int i, PyObject *item) { return item && PyList_SetItem(list, i, item) == 0; }

// new_array returns an array of the shape that a has in this call, and where its elements are to be written.
static PyObject *new_array(const aotc_call *c, const struct array *a, int type, void **data) {
	PyObject *shape = PyTuple_New(a->rank);
	bool made = shape != NULL;
	for (int axis = 0; made && axis < a->rank; axis++) {
		PyObject *size = PyLong_FromLongLong(c->sizes[a->shape[axis]]);
		made = size && PyTuple_SetItem(shape, axis, size) == 0;
	}
	PyObject *array = made ? PyObject_CallFunctionObjArgs(numpy.empty, shape, numpy.dtypes[type], NULL) : NULL;
	Py_DecRef(shape);
	Py_buffer view;
	if (!array || PyObject_GetBuffer(array, &view, PyBUF_WRITABLE) != 0) {
		Py_DecRef(array);
		return NULL;
	}
	*data = view.buf;
	PyBuffer_Release(&view); // no one else has the array, so its memory stays
	return array;
}

// new_copy returns a value that owns a copy of a leaf's elements.
static PyObject *new_copy(const aotc_call *c, const struct array *a, int type, const struct leaf *leaf) {
	if (a->rank == 0)
		return new_scalar(leaf, type);
	void *data;
	PyObject *array = new_array(c, a, type, &data);
	if (array)
		copy(data, leaf->as.array.data, byte_size(c, a));
	return array;
}

// A row is some leaves, and their addresses, which is how the runtime takes them. It is not on the stack, since a model may have thousands.
struct row {
	int n;
	struct leaf *leaves;
	void **addresses;
};

static bool open_row(struct row *r, int n) {
	*r = (struct row){n, calloc((size_t)n + 1, sizeof *r->leaves + sizeof *r->addresses), NULL};
	if (!r->leaves) {
		PyErr_NoMemory();
		return false;
	}
	r->addresses = (void **)(r->leaves + n);
	for (int i = 0; i < n; i++)
		r->addresses[i] = &r->leaves[i].as;
	return true;
}

static void close_row(struct row *r) {
	for (int i = 0; i < r->n; i++)
		PyBuffer_Release(&r->leaves[i].view);
	free(r->leaves);
}
