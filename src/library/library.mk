# libptxrun as programs get it, in $(BUILD)/lib. $(BUILD)/libptxrun.a is the engine's objects alone.
PUBLIC := $(BUILD)/lib
PUBLIC_SOURCES := $(filter-out %/nvrtc_main.c,$(call sources,src/library))
PUBLIC_SHARED := $(PUBLIC)/libptxrun.so.0
NVRTC_PROGRAM := $(PUBLIC)/ptxrun/ptxrun-nvrtc

all: $(PUBLIC_SHARED) $(PUBLIC)/libptxrun.a $(NVRTC_PROGRAM) $(BUILD)/installable/libptxrun.so.0

$(call objects,$(PUBLIC_SOURCES)) $(PUBLIC_SOURCES:%.c=$(BUILD)/tidy/%.ok): LANGUAGE += -Iinclude

# One object, in which every name but the header's is local, so that none can clash with a program's.
$(BUILD)/public.o: $(call objects,$(PUBLIC_SOURCES) $(filter-out src/cli/main.c,$(CLI_SOURCES))) $(BUILD)/libptxrun.a
	@$(CC) -r -nostdlib $^ -o $@
	@objcopy --localize-hidden $@

$(PUBLIC)/libptxrun.a: $(BUILD)/public.o
	@mkdir -p $(@D) && rm -f $@
	@$(AR) qcs $@ $^

# A fetched development package may lack the library that its link names, which the system then has.
# The linker would take the archive, whose code cannot go into a shared library.
dangling = $(shell for link in .deps/root/usr/lib/*/$(1); do [ ! -L "$$link" ] || [ -e "$$link" ] || echo yes; done)
SHARED_LIBS = $(DEPS_LIBS) $(if $(call dangling,libpng16.so),-l:libpng16.so.16,-lpng) \
	$(if $(call dangling,libz.so),-l:libz.so.1,-lz) -lm -ldl

$(BUILD)/installable/libptxrun.so.0: RPATH = $$ORIGIN/ptxrun
$(PUBLIC_SHARED) $(BUILD)/installable/libptxrun.so.0: $(BUILD)/public.o
	@mkdir -p $(@D)
	@echo "  LD  $@"
	@echo '{ global: ptxrun_*; local: *; };' >$@.map
	@$(LINK) -shared -Wl,-soname,$(@F),--version-script,$@.map $^ $(SHARED_LIBS) -o $@
	@rm $@.map && ln -sf $(@F) $(@:.0=)

$(NVRTC_PROGRAM): $(call objects,src/library/nvrtc_main.c src/compile/nvrtc_server.c) $(BUILD)/libptxrun.a
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ -lm -ldl -o $@
