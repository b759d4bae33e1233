// The stiff equations of bench/stiff, with their derivatives worked out by hand.
#pragma once

enum { most_states = 8, most_parameters = 3 };

struct equation {
	const char *name;
	int states, parameters;
	double start[most_states], end;
	void (*rates)(const double *p, const double *y, double *out);
	// jacobian is given a matrix of zeros, stored by columns.
	void (*jacobian)(const double *p, const double *y, double *out);
	// tangents gives the rates of the sensitivities. s[k] is p[k] times the derivative of y by p[k].
	void (*tangents)(const double *p, const double *y, double *const *s, double *const *out);
};

static void robertson_balance(double a, double b, double c, double *out) {
	out[0] = c - a, out[1] = a - b - c, out[2] = b;
}

static void robertson_rates(const double *p, const double *y, double *out) {
	robertson_balance(p[0] * y[0], p[1] * y[1] * y[1], p[2] * y[1] * y[2], out);
}

static void robertson_jacobian(const double *p, const double *y, double *out) {
	robertson_balance(p[0], 0, 0, out);
	robertson_balance(0, 2 * p[1] * y[1], p[2] * y[2], out + 3);
	robertson_balance(0, 0, p[2] * y[1], out + 6);
}

static void robertson_tangents(const double *p, const double *y, double *const *s, double *const *out) {
	for (int k = 0; k < 3; k++) {
		double a = s[k][0], b = 2 * y[1] * s[k][1], c = y[2] * s[k][1] + y[1] * s[k][2];
		if (k == 0) a += y[0];
		if (k == 1) b += y[1] * y[1];
		if (k == 2) c += y[1] * y[2];
		robertson_balance(p[0] * a, p[1] * b, p[2] * c, out[k]);
	}
}

// hires_balance is linear in y, in the rate r of the one reaction between two species, and in the source.
static inline void hires_balance(const double *p, const double *y, double r, double source, double *restrict out) {
	out[0] = -p[0] * y[0] + 0.43 * y[1] + 8.32 * y[2] + source;
	out[1] = p[0] * y[0] - 8.75 * y[1];
	out[2] = -10.03 * y[2] + 0.43 * y[3] + 0.035 * y[4];
	out[3] = 8.32 * y[1] + p[0] * y[2] - 1.12 * y[3];
	out[4] = -1.745 * y[4] + 0.43 * y[5] + 0.43 * y[6];
	out[5] = -r + 0.69 * y[3] + p[0] * y[4] - 0.43 * y[5] + 0.69 * y[6];
	out[6] = r - 1.81 * y[6];
	out[7] = 1.81 * y[6] - r;
}

static void hires_rates(const double *p, const double *y, double *out) {
	hires_balance(p, y, p[1] * y[5] * y[7], p[2], out);
}

static void hires_jacobian(const double *p, const double *y, double *out) {
	double(*by)[8] = (double(*)[8])out, r5 = p[1] * y[7], r7 = p[1] * y[5];
	by[0][0] = -p[0], by[0][1] = p[0];
	by[1][0] = 0.43, by[1][1] = -8.75, by[1][3] = 8.32;
	by[2][0] = 8.32, by[2][2] = -10.03, by[2][3] = p[0];
	by[3][2] = 0.43, by[3][3] = -1.12, by[3][5] = 0.69;
	by[4][2] = 0.035, by[4][4] = -1.745, by[4][5] = p[0];
	by[5][4] = 0.43, by[5][5] = -r5 - 0.43, by[5][6] = r5, by[5][7] = -r5;
	by[6][4] = 0.43, by[6][5] = 0.69, by[6][6] = -1.81, by[6][7] = 1.81;
	by[7][5] = -r7, by[7][6] = r7, by[7][7] = -r7;
}

static void hires_tangents(const double *p, const double *y, double *const *s, double *const *out) {
	for (int k = 0; k < 3; k++) {
		double product = y[7] * s[k][5] + y[5] * s[k][7];
		if (k == 1) product += y[5] * y[7];
		hires_balance(p, s[k], p[1] * product, k == 2 ? p[2] : 0, out[k]);
	}
	out[0][0] -= p[0] * y[0], out[0][1] += p[0] * y[0], out[0][3] += p[0] * y[2], out[0][5] += p[0] * y[4];
}

static void vanderpol_rates(const double *p, const double *y, double *out) {
	out[0] = y[1], out[1] = p[0] * (1 - y[0] * y[0]) * y[1] - y[0];
}

static void vanderpol_jacobian(const double *p, const double *y, double *out) {
	out[1] = -2 * p[0] * y[0] * y[1] - 1;
	out[2] = 1, out[3] = p[0] * (1 - y[0] * y[0]);
}

static void vanderpol_tangents(const double *p, const double *y, double *const *s, double *const *out) {
	out[0][0] = s[0][1];
	out[0][1] = (-2 * p[0] * y[0] * y[1] - 1) * s[0][0] + p[0] * (1 - y[0] * y[0]) * (s[0][1] + y[1]);
}

static const struct equation equations[] = {
	{"robertson", 3, 3, {1}, 1e5, robertson_rates, robertson_jacobian, robertson_tangents},
	{"hires", 8, 3, {1, [7] = 0.0057}, 321.8122, hires_rates, hires_jacobian, hires_tangents},
	{"vanderpol", 2, 1, {2}, 2000, vanderpol_rates, vanderpol_jacobian, vanderpol_tangents},
};
