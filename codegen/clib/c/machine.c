// What depends on the processor and the system.

#if defined(__x86_64__)

#include <cpuid.h>

static bool has(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

#if defined(__APPLE__)

#include <sys/sysctl.h>

// saves_avx512 reports whether the system saves the registers of AVX-512. macOS turns them on for a thread at their
// first use, so XCR0 does not tell. Before Darwin 21.3 (macOS 12.2), a signal could spoil the mask registers.
static bool saves_avx512(unsigned xcr0) {
	(void)xcr0;
	int present = 0, major, minor;
	char release[64] = "";
	size_t present_size = sizeof present, release_size = sizeof release - 1;
	return sysctlbyname("hw.optional.avx512f", &present, &present_size, NULL, 0) == 0 && present &&
	       sysctlbyname("kern.osrelease", release, &release_size, NULL, 0) == 0 &&
	       sscanf(release, "%d.%d", &major, &minor) == 2 && (major > 21 || (major == 21 && minor >= 3));
}

#else

// saves_avx512 reports whether the system saves the masks, the upper halves and the upper sixteen registers.
static bool saves_avx512(unsigned xcr0) { return has(xcr0, 0xe0); }

#endif

// variant returns 1 for x86-64-v4, 0 for x86-64-v3, and -1 for an older processor.
static int variant(void) {
	unsigned a, b, c, d, saved;
	if (!__get_cpuid(0x80000001, &a, &b, &c, &d) || !has(c, bit_LZCNT) ||
	    !__get_cpuid(1, &a, &b, &c, &d) || !has(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C | bit_MOVBE) ||
	    !__get_cpuid_count(7, 0, &a, &b, &c, &d) || !has(b, bit_AVX2 | bit_BMI | bit_BMI2))
		return -1;
	// The system must also save the registers.
	__asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
	if (!has(saved, 0x06))
		return -1;
	return saves_avx512(saved) && has(b, bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL);
}

// The standard mode rounds to nearest, keeps subnormals and never traps. A C program
// may be in another: linking with -ffast-math is enough.
enum { standard_mode = 0x1f80 };

static uint64_t swap_mode(uint64_t mode) {
	uint32_t old, wanted = (uint32_t)mode;
	__asm__ volatile("stmxcsr %0" : "=m"(old) : : "memory");
	if ((old ^ wanted) >> 6) // the low bits are only flags, and loading is slow
		__asm__ volatile("ldmxcsr %0" : : "m"(wanted) : "memory");
	return old;
}

#else

static int variant(void) { return 0; }

enum { standard_mode = 0 };

static uint64_t swap_mode(uint64_t mode) {
	uint64_t old;
	__asm__ volatile("mrs %0, fpcr" : "=r"(old) : : "memory");
	if (old != mode)
		__asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
	return old;
}

#endif

static int64_t lesser(int64_t x, int64_t y) { return x < y ? x : y; }

static int64_t greater(int64_t x, int64_t y) { return x > y ? x : y; }
