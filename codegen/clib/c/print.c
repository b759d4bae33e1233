// The lines of aot.Print, whose text is that of package printout.

// A decimal is digits times ten to the exponent.
struct decimal {
	uint64_t digits;
	int exponent;
};

// read_back returns the number that d is read as. Its text has no point, which would depend on the locale.
static double read_back(struct decimal d, bool single) {
	char text[32];
	snprintf(text, sizeof text, "%" PRIu64 "e%d", d.digits, d.exponent);
	return single ? strtof(text, NULL) : strtod(text, NULL);
}

// rounded returns x to so many digits.
static struct decimal rounded(double x, int count) {
	char text[48], *at = text;
	snprintf(text, sizeof text, "%.*e", count - 1, x);
	struct decimal d = {0};
	for (; *at != 'e'; at++)
		if (*at >= '0' && *at <= '9')
			d.digits = 10 * d.digits + (uint64_t)(*at - '0');
	d.exponent = atoi(at + 1) - (count - 1);
	return d;
}

// shortest returns the fewest digits that read back as x, which is positive and finite. They may be followed by zeros.
static struct decimal shortest(double x, bool single) {
	if (single && x == 0x1p-12) // halfway between two numbers that both do; it is the one such tie that Go breaks upward
		return (struct decimal){24414063, -11};
	// Any number of up to 6 digits survives as a normal f32, and of 15 as an f64, so there is no need to try fewer.
	int count = x < (single ? 0x1p-126 : 0x1p-1022) ? 1 : single ? 6 : 15, enough = single ? 9 : 17;
	for (; count < enough; count++) {
		struct decimal near = rounded(x, count), above = {near.digits + 1, near.exponent};
		double back = read_back(near, single);
		if (back == x)
			return near;
		// The gap above a power of two is twice that below, so a farther number may do where the nearest does not.
		if (back < x && read_back(above, single) == x)
			return above;
	}
	return rounded(x, enough);
}

// say_float writes x as Go's %g does.
static bool say_float(struct thread *t, double x, bool single) {
	if (x != x)
		return say(t, "NaN");
	if (__builtin_isinf(x))
		return say(t, x > 0 ? "+Inf" : "-Inf");
	const char *sign = __builtin_signbit(x) ? "-" : "";
	if (x == 0)
		return say(t, "%s0", sign);
	struct decimal d = shortest(x < 0 ? -x : x, single);
	for (; d.digits % 10 == 0; d.digits /= 10)
		d.exponent++;
	char digits[24];
	int count = snprintf(digits, sizeof digits, "%" PRIu64, d.digits), whole = count + d.exponent;
	if (whole < -3 || whole > 6)
		return say(t, "%s%c%s%se%+03d", sign, digits[0], count > 1 ? "." : "", digits + 1, whole - 1);
	if (whole <= 0)
		return say(t, "%s0.%.*s%s", sign, -whole, "000", digits);
	if (whole >= count)
		return say(t, "%s%s%.*s", sign, digits, whole - count, "00000");
	return say(t, "%s%.*s.%s", sign, whole, digits, digits + whole);
}

static bool say_element(struct thread *t, enum dtype dtype, const void *data, uint64_t i) {
	switch (dtype) {
	case dtype_bool:
		return say(t, ((const uint8_t *)data)[i] ? "true" : "false");
	case dtype_i32:
		return say(t, "%" PRId32, ((const int32_t *)data)[i]);
	case dtype_i64:
		return say(t, "%" PRId64, ((const int64_t *)data)[i]);
	case dtype_u32:
		return say(t, "%" PRIu32, ((const uint32_t *)data)[i]);
	case dtype_u64:
		return say(t, "%" PRIu64, ((const uint64_t *)data)[i]);
	case dtype_f32:
		return say_float(t, ((const float *)data)[i], true);
	default:
		return say_float(t, ((const double *)data)[i], false);
	}
}

// say_part writes the part of an array that has the given number, among all its parts along the axis.
// The words are the array's shape and then its address.
static bool say_part(struct thread *t, const struct piece *p, const uint64_t *words, int axis, uint64_t number) {
	if (axis == p->rank)
		return say_element(t, p->dtype, pointer(words[axis]), number);
	for (uint64_t i = 0; i < words[axis]; i++) {
		say(t, i ? " " : "[");
		say_part(t, p, words, axis + 1, number * words[axis] + i);
	}
	return say(t, "]");
}

static bool say_array(struct thread *t, const struct piece *p, const uint64_t *words) {
	for (int axis = 0; axis < p->rank; axis++)
		if (words[axis] == 0)
			return say(t, "[]");
	return say_part(t, p, words, 0, 0);
}

// print writes a line in one piece, so that those of other calls do not break into it. It borrows the memory of the error's message.
static bool print(PACKAGE_call *c, uint64_t number, const uint64_t *words) {
	if (++c->prints_reached <= c->prints_written)
		return true;
	c->prints_written = c->prints_reached;
	struct thread *t = &c->main;
	t->message.length = 0;
	t->message.lost = false;
	for (const struct piece *p = c->program->prints[number];; words += p->rank + 1, p++) {
		for (int i = 0; i < p->length; i++) // a byte at a time, as one may be 0
			say(t, "%c", p->text[i]);
		if (p->dtype == dtype_none)
			break;
		say_array(t, p, words);
	}
	if (t->message.lost)
		return say(fail(t), "there is too little memory for the text of a Print");
	fwrite(t->message.data, 1, t->message.length, stderr);
	fflush(stderr);
	return true;
}
