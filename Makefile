# Each target installs what it lacks, and says so.

MODULES := . examples bench
# These need Apache Beam, which takes a minute to compile, and so are no part of make test.
BEAM_MODULES := aotbeam examples/cluster
PYTHON := .tools/python/bin
OLD_JAX := .tools/old-jax
LINT := $(CURDIR)/.tools/lint/bin/golangci-lint
BLAS := $(CURDIR)/.tools/blas
SUNDIALS := $(CURDIR)/.tools/sundials
CMDSTAN := $(CURDIR)/.tools/cmdstan
PTXAS := $(CURDIR)/.tools/ptxas/bin/ptxas

# Starts a recipe's line, to ask for the long tests. The shell looks for ptxas, because an earlier line may have installed it.
LONG = export AOTC_TEST_LONG=1; if [ -x "$(PTXAS)" ]; then export AOTC_PTXAS="$${AOTC_PTXAS:-$(PTXAS)}"; fi

# Flags of go test. The quick and the long tests have the same, so that they share cached results.
TEST_FLAGS ?= -timeout 30m

# Where the tests keep what LLVM and ptxas made of each kernel. Inside the module, it would spoil Go's cache of their results.
export AOTC_TEST_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/aotc-tests

# These test calls, cancellation and callbacks, and so are also run on arm64 and as plain Go.
CALL_TESTS := ./five ./internal/probe
# Generated packages as users have stored them.
KEPT := ./testdata/format1/... ./testdata/format2/... ./testdata/format3/... ./testdata/format4/... ./testdata/format5/...
HERE = --target $$(go env GOHOSTARCH)

# For `make check-platforms`: go (plain Go, here), neon (native arm64), or any GOARCH, which runs plain Go.
PLATFORMS ?= go neon 386 arm arm64 mips riscv64 s390x wasm

# Holds gradbench/cases, nist, solvers/posteriors and stablehlo: data that is not ours, and is never committed.
OUTSIDE_DATA ?= ../shared
# How many of StableHLO's 1,142 programs are compiled as well as interpreted. They are drawn with a fixed seed.
COMPILED ?= 200

# The length of `make property` and `make growth`: BATCHES of 250 programs, JOBS at a time.
BATCHES ?= 4
JOBS ?= 2

# How long `make fuzz` spends on each target.
FUZZTIME ?= 30s

# For `make bench`: flags of bin/bench, and more GradBench tools, each a shell command (quoted if it has spaces).
BENCH_FLAGS ?=
PEERS ?=
# The release that its build rows compare with.
RELEASE := 5a5f958

.PHONY: demo test check check-long check-sim check-beam generate generate-cluster imported stiff constrained bench bin/aotc peers gpu-check example property growth fuzz check-llvm check-platforms check-outside accuracy lint tables references jax-references clean

demo: ## compile the five programs, link them statically, and run them
	@scripts/need llvm
	cd examples && go generate ./five && CGO_ENABLED=0 go build -o ../bin/demo ./five/cmd/demo
	bin/demo

example: ## compile and run one of examples/: make example NAME=curvefit
	@[ -f "examples/$(NAME)/main.go" ] || { echo "give NAME= one of:" $$(dirname examples/*/main.go | cut -d/ -f2) >&2; exit 2; }
	@scripts/need llvm
	@mkdir -p bin
	cd examples/$(NAME) && go tool aotc build $(HERE) ./...
	$(if $(wildcard examples/$(NAME)/go.mod),cd examples/$(NAME) && go run .,cd examples && go run ./$(NAME))

# Vetting is left to check-long and lint: from a cold cache it would analyse every dependency.
test: generate ## run the quick tests, which need only LLVM and a C compiler
	@scripts/need cc
	set -e; for module in $(MODULES); do go -C $$module test -vet=off $(TEST_FLAGS) ./...; done
	go test -vet=off $(TEST_FLAGS) $(KEPT)

check: check-long check-llvm check-sim check-beam $(if $(wildcard $(OUTSIDE_DATA)),check-outside) ## run all the longer checks
	@[ -d "$(OUTSIDE_DATA)" ] || echo "$(OUTSIDE_DATA) is absent, so the checks against outside data did not run"

# After make test, Go's cache answers for each package whose tests never look at AOTC_TEST_LONG.
check-long: generate ## run every test in full: with ptxas, under emulators, sanitizers and the race detector
	@scripts/need cc c++ ptxas emulators python oldest-python cacher
	set -e; $(LONG); for module in $(MODULES); do go -C $$module test $(TEST_FLAGS) ./...; done
	$(LONG); go test $(TEST_FLAGS) $(KEPT)
	go test -tags purego $(KEPT)
	GOARCH=arm64 go test -exec 'qemu-aarch64 -L /usr/aarch64-linux-gnu' -skip BuildingAgain $(KEPT)
	GOARCH=arm64 go -C examples test -exec qemu-aarch64 $(CALL_TESTS)
	go -C examples test -race -tags purego $(CALL_TESTS)

generate: ## write the generated packages of the examples and benchmarks
	@scripts/need llvm
	cd examples && go tool aotc build $(HERE) ./... && go tool aotc build $(CALL_TESTS)
	cd bench && go tool aotc build $(HERE) ./...

generate-cluster:
	@scripts/need llvm
	cd examples/cluster && go tool aotc build $(HERE) ./...

check-beam: generate-cluster ## test aotbeam, its example and its page of the manual, on Prism
	set -e; for module in $(BEAM_MODULES); do go -C $$module test -vet=off $(TEST_FLAGS) ./...; done
	AOTC_TEST_BEAM=1 go test -vet=off -count 1 $(TEST_FLAGS) -run TestClusterPage ./cmd/aotc

bin/gradbench bin/bench: generate ## build the GradBench tool, or the benchmarks
	CGO_ENABLED=0 go -C bench build -tags imported,stiff,constrained -o ../$@ ./cmd/$(@F)

# The underscore keeps the folder out of ./..., so that only the benchmarks need JAX.
bin/bench: imported
imported: ## export the JAX side of the workloads, and import and compile it
	@scripts/need llvm python
	$(PYTHON)/python -B bench/export_workloads.py bench/_imported
	cd bench && go tool aotc import _imported/*.jax && go tool aotc build $(HERE) ./_imported

bin/bench: stiff
stiff: ## compile the benchmarks' stiff equations
	@scripts/need llvm
	cd bench && go tool aotc build $(HERE) ./_stiff

bin/bench: constrained
constrained: ## compile the benchmarks' constrained problems
	@scripts/need llvm
	cd bench && go tool aotc build $(HERE) ./_constrained

bench: bin/bench bin/aotc peers .tools/release/bin/aotc ## compare aotc with its peers, against each target
	bin/bench -outside $(OUTSIDE_DATA) $(BENCH_FLAGS) $(PEERS)

bin/aotc:
	go build -o $@ ./cmd/aotc

.tools/release/bin/aotc:
	mkdir -p .tools/release && git archive $(RELEASE) | tar -x -C .tools/release
	go -C .tools/release build -o bin/aotc ./cmd/aotc

# Stan's models are built only if there is data for them.
STAN_MODELS = $(patsubst $(OUTSIDE_DATA)/solvers/posteriors/%.json,bin/stan/%,$(wildcard $(OUTSIDE_DATA)/solvers/posteriors/*.json))

peers: $(STAN_MODELS) $(addprefix bin/c/,cvodes gemm lapack muladd read rosenbrock) ## build or install what bin/bench compares with
	@scripts/need python onnx casadi

bin/c/rosenbrock: bench/c/lbfgs.c
bin/c/muladd bin/c/read: C_LIBS = -fopenmp
bin/c/gemm bin/c/lapack: C_NEEDS = blas
bin/c/gemm bin/c/lapack: C_LIBS = -I$(BLAS)/include -I/usr/include/openblas -L$(BLAS)/lib -Wl,-rpath,$(BLAS)/lib -lopenblas
bin/c/cvodes: C_NEEDS = sundials
# CVODES fixes the parameters of the functions that it calls.
bin/c/cvodes: C_LIBS = -Wno-unused-parameter -I$(SUNDIALS)/include -L$(SUNDIALS)/lib -Wl,-rpath,$(SUNDIALS)/lib -lsundials_cvodes -lsundials_core

bin/c/%: bench/c/%.c $(wildcard bench/c/*.h)
	@scripts/need cc $(C_NEEDS)
	@mkdir -p $(@D)
	$(CC) -O3 -march=native -Wall -Wextra -o $@ $(filter %.c,$^) $(C_LIBS) -lm

bin/stan/%: bench/stan/%.stan
	@scripts/need cmdstan
	mkdir -p $(@D) && cp $< $(@D)
	micromamba run -p $(CMDSTAN) make -s -C $(CMDSTAN)/bin/cmdstan STAN_NO_RANGE_CHECKS=true CXXFLAGS_OPTIM=-march=native STANCFLAGS=--O1 $(abspath $@)

gpu-check: ## build bin/gpu-check, a folder to copy to a Linux machine that has a GPU; run the gpu-check in it
	@scripts/need llvm
	rm -rf bin/gpu-check
	CGO_ENABLED=0 GOOS=linux go build -trimpath -ldflags=-s -o bin/gpu-check/ ./internal/test/gpucheck/cmd/gpu-check
	go run ./internal/test/gpucheck/cmd/pack ./bench/workloads bin/gpu-check "$$(git describe --always --dirty || echo unknown)"
	cp internal/test/gpucheck/peer.py $(addprefix bench/,workloads_jax.py library_peer.py peer_protocol.py) bin/gpu-check/
	scripts/need ptxas && [ -x "$(PTXAS)" ] && cp "$(PTXAS)" bin/gpu-check/ || \
		echo "the folder has no ptxas, so cubins will be tried only if the other machine has one"
	@size=$$(du -sk bin/gpu-check | cut -f1); echo "bin/gpu-check holds $$size KiB"; \
		[ $$size -lt 58593 ] || { echo "that is more than 60 MB" >&2; exit 1; }

check-sim: gpu-check ## run bin/gpu-check in the executor, which is the one run of its JAX peer
	@scripts/need python
	bin/gpu-check/gpu-check -sim -random 0 -python $(PYTHON)/python

property: ## check random programs for as long as asked; AOTC_TEST_LONG=1 adds ptxas and arm64
	@scripts/need llvm
	go test -c -o bin/property ./runtime/native
	seq $(BATCHES) | xargs -P $(JOBS) -I{} bin/property -test.run RandomPrograms -test.v -test.timeout 0 \
		-rapid.checks 250 -rapid.seed {}000000 -rapid.nofailfile

growth: ## check that random loops of updates cost no more than they do as written
	@scripts/need llvm
	go test -c -o bin/growth ./passes
	seq 1 250 $$((250 * $(BATCHES))) | xargs -P $(JOBS) -I{} bin/growth -test.run 'TestGrowth$$' -test.timeout 0 \
		-growth.programs 250 -growth.seed {}

fuzz: ## fuzz each parser; a finding is saved under testdata/fuzz, where it becomes a test
	set -e; for file in $$(git grep -l '^func Fuzz' -- '*_test.go'); do \
		for target in $$(sed -n 's/^func \(Fuzz[A-Za-z0-9]*\).*/\1/p' $$file); do \
			echo "$$file: $$target"; \
			go -C $$(dirname $$file) test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s -parallel $(JOBS); \
		done; \
	done

check-llvm: ## run the five programs and edge values through the oldest and the newest LLVM that can be installed
	@scripts/need emulators
	set -e; $(LONG); dirs=$$(scripts/need llvm-range); for dir in $$dirs; do \
		echo $$dir; AOTC_LLVM=$$dir go test ./codegen; \
	done

check-platforms: ## run the five programs, edge values and some random programs on each of PLATFORMS
	@scripts/need llvm emulators node
	AOTC_TEST_PLATFORMS='$(PLATFORMS)' go test -timeout 0 ./codegen
	AOTC_TEST_PLATFORMS='$(PLATFORMS)' go test -timeout 0 ./runtime/native -run RandomPrograms -rapid.checks 20

check-outside: generate ## compare with GradBench's recorded cases, NIST's certified fits, posteriordb's answers and StableHLO's own tests
	@scripts/need ptxas
	OUTSIDE_DATA=$(abspath $(OUTSIDE_DATA)) go -C bench test -count 1 -tags cases -v ./gradbench/... ./internal/posterior
	OUTSIDE_DATA=$(abspath $(OUTSIDE_DATA)) go -C examples test -count 1 -tags cases -v -run Certified ./curvefit
	$(LONG); OUTSIDE_DATA=$(abspath $(OUTSIDE_DATA)) go test -count 1 -tags cases -run GradBenchCases ./ptx
	OUTSIDE_DATA=$(abspath $(OUTSIDE_DATA)) go test -count 1 -timeout 30m -tags cases ./frontend/internal/hlo -stablehlo.compiled $(COMPILED)

accuracy: ## measure the elementary functions against mpmath
	@scripts/need llvm python
	mkdir -p bin && $(PYTHON)/python testdata/reference/elementary.py 20000 > bin/elementary.txt
	$(LONG); go test ./frontend -run ElementaryFunctions -v -elementary ../bin/elementary.txt > bin/accuracy.txt; \
		status=$$?; grep -E 'ulp|^(ok|FAIL)' bin/accuracy.txt | sort; exit $$status

# The linter's cache holds paths, but is keyed by content. Shared with another checkout, it would report that one's files.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/.tools/lint/cache
# The analysers spend much of their time collecting garbage, unless they may take a few GiB.
lint: export GOGC = 400
lint: export GOMEMLIMIT = 3GiB
lint: generate generate-cluster ## vet and lint all Go and Python code
	@scripts/need lint python
	set -e; for module in $(MODULES); do (cd $$module; go build ./...; go vet -tags cases ./...; $(LINT) run); done
	set -e; for module in $(BEAM_MODULES); do (cd $$module; go build ./...; go vet -tags norunners ./...; $(LINT) run --build-tags norunners); done
	$(LINT) run $(KEPT)
	$(PYTHON)/ruff check --no-cache .
	$(PYTHON)/mypy --cache-dir .tools/mypy $$(git ls-files '*.py')

tables: ## derive the polynomial coefficients again
	@scripts/need python
	$(PYTHON)/python passes/internal/elementary/coefficients.py > passes/internal/elementary/coefficients.go

references: ## make the tests' reference values again
	@scripts/need python safetensors
	$(PYTHON)/python testdata/reference/ops.py > testdata/reference/ops.jsonl
	$(PYTHON)/python testdata/reference/elementary.py 100 > testdata/reference/elementary.txt
	$(PYTHON)/python testdata/reference/expm.py > testdata/reference/expm.jsonl
	$(PYTHON)/python testdata/reference/densities.py > testdata/reference/densities.jsonl
	$(PYTHON)/python testdata/reference/samplers.py samplers > testdata/reference/samplers.jsonl
	$(PYTHON)/python testdata/reference/samplers.py gamma_slopes > testdata/reference/gamma_slopes.jsonl
	$(PYTHON)/python testdata/reference/diagnostics.py > testdata/reference/diagnostics.jsonl
	$(PYTHON)/python testdata/reference/numpy_files.py testdata/numpy
	$(PYTHON)/python testdata/import/import_files.py testdata/import
	$(PYTHON)/python testdata/reference/weight_files.py testdata/weights runtime/weights/testdata

jax-references: ## export the importer's test programs again, from the newest JAX and from 0.9
	@scripts/need python old-jax
	$(PYTHON)/python -B testdata/jax/special.py
	set -e; for module in everyday operations libraries; do \
		MORE_PACKAGES=$(OLD_JAX)/lib/python3.12/site-packages $(PYTHON)/python -B testdata/jax/record.py $$module; \
		$(OLD_JAX)/bin/python -B testdata/jax/record.py $$module -0.9; \
	done

clean:
	rm -rf bin bench/_imported $$(find examples bench -type d -name '*gen')
