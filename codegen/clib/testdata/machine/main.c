// Prints what the runtime finds out about a made-up machine: the limit on memory under the
// folder that is given, or else whether AVX-512 may be used in a thread that has not yet used it.

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if defined(PLAY_MACOS) && !defined(__APPLE__)
#define __APPLE__ 1
#endif

#include "../../c/machine.c"

#include "../../c/cgroup.c"

int main(int argc, char **argv) {
	if (argc > 1)
		printf("%" PRId64, least_group_limit(argv[1]));
#if defined(__x86_64__)
	else
		printf("%d", saves_avx512(0x07));
#endif
	return 0;
}
