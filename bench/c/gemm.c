// gemm BITS M K N FORM multiplies an M by K matrix of 32- or 64-bit floats by a K by N one with OpenBLAS. FORM is
// nn, or tn or nt if the left or the right one is stored transposed. A single row or column is taken as a vector.
#include <string.h>

#include "blas.h"

static long bits, m, k, n;
static enum CBLAS_TRANSPOSE left, right;
static void *a, *b, *c;

static void matrices(void) {
	long lda = left == CblasTrans ? m : k, ldb = right == CblasTrans ? k : n;
	if (bits == 32) cblas_sgemm(CblasRowMajor, left, right, m, n, k, 1, a, lda, b, ldb, 0, c, n);
	else cblas_dgemm(CblasRowMajor, left, right, m, n, k, 1, a, lda, b, ldb, 0, c, n);
}

static void gemv(enum CBLAS_TRANSPOSE form, long rows, long cols, const void *matrix, const void *x) {
	if (bits == 32) cblas_sgemv(CblasRowMajor, form, rows, cols, 1, matrix, cols, x, 1, 0, c, 1);
	else cblas_dgemv(CblasRowMajor, form, rows, cols, 1, matrix, cols, x, 1, 0, c, 1);
}

static void matrix_vector(void) { gemv(CblasNoTrans, m, k, a, b); }
static void vector_matrix(void) { gemv(CblasTrans, k, n, b, a); }

int main(int argc, char **argv) {
	start_blas(argc, argv);
	bits = argc == 6 ? positive(argv[1]) : 0;
	if (bits != 32 && bits != 64) fail("usage: gemm [32|64 M K N nn|tn|nt]");
	m = positive(argv[2]), k = positive(argv[3]), n = positive(argv[4]);
	left = strcmp(argv[5], "tn") ? CblasNoTrans : CblasTrans;
	right = strcmp(argv[5], "nt") ? CblasNoTrans : CblasTrans;
	a = receive(m * k * bits / 8), b = receive(k * n * bits / 8), c = allocate(m * n * bits / 8);
	emit(brief_ns(left != right ? matrices : n == 1 ? matrix_vector : m == 1 ? vector_matrix : matrices));
	for (long i = 0; i < m * n; i++) emit(bits == 32 ? ((float *)c)[i] : ((double *)c)[i]);
}
