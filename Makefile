# Short names for the usual jobs. CMake does the work; see CMakePresets.json.
#
#   make            build build/bin/juml and the libraries
#   make demo       cluster and classify the sample data on several ranks
#   make test       run the tests (CTEST_FLAGS='-R kmeans' chooses some)
#   make test-long  run the few that take long, such as installing with pip
#   make sanitize   run the tests under AddressSanitizer and UndefinedBehaviorSanitizer
#   make lint       run the linters
#   make bench      time juml beside its peers (BENCH_FLAGS=--help)
#   make simulate   build the programs of bench/simulated, which run on many ranks under SimGrid
#   make reference  write the C interface's reference to build/reference.html
#   make install    install under PREFIX
#
# Each first installs the packages that it lacks, unless SETUP=no.

PREFIX ?= /usr/local
SETUP ?= yes
# The tests fail if one of these is absent.
export JUML_TEST_BACKENDS ?= cpu,opencl
JOBS ?= $(shell nproc)

configure = cmake --preset $(1) --log-level=WARNING $(CMAKE_FLAGS)
compile = cmake --build --parallel $(JOBS) --preset
setup = test "$(SETUP)" = no || tools/setup.sh
# A test spends part of its time asleep, so one more runs than there are cores.
run_tests = ctest --parallel $$(($(JOBS) + 1)) $(CTEST_FLAGS) --preset

.PHONY: all demo test test-long sanitize lint bench simulate reference install clean
.NOTPARALLEL:

all: setup-build
	$(call configure,release)
	$(compile) product

demo: all
	$(compile) release --target demo

test: programs-release
	$(run_tests) release --output-junit ctest.xml

test-long: programs-release
	$(run_tests) long --output-junit ctest_long.xml

sanitize: programs-sanitize
	$(run_tests) sanitize --output-junit ctest.xml

# All that a preset's tests need. pip works while the compiler does.
programs-%:
	@$(setup) test --no-python
	@{ $(setup) test; } & $(call configure,$*) && $(compile) $*; built=$$?; wait $$! && exit $$built

lint: setup-lint
	$(call configure,release)
	tools/lint.sh

bench: all setup-bench
	.venv/bin/python -m bench $(BENCH_FLAGS)

simulate: setup-bench
	$(call configure,simulate)
	$(compile) simulate

reference: setup-build
	$(call configure,release)
	$(compile) release --target reference

install: all
	cmake --install build --prefix "$(PREFIX)"

clean:
	rm -rf build build-sanitize build-simulate

setup-%:
	@$(setup) $*
