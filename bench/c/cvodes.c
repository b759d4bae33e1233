// cvodes SOLVES EQUATION METHOD [once] solves one of the equations of stiff.h by CVODES's BDF method. Its input is the relative
// and the absolute tolerance, and then the parameters of each solve. With once, it times a single call.
//
// The method value gives each final state. The methods forward and adjoint give its first element's derivatives by the
// parameters, each times its parameter. All memory is kept from one solve to the next.
#include <cvodes/cvodes.h>
#include <nvector/nvector_serial.h>
#include <string.h>
#include <sunlinsol/sunlinsol_dense.h>

#include "peer.h"
#include "stiff.h"

// More steps than any solve takes, so that the adjoint keeps the whole solution and never solves again from a checkpoint.
enum { most_steps = 50000 };

static const struct equation *equation;
static const double *tolerances, *parameters, *p;
static long solves, width;
static double *results;
static void (*solve)(double *result);

static SUNContext context;
static void *solver;
static N_Vector state, *sensitivities, costate, gradient;
static int backward = -1;

static void check(int flag) {
	if (flag < 0) fail(CVodeGetReturnFlagName(flag));
}

static N_Vector zeros(int n) {
	N_Vector v = N_VNew_Serial(n, context);
	if (!v) fail("out of memory");
	check(N_VEnableFusedOps_Serial(v, SUNTRUE));
	N_VConst(0, v);
	return v;
}

static int rates(double t, N_Vector y, N_Vector out, void *user) {
	equation->rates(p, NV_DATA_S(y), NV_DATA_S(out));
	return 0;
}

static int jacobian(double t, N_Vector y, N_Vector f, SUNMatrix out, void *user, N_Vector a, N_Vector b, N_Vector c) {
	equation->jacobian(p, NV_DATA_S(y), SM_DATA_D(out));
	return 0;
}

static int tangents(int n, double t, N_Vector y, N_Vector f, N_Vector *s, N_Vector *out, void *user, N_Vector a, N_Vector b) {
	double *from[most_parameters], *to[most_parameters];
	for (int k = 0; k < n; k++) from[k] = NV_DATA_S(s[k]), to[k] = NV_DATA_S(out[k]);
	equation->tangents(p, NV_DATA_S(y), from, to);
	return 0;
}

static double minus_dot(const double *x, N_Vector lambda) {
	double sum = 0;
	for (int i = 0; i < equation->states; i++) sum -= x[i] * NV_Ith_S(lambda, i);
	return sum;
}

static void fill_jacobian(N_Vector y, double *columns) {
	memset(columns, 0, equation->states * equation->states * sizeof *columns);
	equation->jacobian(p, NV_DATA_S(y), columns);
}

static int costate_rates(double t, N_Vector y, N_Vector lambda, N_Vector out, void *user) {
	double columns[most_states * most_states];
	fill_jacobian(y, columns);
	for (int i = 0, n = equation->states; i < n; i++) NV_Ith_S(out, i) = minus_dot(columns + i * n, lambda);
	return 0;
}

static int costate_jacobian(double t, N_Vector y, N_Vector lambda, N_Vector f, SUNMatrix out, void *user, N_Vector a, N_Vector b, N_Vector c) {
	double columns[most_states * most_states];
	fill_jacobian(y, columns);
	for (int i = 0, n = equation->states; i < n; i++)
		for (int j = 0; j < n; j++) SM_ELEMENT_D(out, i, j) = -columns[i * n + j];
	return 0;
}

// The rates of sensitivities that are 0 are the derivatives of the rates by the parameters.
static int gradient_rates(double t, N_Vector y, N_Vector lambda, N_Vector out, void *user) {
	static double none[most_states];
	double by[most_parameters][most_states];
	equation->tangents(p, NV_DATA_S(y), (double *[]){none, none, none}, (double *[]){by[0], by[1], by[2]});
	for (int k = 0; k < equation->parameters; k++) NV_Ith_S(out, k) = minus_dot(by[k], lambda);
	return 0;
}

static void restart(void) {
	memcpy(NV_DATA_S(state), equation->start, equation->states * sizeof(double));
	check(CVodeReInit(solver, 0, state));
}

static void solve_value(double *result) {
	double t;
	restart();
	check(CVode(solver, equation->end, state, &t, CV_NORMAL));
	memcpy(result, NV_DATA_S(state), width * sizeof *result);
}

static void solve_forward(double *result) {
	double t;
	restart();
	for (int k = 0; k < width; k++) N_VConst(0, sensitivities[k]);
	check(CVodeSensReInit(solver, CV_SIMULTANEOUS, sensitivities));
	check(CVode(solver, equation->end, state, &t, CV_NORMAL));
	check(CVodeGetSens(solver, &t, sensitivities));
	for (int k = 0; k < width; k++) result[k] = NV_Ith_S(sensitivities[k], 0);
}

// The backward problem can be made only after a forward solve.
static void set_up_backward(void) {
	SUNMatrix matrix = SUNDenseMatrix(equation->states, equation->states, context);
	check(CVodeCreateB(solver, CV_BDF, &backward));
	check(CVodeInitB(solver, backward, costate_rates, equation->end, costate));
	check(CVodeSStolerancesB(solver, backward, tolerances[0], tolerances[1]));
	check(CVodeSetMaxNumStepsB(solver, backward, most_steps));
	check(CVodeSetLinearSolverB(solver, backward, SUNLinSol_Dense(costate, matrix, context), matrix));
	check(CVodeSetJacFnB(solver, backward, costate_jacobian));
	check(CVodeQuadInitB(solver, backward, gradient_rates, gradient));
	check(CVodeQuadSStolerancesB(solver, backward, tolerances[0], tolerances[1]));
	check(CVodeSetQuadErrConB(solver, backward, SUNTRUE));
}

static void solve_adjoint(double *result) {
	double t;
	int checkpoints;
	restart();
	check(CVodeAdjReInit(solver));
	check(CVodeF(solver, equation->end, state, &t, CV_NORMAL, &checkpoints));
	N_VConst(0, gradient);
	N_VConst(0, costate);
	NV_Ith_S(costate, 0) = 1;
	if (backward < 0) set_up_backward();
	check(CVodeReInitB(solver, backward, equation->end, costate));
	check(CVodeQuadReInitB(solver, backward, gradient));
	check(CVodeB(solver, 0, CV_NORMAL));
	check(CVodeGetQuadB(solver, backward, &t, gradient));
	memcpy(result, NV_DATA_S(gradient), width * sizeof *result);
}

static void set_up(const char *method) {
	check(SUNContext_Create(SUN_COMM_NULL, &context));
	state = zeros(equation->states);
	solver = CVodeCreate(CV_BDF, context);
	SUNMatrix matrix = SUNDenseMatrix(equation->states, equation->states, context);
	check(CVodeInit(solver, rates, 0, state));
	check(CVodeSStolerances(solver, tolerances[0], tolerances[1]));
	check(CVodeSetMaxNumSteps(solver, most_steps));
	check(CVodeSetLinearSolver(solver, SUNLinSol_Dense(state, matrix, context), matrix));
	check(CVodeSetJacFn(solver, jacobian));

	width = equation->parameters;
	if (strcmp(method, "value") == 0) {
		solve = solve_value, width = equation->states;
	} else if (strcmp(method, "forward") == 0) {
		// For a given error in these gradients, a staggered corrector is slower, and so is putting the sensitivities in the error test.
		solve = solve_forward;
		sensitivities = allocate(width * sizeof *sensitivities);
		for (int k = 0; k < width; k++) sensitivities[k] = zeros(equation->states);
		check(CVodeSensInit(solver, width, CV_SIMULTANEOUS, tangents, sensitivities));
		check(CVodeSensEEtolerances(solver));
	} else if (strcmp(method, "adjoint") == 0) {
		solve = solve_adjoint, costate = zeros(equation->states), gradient = zeros(width);
		check(CVodeAdjInit(solver, most_steps, CV_HERMITE));
	} else {
		fail("the method must be value, forward or adjoint");
	}
}

static void run(void) {
	for (long i = 0; i < solves; i++) {
		p = parameters + i * equation->parameters;
		solve(results + i * width);
	}
}

static double once_ns(void) {
	double start = now_ns();
	run();
	return now_ns() - start;
}

int main(int argc, char **argv) {
	if (argc != 4 && (argc != 5 || strcmp(argv[4], "once") != 0)) fail("usage: cvodes SOLVES EQUATION METHOD [once]");
	solves = positive(argv[1]);
	for (size_t i = 0; i < sizeof equations / sizeof *equations; i++)
		if (strcmp(argv[2], equations[i].name) == 0) equation = &equations[i];
	if (!equation) fail("stiff.h has no such equation");
	tolerances = receive(2 * sizeof *tolerances);
	parameters = receive(solves * equation->parameters * sizeof *parameters);
	set_up(argv[3]);
	results = allocate(solves * width * sizeof *results);
	emit(argc == 5 ? once_ns() : brief_ns(run));
	for (long i = 0; i < solves * width; i++) emit(results[i]);
}
