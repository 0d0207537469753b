# The Python package, whole in $(BUILD)/python: PYTHONPATH may name that, and setup.py packs it.
PYTHON ?= $(firstword $(foreach each,python3 /usr/bin/python3,$(if $(call suits,$(each)),$(each))) python3)
suits = $(shell $(1) -c 'import numpy, os, sys, sysconfig; assert sys.version_info >= (3, 10); \
	print(os.stat(sysconfig.get_path("include") + "/Python.h").st_size)' 2>/dev/null)
PACKAGE := $(BUILD)/python/ptxrun
CORE_SOURCES := $(call sources,python/core)
python_says = $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.$(1))')
PYTHON_FLAGS = -Iinclude -isystem '$(call python_says,get_path("include"))'

.PHONY: python python-if-possible

# No Python is sanitized, so it could not load such a build.
test-programs: python-if-possible
python-if-possible: all
	@$(if $(and $(if $(findstring -fsanitize,$(CFLAGS)),,yes),$(call suits,$(PYTHON))),$(MAKE) --no-print-directory python,:)

$(CORE_SOURCES:%.c=$(BUILD)/tidy/%.ok): LANGUAGE += $(PYTHON_FLAGS)

# It is small, and is built each time, since the interpreter may be another.
python: private RPATH = $$ORIGIN
python: $(PUBLIC)/libptxrun.a $(NVRTC_PROGRAM) $(BUILD)/ptxrun
	@mkdir -p $(PACKAGE)
	@cp python/ptxrun/*.py python/ptxrun/*.pyi python/ptxrun/py.typed $(NVRTC_PROGRAM) $(PACKAGE)
	@scripts/install.sh libraries $(BUILD) $(PACKAGE)
	@echo "  LD  $(PACKAGE)"
	@$(LINK) $(ALL_CFLAGS) $(PYTHON_FLAGS) -shared -Wl,--exclude-libs,ALL $(CORE_SOURCES) $< $(SHARED_LIBS) \
		-o $(PACKAGE)/_core$(call python_says,get_config_var("EXT_SUFFIX"))
	@$(PYTHON) -c 'import sys; print(sys.executable)' >$(BUILD)/python/interpreter
