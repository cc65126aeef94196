# SPDX-License-Identifier: GPL-2.0-only
#
# Test programs, and the targets that run them. docs/testing.md has the rules.

KERNEL_TOOLS := $(TASKPMU_CACHE)/kernel-tools
JOBS ?= $(shell nproc)
SUBMAKE = $(MAKE) $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS)) WERROR=1

$(KERNEL_TOOLS)/.done:
	$(Q)tests/vm/fetch kernel-tools >/dev/null

# $(call directive,KEY,FILE) is the value of a "KEY: value" comment line.
directive = $(shell sed -n 's,^\(//\|/\*\| \*\) $(1): \([^*]*\).*,\2,p' $(2))

# $(call for_target,PATTERNS) leaves out files marked for the other architecture.
for_target = $(shell grep -LE '^(//|/\*| \*) arch: $(filter-out $(TARGET),arm64 x86)' \
	$(wildcard $(1)) /dev/null | grep -v '^/')

# The harness's macros trip -Wshadow and -Wsign-compare.
TEST_CFLAGS := -isystem $(KERNEL_TOOLS)/tools/testing/selftests -Itests \
	-Wno-shadow -Wno-sign-compare -Wno-missing-prototypes
$(O)/obj/tests/%.o: FILE_CFLAGS += $(TEST_CFLAGS) $(call directive,cflags,$<)

UNIT_SRCS := $(wildcard tests/unit/*_test.c)
UNIT_HELPERS := $(filter-out $(UNIT_SRCS),$(wildcard tests/unit/*.c))
SELFTEST_SRCS := $(call for_target,tests/selftests/*.c)
SELFTEST_HELPERS := $(wildcard tests/selftests/lib/*.c)
WORKLOAD_SRCS := $(call for_target,tests/workloads/*.c tests/workloads/*.S)

$(call objects,$(UNIT_SRCS) $(UNIT_HELPERS) $(SELFTEST_SRCS) $(SELFTEST_HELPERS)): \
	| $(KERNEL_TOOLS)/.done

$(O)/cli.a: $(filter-out %/user/cli/main.o,$(CLI_OBJS)) $(O)/obj/sources
	$(archive)

$(O)/unit/%: $(O)/obj/tests/unit/%.o $(call objects,$(UNIT_HELPERS)) $(O)/cli.a $(O)/libtaskpmu.a
	$(call link,-Xlinker --wrap=_exit $(CLI_LIBS))

$(O)/selftests/%: $(O)/obj/tests/selftests/%.o $(call objects,$(SELFTEST_HELPERS)) \
		$(O)/libtaskpmu.so
	$(call link,-L$(O) -ltaskpmu $(LIB_LIBS) -lm $(call directive,libs,tests/selftests/$*.c))

# A workload is static unless it uses libtaskpmu, since Debian has no static libmnl.
# One that defines _start runs without the C library.
workload_flags = $(if $(shell grep -lE '<taskpmu/|<libmnl/|-finstrument-functions' $(1)), \
	-L$(O) -ltaskpmu $(LIB_LIBS),-static) $(if $(shell grep -lw _start $(1)),-nostdlib,-lm)
$(O)/bin/%: $(O)/obj/tests/workloads/%.o | $(O)/libtaskpmu.so
	$(call link,$(call workload_flags,$(wildcard tests/workloads/$*.[cS])))

# Fragments add their own programs to "guest", as $(O)/bin/NAME.
.PHONY: guest
guest: $(O)/taskpmu $(O)/libtaskpmu.so \
	$(patsubst %,$(O)/bin/%,$(notdir $(basename $(WORKLOAD_SRCS))))

T ?= *
UNIT_C := $(patsubst tests/unit/%.c,$(O)/san/unit/%,$(wildcard $(T:%=tests/unit/%_test.c)))
UNIT_PY := $(wildcard $(T:%=tests/unit/%_test.py))

RUN_TESTS = TASKPMU=$(abspath $(O)/san/taskpmu) \
	TASKPMU_PMU_EVENTS=$(KERNEL_TOOLS)/tools/perf/pmu-events/arch tests/run $(if $(V),-v)
RUN_GUESTS = WERROR=1 $(RUN_TESTS) $(if $(KERNEL),--kernel '$(KERNEL)') $(if $(ARCH),--arch $(ARCH))

.PHONY: sanitized unit test stress test-tables test-debug demo
sanitized: | $(KERNEL_TOOLS)/.done ## build/san/taskpmu and the unit tests, with ASan and UBSan
	$(Q)tests/vm/setup build unit
	+$(Q)$(SUBMAKE) O=$(O)/san SANITIZE=1 CFLAGS='-O1 -g' $(UNIT_C) \
		$(O)/san/libtaskpmu.so $(O)/san/taskpmu

unit: sanitized ## the host's tests; T=NAME picks tests/unit/NAME_test.*
	$(Q)$(RUN_TESTS) --tier none --host $(UNIT_C) $(UNIT_PY)

test: sanitized ## the host's tests and the selftests; takes KERNEL= and ARCH=
	$(Q)$(RUN_GUESTS) --host $(UNIT_C) $(UNIT_PY)

test-tables: user ## the CPU tables and event names against the newest kernel's tables and perf
	$(Q)tables=$$(tests/vm/fetch latest-tables) && perf=$$(tests/vm/fetch perf-latest) && \
		TASKPMU=$(abspath $(O)/taskpmu) TASKPMU_PMU_EVENTS=$$tables TASKPMU_PMU_EVENTS_PERF=$$perf \
		tests/run $(if $(V),-v) --tier none --host tests/unit/cpu_tables_test.py

stress: test-tables ## that, and the long selftests; takes KERNEL= and ARCH=
	$(Q)$(RUN_GUESTS) --tier stress

test-debug: KERNEL := debug
test-debug: ARCH := arm64
test-debug: ## the selftests on a kernel with KASAN, lockdep and other checkers
	$(Q)$(RUN_GUESTS)

demo: ## count a pipeline in an emulated arm64 machine
	$(Q)TASKPMU_VERBOSE=1 tests/vm/run --with tests/vm/guest/demo -- ./demo
