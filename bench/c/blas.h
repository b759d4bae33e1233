// What the peers that call OpenBLAS share.
#pragma once

#include <cblas.h>
#include <strings.h>
#include <unistd.h>

#include "peer.h"
#include "vector.h"

// On a processor newer than itself, OpenBLAS may choose a kernel without AVX-512. It reads
// the environment only when it is loaded, so overruling it means starting again.
static inline void demand_best_kernel(char **argv) {
	const char *core = openblas_get_corename();
	if (LANES < 16 || !strcasecmp(core, "SkylakeX") || !strcasecmp(core, "Cooperlake") || !strcasecmp(core, "SapphireRapids")) return;
	if (setenv("OPENBLAS_CORETYPE", "SkylakeX", 1) == 0) execvp(argv[0], argv);
	fail("cannot start again with OpenBLAS's AVX-512 kernel");
}

// start_blas sets OpenBLAS to one thread, and to its best kernel unless OPENBLAS_CORETYPE names one.
// If there are no arguments, it prints the version and the kernel, and exits.
static inline void start_blas(int argc, char **argv) {
	const char *named = getenv("OPENBLAS_CORETYPE");
	if (!named) demand_best_kernel(argv);
	else if (strcasecmp(named, openblas_get_corename())) fail("OpenBLAS is not using the kernel that OPENBLAS_CORETYPE names");
	openblas_set_num_threads(1);
	if (argc > 1) return;
	char version[32] = "";
	sscanf(openblas_get_config(), "OpenBLAS %31s", version);
	printf("OpenBLAS %s, %s", version, openblas_get_corename());
	exit(0);
}
