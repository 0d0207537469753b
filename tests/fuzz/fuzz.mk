# The fuzz targets, linked twice: with libFuzzer by run.sh, and with cmocka by `make test`.

# Argument files are read by the command line's code, so that comes too, with its main hidden.
$(BUILD)/tests/fuzz/commands.o: $(BUILD)/src/cli/main.o
	@mkdir -p $(@D)
	@objcopy --localize-symbol=main $< $@

FUZZ_OBJECTS := $(BUILD)/tests/fuzz/commands.o \
	$(call objects,$(filter-out %/main.c,$(call sources,tests/fuzz) $(CLI_SOURCES)))
FUZZ_PROGRAMS := $(BUILD)/fuzzer $(BUILD)/tests/unit/fuzz

$(FUZZ_PROGRAMS): $(FUZZ_OBJECTS)
# The source target stands in for NVRTC.
$(FUZZ_PROGRAMS): private LIBS := $(BUILD)/libptxrun.a -Wl,--wrap=nvrtc_compile $(LIBS)

$(BUILD)/fuzzer: $(BUILD)/tests/fuzz/main.o $(BUILD)/libptxrun.a
	@$(LINK) -fsanitize=fuzzer $^ $(LIBS) -o $@
