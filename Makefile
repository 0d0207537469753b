# make         build build/ptxrun; fetches nothing
# make demo    fetch what is missing, build, and run two kernels on a sample image
# make test    fetch what is missing, build, and run every test
# make bench   run the benchmarks
# make fuzz    fuzz the parsers; needs clang
# make deps    only fetch, into .deps/
# make lint    clang-format, clang-tidy, shellcheck, ruff and mypy
# make ptx     regenerate the PTX shipped for the built-in kernels
# make record  record the conformance set on this machine's GPU

BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wvla -Wundef $(if $(WERROR),-Werror)
LANGUAGE := -std=c11 -D_GNU_SOURCE -Isrc
# Fusing a multiply and an add would change results that must match the card's.
ALL_CFLAGS = $(LANGUAGE) $(WARNINGS) -pthread -ffp-contract=off -fno-math-errno -fno-trapping-math $(DEPS_CFLAGS) \
	$(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(CFLAGS) -pthread $(DEPS_LDFLAGS) $(LDFLAGS)
LIBS = $(DEPS_LIBS) -lpng -lz -lm -ldl
DEPS := CC='$(CC)' NO_ISAL='$(NO_ISAL)' PTXRUN=$(BUILD)/ptxrun scripts/deps.sh
JOBS := $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
SUBMAKE = $(MAKE) --no-print-directory $(JOBS)

sources = $(sort $(wildcard $(addsuffix /*.c,$(1))))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

LIBRARY_SOURCES := $(call sources,$(filter-out src/cli,$(wildcard src/* src/device/*)))
CLI_SOURCES := $(call sources,src/cli)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(call sources,tests/unit))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(call sources,tests/tools))
BENCHMARKS := $(patsubst %.c,$(BUILD)/%,$(call sources,bench))
BENCH_TOOLS := $(patsubst %.c,$(BUILD)/%,$(call sources,bench/tools))
TEST_LIBRARIES := $(patsubst %.c,$(BUILD)/%.so,$(call sources,tests/libraries))
BUILTINS :=  $(wildcard ptx/*.cu)
ASSETS := $(sort $(BUILTINS) $(wildcard ptx/*.ptx ptx/prelude/*) \
	$(shell find ptx/include -type f 2>/dev/null))
# Whatever shapes a cached compilation.
COMPILER_FILES := $(filter-out %.ptx,$(ASSETS)) $(wildcard src/compile/* src/kernel/*)

.PHONY: all deps demo test test-programs bench lint format ptx record fuzz clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/ptxrun

ifneq ($(filter-out deps demo test bench ptx record fuzz format clean,$(or $(MAKECMDGOALS),all)),)
include $(BUILD)/found.mk
endif

# Rewritten only when it would change, since everything is rebuilt then.
$(BUILD)/found.mk: $(if $(MAKE_RESTARTS),,FORCE)
	@$(DEPS) check png cuda-headers
	@mkdir -p $(@D)
	@{ $(DEPS) flags; echo '# $(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(WERROR)'; } >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(BUILD)/%.o: %.c $(BUILD)/found.mk Makefile
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/assets.c: scripts/embed.sh $(ASSETS) $(COMPILER_FILES) ptx/. $(BUILD)/found.mk
	@scripts/embed.sh "$$(cat $(COMPILER_FILES) | cksum)" $(ASSETS) >$@

$(BUILD)/assets.o: $(BUILD)/assets.c
	@$(CC) $(ALL_CFLAGS) -c $< -o $@

$(BUILD)/libptxrun.a: $(call objects,$(LIBRARY_SOURCES)) $(BUILD)/assets.o
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/ptxrun: $(call objects,$(CLI_SOURCES)) $(BUILD)/libptxrun.a
	@echo "  LD  $@"
	@$(LINK) $^ $(LIBS) -o $@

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

-include tests/fuzz/fuzz.mk

test-programs: $(BUILD)/ptxrun $(UNIT_TESTS) $(TEST_TOOLS) $(TEST_LIBRARIES) $(BENCHMARKS) $(BENCH_TOOLS)

deps:
	@$(DEPS) fetch png cuda-headers
	@[ -n '$(NO_ISAL)' ] || $(DEPS) fetch isal || echo 'deps: going on with libpng alone'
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
	@for benchmark in $(BENCHMARKS); do $$benchmark || exit; done
	@python3 bench/peers.py $(BUILD)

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

C_FILES = $(shell find src tests bench -name '*.[ch]')
KERNEL_FILES = $(shell find ptx tests bench docs -name '*.cu' -o -name '*.cuh' -o -path 'ptx/include/*' -type f)

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES))
	@clang-tidy --quiet $< -- $(LANGUAGE) $(DEPS_CFLAGS) 2>/dev/null
	@mkdir -p $(@D) && touch $@

lint: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))
	@clang-format --dry-run --Werror $(C_FILES) $(KERNEL_FILES)
	@shellcheck -x .ci/run $(shell find scripts tests bench -name '*.sh' -o -name '*.bash' -o -name '*.bats' -o -name '*.slurm')
	@ruff check -q bench && ruff format -q --check bench && mypy --cache-dir $(BUILD)/mypy bench

format:
	@clang-format -i $(C_FILES) $(KERNEL_FILES)

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
