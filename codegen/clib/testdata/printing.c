// This reads the bits of an f64 and an f32 from each line, and has the library print them. All goes to standard output.
#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "printing.h"

int main(void) {
	printing_call *call = printing_call_new(1);
	uint64_t wide;
	uint32_t narrow;
	if (dup2(1, 2) < 0)
		return 1;
	while (scanf("%" SCNx64 " %" SCNx32, &wide, &narrow) == 2) {
		double x;
		float y;
		memcpy(&x, &wide, sizeof x);
		memcpy(&y, &narrow, sizeof y);
		if (printing_Floats(call, (printing_f64_1d){&x, {1}}, (printing_f32_1d){&y, {1}}, NULL) != printing_ok)
			return 1;
	}
	if (printing_Others(call, -1, NULL) == printing_ok || strncmp(printing_call_error(call), "Others: ", 8) != 0)
		return 1;
	printing_call_free(call);
	return 0;
}
