// A stand-in for libcuda.so.1, with cuda.h's signatures and only the names that cuda.h
// binds. It keeps track of the context, and hands the work to the tests' Go code.
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef uint64_t CUdeviceptr;

enum { INVALID_VALUE = 1, NOT_INITIALIZED = 3, NO_DEVICE = 100, INVALID_DEVICE = 101, INVALID_CONTEXT = 201 };
enum { LOAD, UNLOAD, FUNCTION, ALLOC, FREE, MAP, LOCATE, UNMAP, WRITE, READ, INTERRUPT, CREATE, DESTROY, QUERY, SYNCHRONIZE, LAUNCH };

// The tests share this, as the struct settings.
struct {
	int64_t cards, sm, multiprocessors;
	int64_t poison; // what everything in the context returns
	int64_t dry;    // copies and launches do nothing, so that no Go code of the mock's runs
	int64_t lag;    // the microseconds that a dry launch takes
	int64_t retained, pushed;
	int (*forward)(int op, uint64_t a, uint64_t b, uint64_t c, uint64_t d, const void *in, void *out);
} mock;

static int initialized, context;
static _Thread_local int depth;

static int forward(int op, uint64_t a, uint64_t b, uint64_t c, uint64_t d, const void *in, void *out) {
	if (depth == 0 || mock.retained == 0) return INVALID_CONTEXT;
	if (mock.poison) return mock.poison;
	if (!mock.dry) return mock.forward(op, a, b, c, d, in, out);
	if (op == LAUNCH && mock.lag) usleep(mock.lag);
	if (op == READ) memset(out, 0xff, b); // the status says that nothing has stopped
	return op == READ || op == WRITE || op == LAUNCH || op == QUERY || op == SYNCHRONIZE ? 0 : INVALID_VALUE;
}

static int check(int device) { return !initialized ? NOT_INITIALIZED : device != 7 ? INVALID_DEVICE : 0; }

int cuInit(unsigned flags) {
	initialized = flags == 0 && mock.cards > 0;
	return flags ? INVALID_VALUE : initialized ? 0 : NO_DEVICE;
}

int cuGetErrorName(int error, const char **name) {
	*name = error == 100 ? "CUDA_ERROR_NO_DEVICE" : error == 700 ? "CUDA_ERROR_ILLEGAL_ADDRESS" : NULL;
	return *name ? 0 : INVALID_VALUE;
}

int cuDeviceGetCount(int *count) { *count = mock.cards; return check(7); }
int cuDeviceGet(int *device, int ordinal) { *device = 7 + ordinal; return check(*device); }
int cuDeviceGetName(char *name, int length, int device) { snprintf(name, length, "Mock"); return check(device); }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = (size_t)8 << 30; return check(device); }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
	*value = attribute == 16 ? mock.multiprocessors : attribute == 75 ? mock.sm / 10 : mock.sm % 10;
	return attribute == 16 || attribute == 75 || attribute == 76 ? check(device) : INVALID_VALUE;
}

int cuDevicePrimaryCtxRetain(void **ctx, int device) { *ctx = &context; mock.retained++; return check(device); }
int cuDevicePrimaryCtxRelease_v2(int device) { return mock.retained-- > 0 ? check(device) : INVALID_CONTEXT; }

int cuCtxPushCurrent_v2(void *ctx) {
	if (ctx != &context || mock.retained == 0) return INVALID_CONTEXT;
	depth++;
	__atomic_add_fetch(&mock.pushed, 1, __ATOMIC_SEQ_CST);
	return 0;
}

int cuCtxPopCurrent_v2(void **ctx) {
	if (depth == 0) return INVALID_CONTEXT;
	depth--;
	__atomic_sub_fetch(&mock.pushed, 1, __ATOMIC_SEQ_CST);
	*ctx = &context;
	return 0;
}

int cuModuleLoadDataEx(void **module, const void *image, unsigned n, int *options, void **values) {
	if (n != 2 || options[0] != 5 || options[1] != 6) return INVALID_VALUE;
	int code = forward(LOAD, strlen(image), 0, 0, 0, image, module);
	if (code) snprintf(values[0], (uintptr_t)values[1], "the mock's log");
	return code;
}

int cuModuleUnload(void *module) { return forward(UNLOAD, (uintptr_t)module, 0, 0, 0, NULL, NULL); }

int cuModuleGetFunction(void **function, void *module, const char *name) {
	return forward(FUNCTION, (uintptr_t)module, strlen(name), 0, 0, name, function);
}

int cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) { return bytes ? forward(ALLOC, bytes, 0, 0, 0, NULL, address) : INVALID_VALUE; }
int cuMemFree_v2(CUdeviceptr address) { return forward(FREE, address, 0, 0, 0, NULL, NULL); }
int cuMemHostAlloc(void **words, size_t bytes, unsigned flags) { return flags == 2 ? forward(MAP, bytes, 0, 0, 0, NULL, words) : INVALID_VALUE; }
int cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *words, unsigned flags) { return flags ? INVALID_VALUE : forward(LOCATE, 0, 0, 0, 0, words, address); }
int cuMemFreeHost(void *words) { return forward(UNMAP, 0, 0, 0, 0, words, NULL); }
int cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes) { return forward(WRITE, to, bytes, 0, 0, from, NULL); }
int cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes) { return forward(READ, from, bytes, 0, 0, NULL, to); }

int cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, void *stream) {
	if (bytes != 8 || *(const uint64_t *)from != 0) return INVALID_VALUE;
	return forward(INTERRUPT, (uintptr_t)stream, to, 0, 0, NULL, NULL);
}

int cuStreamCreate(void **stream, unsigned flags) { return flags == 1 ? forward(CREATE, 0, 0, 0, 0, NULL, stream) : INVALID_VALUE; }
int cuStreamDestroy_v2(void *stream) { return forward(DESTROY, (uintptr_t)stream, 0, 0, 0, NULL, NULL); }
int cuStreamQuery(void *stream) { return forward(QUERY, (uintptr_t)stream, 0, 0, 0, NULL, NULL); }
int cuStreamSynchronize(void *stream) { return forward(SYNCHRONIZE, (uintptr_t)stream, 0, 0, 0, NULL, NULL); }

int cuLaunchKernel(void *function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX, unsigned blockY,
                   unsigned blockZ, unsigned sharedBytes, void *stream, void **params, void **extra) {
	if (!gridX || !blockX || blockX > 1024 || gridY != 1 || gridZ != 1 || blockY != 1 || blockZ != 1 || sharedBytes || extra)
		return INVALID_VALUE;
	return forward(LAUNCH, (uintptr_t)stream, (uintptr_t)function, gridX, blockX, params, NULL);
}
