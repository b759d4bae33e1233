// What the generated functions know of the runtime. They come before the system's
// headers, whose macros could otherwise replace the name of a user's field.
//
// The tables are those of runtime/native. A leaf is the address of a scalar, of a size,
// or of one of the header's array structs.

#include <stddef.h>

struct size {
	const char *text;
	int op;
	int64_t x, y;
};

struct array {
	const char *name;
	int bytes; // of an element; 0 for a parameter that is only a size
	int rank;
	const int *shape;
};

struct requirement {
	int size;
	const char *message;
};

struct failure {
	const char *message;
	int values;
};

struct callback {
	const char *name;
	int ins, outs;
	const struct array *arrays; // the inputs, then the outputs
	// serve calls lend, the host's function and reply, and returns what reply does.
	bool (*serve)(PACKAGE_call *, const void *host);
};

enum dtype { dtype_none, dtype_bool, dtype_i32, dtype_i64, dtype_u32, dtype_u64, dtype_f32, dtype_f64 };

struct piece {
	const char *text;
	int length;
	enum dtype dtype; // none for the last of a line
	int rank;
};

struct program {
	const char *name;
	int blocks;                 // the place of its first among a call's results
	const char *const *entries; // for each variant
	int ncomputed;
	const int *computed; // the numbers of the results that have a computed size
	int nsizes, nparams, nresults, nrequirements;
	const struct size *sizes;
	const struct array *params, *results;
	const struct requirement *requirements;
	const struct callback *callbacks;
	const struct failure *failures;
	const struct piece *const *prints;
	int nconstants;
	const char *const *constants; // the large ones, which the code takes after its arguments
};

static PACKAGE_status run(PACKAGE_call *, const struct program *, const void *host, void *const *args, void *const *results);

// A library without callbacks has no use for these.
__attribute__((unused)) static PACKAGE_status refuse(PACKAGE_call *, const struct program *, const char *why);
__attribute__((unused)) static void lend(PACKAGE_call *, void *const *leaves);
__attribute__((unused)) static bool reply(PACKAGE_call *, void *const *leaves, int returned);
