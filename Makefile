# make             builds bin/hpcpkg
# make demo        installs and runs refcoll with it, under build/demo
# make install     installs it under PREFIX, staged in DESTDIR
# make conda-deps  gets the libraries from conda-forge into deps/, for a user who is not root
# make portable    builds the tarballs that run on any cluster; ARCHS=x86_64 builds just that one
# make dist        packs the last commit as build/hpcpkg-VERSION.tar.gz
# make test        runs the quick tests; SANITIZE=1 does so under ASan and UBSan
# make bench       checks the speed targets; BENCH=NAME runs bench/NAME.py alone
# make faults      fails or kills hpcpkg at each file-system call in turn; the tests try a sample
# make fuzz        fuzzes each parser for ten minutes; FUZZ_ARGS="spec --seconds 60" does less
# make lint        runs the formatters' checks and the linters

CFLAGS ?= -O2 -g
PREFIX ?= /usr/local
PYTHON ?= /usr/bin/python3
PYTEST_ARGS ?= -m "not slow"
ARCHS = x86_64 aarch64
CONDA ?= $(firstword $(shell for name in micromamba mamba conda; do command -v $$name; done; true))
# The prefix that holds the libraries, if they are not the system's.
DEPS = $(patsubst %/lib/libyaml.so,%,$(wildcard deps/lib/libyaml.so))

ifdef SANITIZE
OBJ := build/sanitize
OUT := build/sanitize/
SANITIZERS := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
else
OBJ := build/release
OUT :=
endif

LANGUAGE := -std=c11 -D_GNU_SOURCE -Isrc
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
# A newer compiler's new warning must not stop a user's build.
ifdef WERROR
WARNINGS += -Werror
endif
# Before version 11, GCC warns of the fields that a designated initializer leaves out on purpose.
ifneq ($(filter 8 9 10,$(shell echo __GNUC__ | $(CC) -E -P - 2>/dev/null)),)
WARNINGS += -Wno-missing-field-initializers
endif
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(DEPS_CPPFLAGS) $(CPPFLAGS) $(CFLAGS)

ifneq ($(DEPS),)
DEPS_CPPFLAGS := -DHPCPKG_CONDA_LIBRARIES -isystem $(DEPS)/include
# Unlike RUNPATH, RPATH comes before the LD_LIBRARY_PATH that a site's modules set.
DEPS_LDFLAGS := -L$(DEPS)/lib -Wl,--disable-new-dtags,-rpath,"$(abspath $(DEPS))/lib"
LIBCRYPTO ?= -lcrypto
# conda-forge's CaDiCaL is a shared library, which brings its own C++ runtime.
CXX_RUNTIME ?= $(if $(wildcard $(DEPS)/lib/libcadical.so),,-lstdc++)
endif
# This is asked only when linking, by which time the missing packages have been installed.
static_if_there = \
    $(if $(filter /%,$(shell $(CC) -print-file-name=lib$1.a 2>/dev/null)),-l:lib$1.a,-l$1)
# Every command needs SHA-256. libcrypto.a gives that alone; where there is none, as on RHEL and
# SLES, the shared library is linked, and each start takes about 1.4 ms longer.
LIBCRYPTO ?= $(call static_if_there,crypto)
# CaDiCaL's C++ runtime is linked statically where it can be, since loading it doubles the start-up.
CXX_RUNTIME ?= $(call static_if_there,stdc++)
# libcurl, libarchive, zlib, zstd and the rest of libcrypto are loaded by the commands that use them.
LIBS = $(DEPS_LDFLAGS) -lyaml -lpcre2-8 -lsqlite3 $(LIBCRYPTO) -lcadical $(CXX_RUNTIME) \
    -lm -ldl -pthread

HPCPKG := $(OUT)bin/hpcpkg
WRAPPER := $(OUT)libexec/hpcpkg/compiler-wrapper
PRELOAD := $(OUT)libexec/hpcpkg/long-shebang.so
LIBRARY := $(OBJ)/libhpcpkg.a

CLI_SOURCES := $(wildcard src/cli/*.c)
WRAPPER_SOURCES := $(wildcard src/wrapper/*.c)
LIBRARY_SOURCES := $(filter-out $(CLI_SOURCES) $(WRAPPER_SOURCES) src/preload/%, \
    $(wildcard src/*/*.c src/*/*/*.c))
UNIT_SOURCES := $(wildcard tests/unit/test_*.c)
UNIT_SUPPORT := $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(OBJ)/%)
objects = $(1:%.c=$(OBJ)/%.o)

BENCH ?= $(filter-out common,$(basename $(notdir $(wildcard bench/*.py))))

.PHONY: all install dist portable demo test faults bench lint clean
.PHONY: conda-deps deps-build deps-test deps-bench deps-lint deps-portable
.SECONDARY:
.DELETE_ON_ERROR:

all: $(HPCPKG) $(WRAPPER) $(PRELOAD)

$(HPCPKG): $(call objects,$(CLI_SOURCES)) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) -static-libgcc -o $@ $^ $(LIBS)

# It runs once for every file of every build, so it is static wherever the C library allows.
$(WRAPPER): $(WRAPPER_SOURCES) $(wildcard src/wrapper/*.h) | deps-build
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -static -o $@ $(WRAPPER_SOURCES) 2>/dev/null || \
	    $(COMPILE) $(LDFLAGS) -o $@ $(WRAPPER_SOURCES)

$(PRELOAD): $(wildcard src/preload/*.c) src/wrapper/protocol.h | deps-build
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -shared -fPIC -o $@ $(filter %.c,$^)

$(LIBRARY): $(call objects,$(LIBRARY_SOURCES))
	@rm -f $@
	@$(AR) qcs $@ $^

$(OBJ)/%.o: %.c | deps-build
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) $(SANITIZERS) -MMD -MP -c -o $@ $<

$(call objects,$(UNIT_SOURCES) $(UNIT_SUPPORT)): | deps-test

$(UNIT_TESTS): %: %.o $(call objects,$(UNIT_SUPPORT)) $(LIBRARY)
	@$(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka

deps-build: $(OBJ)/deps-found
deps-test deps-bench deps-lint: deps-build
	@scripts/install-deps $(@:deps-%=%)
deps-portable:
	@scripts/install-deps portable

# Where the packages cannot be installed, the check says what is really missing.
$(OBJ)/deps-found: scripts/check-deps scripts/install-deps
	@$(if $(DEPS),,scripts/install-deps build || true)
	@LIBCRYPTO='$(LIBCRYPTO)' CXX_RUNTIME='$(CXX_RUNTIME)' scripts/check-deps \
	    $(CC) $(DEPS_CPPFLAGS) $(CPPFLAGS) $(LDFLAGS) $(DEPS_LDFLAGS)
	@mkdir -p $(@D) && touch $@

# What was compiled against other headers has to go.
conda-deps:
	$(if $(CONDA),,$(error this needs micromamba, mamba or conda on the PATH; see docs/install.md))
	rm -rf deps build/release build/sanitize
	"$(CONDA)" create --yes --quiet --prefix ./deps --override-channels --channel conda-forge \
	    cadical libarchive libcurl libsqlite openssl pcre2 yaml zlib zstd

VERSION = $(shell sed -n 's/.*HPCPKG_VERSION "\(.*\)"/\1/p' src/base/release.h)
TARGET = $(DESTDIR)$(PREFIX)

# Recipes that a newer version has dropped must not linger, so share/hpcpkg is replaced whole.
install: all
	install -D -t "$(TARGET)/bin" $(HPCPKG)
	install -D -t "$(TARGET)/libexec/hpcpkg" $(WRAPPER) $(PRELOAD)
	rm -rf "$(TARGET)/share/hpcpkg"
	install -d "$(TARGET)/share/hpcpkg"
	tar -c --exclude=kernels/build --exclude=__pycache__ --mode=go=rX data kernels python recipes | \
	    tar -xp --no-same-owner -C "$(TARGET)/share/hpcpkg"
	install -D -m 644 -t "$(TARGET)/share/doc/hpcpkg" README.md CHANGELOG.md LICENSE
	install -D -m 644 -t "$(TARGET)/share/doc/hpcpkg/docs" docs/*.md
	install -D -m 644 data/completion/hpcpkg.bash "$(TARGET)/share/bash-completion/completions/hpcpkg"
	install -D -m 644 data/completion/hpcpkg.zsh "$(TARGET)/share/zsh/site-functions/_hpcpkg"
	install -D -m 644 -t "$(TARGET)/share/fish/vendor_completions.d" data/completion/hpcpkg.fish
	$(EMULATOR) $(HPCPKG) help --man >$(OBJ)/hpcpkg.1
	install -D -m 644 -t "$(TARGET)/share/man/man1" $(OBJ)/hpcpkg.1

dist:
	@mkdir -p build
	git archive --prefix=hpcpkg-$(VERSION)/ -o build/hpcpkg-$(VERSION).tar.gz HEAD

portable: | deps-portable
	+@for arch in $(ARCHS); do $(PYTHON) scripts/build-portable.py $$arch || exit; done

demo: all
	@scripts/demo

test: all $(UNIT_TESTS) | deps-test
	HPCPKG_TEST_BINARY=$(abspath $(HPCPKG)) HPCPKG_TEST_UNITS=$(abspath $(OBJ)/tests/unit) \
	    $(PYTHON) -m pytest -n auto $(PYTEST_ARGS) tests

faults: all | deps-test
	HPCPKG_TEST_BINARY=$(abspath $(HPCPKG)) $(PYTHON) tests/faults.py $(FAULTS_ARGS)

bench: all | deps-bench
	@status=0; for name in $(BENCH); do $(PYTHON) bench/$$name.py || status=1; done; exit $$status

lint: | deps-lint
	@scripts/lint $(LANGUAGE)

clean:
	rm -rf bin build libexec kernels/build

include tests/fuzz/fuzz.mk
-include $(wildcard $(OBJ)/*/*/*.d $(OBJ)/*/*/*/*.d)
