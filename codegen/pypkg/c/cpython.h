// What the binding uses of CPython.
//
// Through ctypes alone, each array would cost a microsecond or more, and nothing could look for Ctrl-C. So the
// binding is C. It declares these itself, so that a build needs no Python, and one library serves every version:
// all are in the stable ABI (the buffer protocol from 3.11, and unchanged since 3.3).
//
// No object's layout is here, not even its header, which differs where there is no GIL. That is why this is not an
// extension module, whose definition starts with one: ctypes loads the library, and asks it for a built-in function.
// NumPy's own ABI changed in 2.0, so it is reached only through buffers and through calls that Python could make.

typedef struct PyObject PyObject;
typedef struct PyThreadState PyThreadState;

typedef struct {
	void *buf;
	PyObject *obj;
	ssize_t len, itemsize;
	int readonly, ndim;
	char *format;
	ssize_t *shape, *strides, *suboffsets;
	void *internal;
} Py_buffer;

enum { PyBUF_WRITABLE = 0x1, PyBUF_FORMAT = 0x4, PyBUF_C_CONTIGUOUS = 0x38 };

typedef struct {
	const char *ml_name;
	PyObject *(*ml_meth)(PyObject *self, PyObject *const *args, ssize_t nargs);
	int ml_flags;
	const char *ml_doc;
} PyMethodDef;

enum { METH_FASTCALL = 0x80 };

extern PyObject PyBool_Type, PyFloat_Type, PyLong_Type;
extern PyObject *PyExc_Exception, *PyExc_RuntimeError, *PyExc_SystemError;

void Py_IncRef(PyObject *);
void Py_DecRef(PyObject *); // allows null

PyObject *PyObject_Type(PyObject *);
int PyType_IsSubtype(PyObject *, PyObject *);
PyObject *PyObject_CallFunction(PyObject *, const char *format, ...);
PyObject *PyObject_CallFunctionObjArgs(PyObject *, ...);
PyObject *PyCFunction_NewEx(PyMethodDef *, PyObject *self, PyObject *module);
int PyObject_GetBuffer(PyObject *, Py_buffer *, int flags);
void PyBuffer_Release(Py_buffer *); // allows one whose obj is null

PyObject *PyFloat_FromDouble(double);
double PyFloat_AsDouble(PyObject *);
PyObject *PyLong_FromLongLong(long long);
PyObject *PyLong_FromUnsignedLongLong(unsigned long long);
long long PyLong_AsLongLongAndOverflow(PyObject *, int *overflow);
ssize_t PyLong_AsSsize_t(PyObject *);
PyObject *PyUnicode_DecodeUTF8(const char *, ssize_t length, const char *errors);

// The getters lend their result, and the setters take the reference that they are given.
PyObject *PyList_New(ssize_t);
ssize_t PyList_Size(PyObject *);
PyObject *PyList_GetItem(PyObject *, ssize_t);
int PyList_SetItem(PyObject *, ssize_t, PyObject *);
PyObject *PyTuple_New(ssize_t);
PyObject *PyTuple_GetItem(PyObject *, ssize_t);
int PyTuple_SetItem(PyObject *, ssize_t, PyObject *);

PyObject *PyErr_Occurred(void);
int PyErr_ExceptionMatches(PyObject *);
void PyErr_Clear(void);
PyObject *PyErr_NoMemory(void);
void PyErr_SetObject(PyObject *type, PyObject *value);
PyObject *PyErr_Format(PyObject *type, const char *format, ...);
int PyErr_CheckSignals(void);

PyThreadState *PyEval_SaveThread(void);
void PyEval_RestoreThread(PyThreadState *);

#define VISIBLE __attribute__((visibility("default")))
