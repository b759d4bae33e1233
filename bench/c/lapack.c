// lapack M N ROUTINE factorises an M by N matrix of doubles, where M >= N, with OpenBLAS's LAPACK. Matrices come and go by
// rows, but are held by columns while it is timed. Each call copies its input, which LAPACK overwrites, and allocates nothing.
#include <math.h>
#include <string.h>

#include "blas.h"

// Not every OpenBLAS comes with LAPACK's headers. Fortran takes the length of each string last.
typedef const blasint *size;
void dpotrf_(const char *uplo, size n, double *a, size lda, blasint *info, size_t);
void dgetrf_(size m, size n, double *a, size lda, blasint *pivots, blasint *info);
void dgesv_(size n, size sides, double *a, size lda, blasint *pivots, double *b, size ldb, blasint *info);
void dgeqrf_(size m, size n, double *a, size lda, double *tau, double *work, size lwork, blasint *info);
void dorgqr_(size m, size n, size k, double *a, size lda, const double *tau, double *work, size lwork, blasint *info);
void dsyevd_(const char *job, const char *uplo, size n, double *a, size lda, double *values, double *work, size lwork, blasint *iwork,
	size liwork, blasint *info, size_t, size_t);
void dgesdd_(const char *job, size m, size n, double *a, size lda, double *s, double *u, size ldu, double *vt, size ldvt, double *work,
	size lwork, blasint *iwork, blasint *info, size_t);

static blasint m, n, lwork, liwork, info, *iwork;
static double *input, *side, *a, *tall, *square, *values, *work, sign, logarithm;

static void check(void) {
	if (info) fail("LAPACK reported a failure");
}

static void emit_matrix(const double *x, long rows, long cols) {
	for (long i = 0; i < rows; i++)
		for (long j = 0; j < cols; j++) emit(x[i + j * rows]);
}

static void cholesky(void) { dpotrf_("L", &n, a, &n, &info, 1); }

static void emit_cholesky(void) {
	for (long j = 0; j < n; j++) memset(a + j * n, 0, j * sizeof *a);
	emit_matrix(a, n, n);
}

static void lu(void) {
	dgetrf_(&n, &n, a, &n, iwork, &info);
	sign = 1, logarithm = 0;
	for (long i = 0; i < n; i++) {
		double pivot = a[i + i * n];
		if ((pivot < 0) != (iwork[i] != i + 1)) sign = -sign;
		logarithm += log(fabs(pivot));
	}
}

static void emit_lu(void) { emit(sign), emit(logarithm); }

static void solve(void) {
	memcpy(values, side, n * sizeof *side);
	dgesv_(&n, &(blasint){1}, a, &n, iwork, values, &n, &info);
}

static void emit_values(void) { emit_matrix(values, n, 1); }

static void qr(void) {
	dgeqrf_(&m, &n, a, &m, values, work, &lwork, &info);
	check();
	for (long j = 0; j < n; j++) memcpy(square + j * n, a + j * m, (j + 1) * sizeof *a);
	dorgqr_(&m, &n, &n, a, &m, values, work, &lwork, &info);
}

static void emit_qr(void) { emit_matrix(a, m, n), emit_matrix(square, n, n); }

static void eigh(void) { dsyevd_("V", "L", &n, a, &n, values, work, &lwork, iwork, &liwork, &info, 1, 1); }
static void emit_eigh(void) { emit_values(), emit_matrix(a, n, n); }

static void svd(void) { dgesdd_("S", &m, &n, a, &m, values, tall, &m, square, &n, work, &lwork, iwork, &info, 1); }
static void emit_svd(void) { emit_matrix(tall, m, n), emit_values(), emit_matrix(square, n, n); }

static const struct routine {
	const char *name;
	void (*factorise)(void), (*emit)(void);
} routines[] = {
	{"cholesky", cholesky, emit_cholesky}, {"lu", lu, emit_lu},       {"solve", solve, emit_values},
	{"qr", qr, emit_qr},                   {"eigh", eigh, emit_eigh}, {"svd", svd, emit_svd},
}, *chosen;

static void run(void) {
	memcpy(a, input, sizeof *a * m * n);
	chosen->factorise();
	check();
}

static double *zeros(long count) { return memset(allocate(count * sizeof(double)), 0, count * sizeof(double)); }

int main(int argc, char **argv) {
	start_blas(argc, argv);
	for (size_t i = 0; argc == 4 && i < sizeof routines / sizeof *routines; i++)
		if (!strcmp(argv[3], routines[i].name)) chosen = &routines[i];
	if (!chosen) fail("usage: lapack [M N cholesky|lu|solve|qr|eigh|svd]");
	m = positive(argv[1]), n = positive(argv[2]);
	if (m < n) fail("the matrix must not be wide");

	a = receive(sizeof *a * m * n), input = zeros(m * n);
	for (long i = 0; i < m; i++)
		for (long j = 0; j < n; j++) input[i + j * m] = a[i * n + j];
	if (chosen->factorise == solve) side = receive(n * sizeof *side);
	tall = zeros(m * n), square = zeros(n * n), values = zeros(n);
	// This is room for every routine's fastest path, with blocks of up to 128 columns.
	lwork = 5 * n * n + m * n + 256 * (m + n) + 8192, liwork = 8 * n;
	work = zeros(lwork), iwork = allocate(liwork * sizeof *iwork);

	emit(brief_ns(run));
	chosen->emit();
}
