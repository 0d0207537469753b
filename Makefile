# make         build build/ptxrun; fetches nothing
# make demo    fetch what is missing, build, run two kernels on a sample image, and run a whole program
# make python  build the Python package in build/python, for $(PYTHON)
# make test    fetch what is missing, build, and run every test
# make bench   run the benchmarks
# make fuzz    fuzz the parsers; needs clang
# make deps    only fetch, into .deps/
# make lint    clang-format, clang-tidy, shellcheck, ruff and mypy
# make ptx     regenerate the PTX shipped for the built-in kernels
# make record  record the conformance set on this machine's GPU
# make docs    regenerate docs/options.md from the table of options
#
# make install, make uninstall   under DESTDIR and PREFIX; see docs/installing.md
# make dist, make deb            a source tarball, and a Debian package, in build/

BUILD ?= build
PREFIX ?= /usr/local
export PREFIX DESTDIR NO_NVRTC
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wvla -Wundef $(if $(WERROR),-Werror)
LANGUAGE := -std=c11 -D_GNU_SOURCE -Isrc -isystem $(BUILD)/generated
# The libraries for programs are linked from the same objects as the command.
SHAREABLE = $(if $(filter $(BUILD)/tests/%,$@),,-fPIC -fvisibility=hidden)
# Fusing a multiply and an add would change results that must match the card's.
ALL_CFLAGS = $(LANGUAGE) $(WARNINGS) -pthread -ffp-contract=off -fno-math-errno -fno-trapping-math $(SHAREABLE) \
	$(DEPS_CFLAGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(CFLAGS) -pthread $(DEPS_LDFLAGS) $(LDFLAGS)
LIBS = $(DEPS_LIBS) -lpng -lz -lm -ldl
DEPS := CC='$(CC)' NO_ISAL='$(NO_ISAL)' NO_JPEG='$(NO_JPEG)' NO_TIFF='$(NO_TIFF)' PTXRUN=$(BUILD)/ptxrun scripts/deps.sh
JOBS := $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
SUBMAKE = $(MAKE) --no-print-directory $(JOBS)

sources = $(sort $(wildcard $(addsuffix /*.c,$(1))))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

LIBRARY_SOURCES := $(call sources,$(filter-out src/cli% src/cuda% src/library%,$(wildcard src/* src/*/*)) src/device/cpu/native)
CLI_SOURCES := $(call sources,src/cli)
MANUAL_SOURCES := $(call sources,src/cli/manual) $(filter-out src/cli/main.c,$(CLI_SOURCES))
MANUALS := $(addprefix $(BUILD)/manual/,ptxrun.1 ptxrun.bash ptxrun.zsh options.md)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(call sources,tests/unit))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(call sources,tests/tools))
BENCHMARKS := $(patsubst %.c,$(BUILD)/%,$(call sources,bench))
BENCH_TOOLS := $(patsubst %.c,$(BUILD)/%,$(call sources,bench/tools))
TEST_LIBRARIES := $(patsubst %.c,$(BUILD)/%.so,$(call sources,tests/libraries))
BUILTINS :=  $(wildcard ptx/*.cu)
ASSETS := $(sort $(BUILTINS) $(wildcard ptx/*.ptx ptx/prelude/*) \
	$(shell find ptx/include ptx/host -type f 2>/dev/null))
PAGE_FILES := $(sort $(wildcard src/report/page/*))
NATIVE_PRELUDE := $(sort $(wildcard src/device/cpu/native/prelude/*))
# Whatever shapes a cached compilation.
COMPILER_FILES := $(filter-out %.ptx,$(ASSETS)) $(sort $(shell find src/ptx src/analysis src/compile src/device/cpu -type f))

.PHONY: all deps demo test test-programs bench lint format ptx record fuzz docs install uninstall dist deb clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/ptxrun $(BUILD)/installable/ptxrun $(MANUALS)

ifneq ($(filter-out deps demo test bench ptx record fuzz docs uninstall dist deb format clean,$(or $(MAKECMDGOALS),all)),)
include $(BUILD)/found.mk
endif

# Rewritten only when it would change, since everything is rebuilt then. A plain 'make install'
# keeps what the build found, because sudo drops variables such as CUDA_HOME.
$(BUILD)/found.mk: $(if $(MAKE_RESTARTS),,$(if $(filter-out install,$(or $(MAKECMDGOALS),all)),FORCE))
	@$(DEPS) check png cuda-headers
	@mkdir -p $(@D)
	@{ $(DEPS) flags; echo '# $(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(WERROR)'; } >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(BUILD)/%.o: %.c $(BUILD)/found.mk Makefile
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/assets.c: scripts/embed.sh $(ASSETS) $(PAGE_FILES) $(NATIVE_PRELUDE) $(COMPILER_FILES) ptx/. $(BUILD)/found.mk
	@scripts/embed.sh "$$(cat $(COMPILER_FILES) | cksum)" $(ASSETS) $(PAGE_FILES) $(NATIVE_PRELUDE) >$@

$(BUILD)/assets.o: $(BUILD)/assets.c
	@$(CC) $(ALL_CFLAGS) -c $< -o $@

$(BUILD)/libptxrun.a: $(call objects,$(LIBRARY_SOURCES)) $(BUILD)/assets.o
	@rm -f $@
	@$(AR) qcs $@ $^

# The one to install looks for fetched libraries where they are installed, not in the checkout.
$(BUILD)/installable/ptxrun: RPATH = $$ORIGIN/../lib/ptxrun
$(BUILD)/ptxrun $(BUILD)/installable/ptxrun: $(call objects,$(CLI_SOURCES)) $(BUILD)/libptxrun.a
	@mkdir -p $(@D)
	@echo "  LD  $@"
	@$(LINK) $^ $(LIBS) -o $@

$(BUILD)/make-manual: $(call objects,$(MANUAL_SOURCES)) $(BUILD)/libptxrun.a
	@$(LINK) $^ $(LIBS) -o $@

$(MANUALS): $(BUILD)/manual/%: packaging/%.in $(BUILD)/make-manual
	@mkdir -p $(@D)
	@$(BUILD)/make-manual $< >$@

$(UNIT_TESTS): %: %.o $(BUILD)/libptxrun.a
	@$(LINK) $^ -lcmocka $(LIBS) -o $@

# The tools are the tests' oracles, so they share no code with ptxrun.
$(TEST_TOOLS) $(BENCH_TOOLS): %: %.o
	@$(LINK) $^ $(LIBS) -o $@

$(TEST_LIBRARIES): $(BUILD)/%.so: %.c $(BUILD)/found.mk
	@mkdir -p $(@D)
	@$(CC) $(ALL_CFLAGS) -MMD -MP -fPIC -shared $< -ldl -o $@

$(BENCHMARKS): %: %.o $(BUILD)/libptxrun.a
	@$(LINK) $^ $(LIBS) -o $@

# The CPU device is held against the best that the compiler makes of plain C.
$(BUILD)/bench/cpu_kernels: $(BUILD)/bench/cpu/plain.o
$(BUILD)/bench/cpu/plain.o: ALL_CFLAGS += -O3 -march=native -ffp-contract=fast

include src/cuda/driver/driver.mk src/cuda/runtime/runtime.mk scripts/calls_page.mk
include src/library/library.mk python/python.mk
-include tests/fuzz/fuzz.mk

test-programs: all $(UNIT_TESTS) $(TEST_TOOLS) $(TEST_LIBRARIES) $(BENCHMARKS) $(BENCH_TOOLS)

deps:
	@$(DEPS) fetch png cuda-headers
	@[ -n '$(NO_ISAL)' ] || $(DEPS) fetch isal || echo 'deps: going on with libpng alone'
	@[ -n '$(NO_JPEG)' ] || $(DEPS) fetch jpeg || echo 'deps: going on without JPEG'
	@[ -n '$(NO_TIFF)' ] || $(DEPS) fetch tiff || echo 'deps: going on without TIFF'
	@$(SUBMAKE) all
	@$(DEPS) fetch nvrtc

demo: deps
	@scripts/demo.sh $(BUILD)

test: deps
	@$(DEPS) fetch cmocka bats
	@$(SUBMAKE) test-programs
	@tests/run.sh $(BUILD) '$(SUITES)'

bench: deps
	@$(SUBMAKE) $(BENCHMARKS) $(BENCH_TOOLS) $(TEST_TOOLS)
	@for benchmark in $(filter-out %/inflate,$(BENCHMARKS)); do $$benchmark || exit; done
	@python3 bench/peers.py $(BUILD)
	@python3 bench/programs.py $(BUILD)
	@python3 bench/frames.py $(BUILD)
	@python3 bench/kernels.py $(BUILD)
	@python3 bench/checks.py $(BUILD)
	@$(SUBMAKE) python-if-possible && $(PYTHON) bench/calls.py $(BUILD)

# The oldest NVRTC makes the PTX that the most drivers load.
ptx: deps
	@$(DEPS) fetch nvrtc-11.8
	@for name in $(BUILTINS:ptx/%.cu=%); do \
		PTXRUN_NVRTC=.deps/nvrtc-11.8 $(BUILD)/ptxrun compile $$name --arch sm_52 -o ptx/$$name.ptx || exit; done
	@$(SUBMAKE) all

fuzz: deps
	@tests/fuzz/run.sh $(BUILD)

record: deps
	@tests/conformance/record.sh $(BUILD)

docs: deps
	@cp $(BUILD)/manual/options.md $(BUILD)/manual/calls.md docs

install: all
	@scripts/install.sh install $(BUILD)

uninstall:
	@scripts/install.sh uninstall

dist:
	@scripts/package.sh dist $(BUILD)

deb: deps
	@scripts/package.sh deb $(BUILD)

# Whole programs and their headers are formatted as kernels are. They make mistakes on purpose, and are not tidied.
C_FILES = $(shell find include python src scripts tests bench -name '*.[ch]' ! -path 'tests/programs/*')
KERNEL_FILES = $(shell find ptx tests bench docs -type f '(' -name '*.cu' -o -name '*.cuh' -o -name '*.cpp' \
	-o -path 'ptx/include/*' -o -path 'ptx/*.[ch]' -o -path 'tests/programs/*.[ch]' ')')

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES))
	@clang-tidy --quiet $< -- $(LANGUAGE) $(DEPS_CFLAGS) 2>/dev/null
	@mkdir -p $(@D) && touch $@

lint: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))
	@clang-format --dry-run --Werror $(C_FILES) $(KERNEL_FILES)
	@shellcheck -x .ci/run packaging/ptxrun.bash.in $(shell find scripts tests bench -name '*.sh' -o -name '*.bash' -o -name '*.bats' -o -name '*.slurm')
	@ruff check -q bench python tests setup.py && ruff format -q --check bench python tests setup.py
	@mypy --cache-dir $(BUILD)/mypy --python-executable "$$(command -v $(PYTHON))" bench python/ptxrun tests/tools

format:
	@clang-format -i $(C_FILES) $(KERNEL_FILES)

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
