# SPDX-License-Identifier: GPL-2.0-only
#
# The cost benchmark; see docs/cost.md. ROWS picks rows, ON architectures, and GUEST
# holds further flags for tests/vm/run, such as --kernel 6.12.

CLANG ?= clang
BENCH_SRCS := $(filter-out %.bpf.c,$(wildcard tests/bench/*.c))
BENCH_PROJECT := churn gauge on_terminal threads

# The binding is immediate, so that no first call pays for the dynamic linker.
$(O)/bench/bench: $(call objects,$(BENCH_SRCS)) $(O)/libtaskpmu.a
	$(call link,-z now -lbpf $(LIB_LIBS))

$(O)/bench/totals.bpf.o: tests/bench/totals.bpf.c tests/bench/totals.h
	$(call say,BPF,$@)
	@mkdir -p $(@D)
	$(Q)$(CLANG) -target bpf -mcpu=v3 -O2 -g -Wall $(if $(SYSROOT),-idirafter $(SYSROOT)/usr/include) \
		-idirafter /usr/include/$(shell gcc -print-multiarch) -c $< -o $@

# What the row "build" builds.
$(O)/bench/project/Makefile: $(BENCH_PROJECT:%=tests/workloads/%.c)
	@mkdir -p $(@D)
	$(Q)cp $^ $(@D)
	$(Q)printf '%s\n' 'CC := gcc' 'CFLAGS := -D_GNU_SOURCE' 'all: $(BENCH_PROJECT)' >$@

.PHONY: bench bench-quick bench-check bench-layout bench-programs bench-native
bench-programs: $(addprefix $(O)/bench/,bench totals.bpf.o project/Makefile)

BENCH_TRIPLET_arm64 := aarch64-linux-gnu
BENCH_TRIPLET_x86 := x86_64-linux-gnu
BENCH_GUEST_x86 := --pmu icelake
BENCH_COMPILER := --extra gcc --extra libc6-dev --extra make
# perf's own controller appears only once another has been enabled.
BENCH_CGROUPS := mount -t cgroup2 none /sys/fs/cgroup && \
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control

# $(call bench_in_guest,ARCHITECTURE,FILES TO BUILD,FLAGS OF tests/vm/run,ARGUMENTS,REDIRECTION)
define bench_in_guest
+$(Q)$(SUBMAKE) O=$(O)/guest/$(1) CROSS_COMPILE=$(BENCH_TRIPLET_$(1))- \
	SYSROOT="$$(tests/vm/fetch sysroot --arch $(1))" 'CC=$$(CCACHE) $$(CROSS_COMPILE)gcc' \
	$(addprefix $(O)/guest/$(1)/bench/,bench project/Makefile $(2))
$(Q)tests/vm/run --timeout 3600 --census --arch $(1) $(BENCH_GUEST_$(1)) $(3) \
	$(if $(filter build,$(4)),$(BENCH_COMPILER)) --with $(O)/guest/$(1)/bench -- \
	'$(BENCH_CGROUPS) && bench/bench --emulated --modules /modules $(4)' $(5)

endef

bench: ## the cost of taskpmu and its peers, in guests; ROWS='switch irq' and ON=x86 pick
	$(Q)tests/vm/setup vm bench
	$(foreach arch,$(or $(ON),arm64 x86),$(call bench_in_guest,$(arch),totals.bpf.o,\
		$(GUEST) $(if $(ROWS),,$(BENCH_COMPILER)),$(ROWS)))

bench-quick: ## the same for taskpmu alone, by default on arm64
	$(Q)tests/vm/setup vm
	$(foreach arch,$(or $(ON),arm64),$(call bench_in_guest,$(arch),,$(GUEST),--quick $(ROWS)))

bench-check: ## hold taskpmu's figures against tests/bench/ceilings
	$(Q)tests/vm/setup vm
	$(call bench_in_guest,arm64,,,--quick,>$(O)/bench.txt)
	$(Q)tests/bench/check tests/bench/ceilings $(O)/bench.txt

bench-native: bench-programs module $(O)/taskpmu ## build/bench/bench for this machine; run it as root
	$(Q)mkdir -p $(O)/bench/probe && cp tests/vm/modules/empty_probe.c $(O)/bench/probe
	$(Q)echo 'obj-m := empty_probe.o' > $(O)/bench/probe/Kbuild
	+$(Q)$(MAKE) -s -C '$(KERNELDIR)' M=$(abspath $(O)/bench/probe) modules
	$(Q)cp $(O)/bench/probe/empty_probe.ko $(O)/module/taskpmu.ko $(O)/taskpmu $(O)/bench

HOT_STRUCTURES := taskpmu_cpu,taskpmu_record,taskpmu_tally,taskpmu_bucket

bench-layout: ## the hot structures of the arm64 module, by pahole
	$(Q)tests/vm/setup vm bench
	$(Q)MAKEFLAGS= user/packaging/build-module "$$(tests/vm/fetch 6.1 --arch arm64)" \
		$(O)/layout -s -j$(JOBS) ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-
	$(Q)pahole -C $(HOT_STRUCTURES) $(O)/layout/taskpmu.ko
