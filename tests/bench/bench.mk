# SPDX-License-Identifier: GPL-2.0-only
#
# The cost benchmark; see docs/cost.md. ROWS picks rows, and GUEST holds further
# flags for tests/vm/run, such as --kernel 6.12.

CLANG ?= clang
BENCH_SRCS := $(filter-out %.bpf.c,$(wildcard tests/bench/*.c))
BENCH_GUEST := $(O)/guest/arm64

# The binding is immediate, so that no first call pays for the dynamic linker.
$(O)/bench/bench: $(call objects,$(BENCH_SRCS)) $(O)/libtaskpmu.a
	$(call link,-z now -lbpf $(LIB_LIBS))

$(O)/bench/totals.bpf.o: tests/bench/totals.bpf.c tests/bench/totals.h
	$(call say,BPF,$@)
	@mkdir -p $(@D)
	$(Q)$(CLANG) -target bpf -mcpu=v3 -O2 -g -Wall $(if $(SYSROOT),-idirafter $(SYSROOT)/usr/include) \
		-idirafter /usr/include/$(shell gcc -print-multiarch) -c $< -o $@

.PHONY: bench bench-quick bench-check bench-layout bench-programs bench-native
bench-programs: $(O)/bench/bench $(O)/bench/totals.bpf.o

# $(call bench_in_guest,FILES TO BUILD,FLAGS OF tests/vm/run,ARGUMENTS)
define bench_in_guest
+$(Q)$(SUBMAKE) O=$(BENCH_GUEST) CROSS_COMPILE=aarch64-linux-gnu- \
	SYSROOT="$$(tests/vm/fetch sysroot --arch arm64)" \
	'CC=$$(CCACHE) $$(CROSS_COMPILE)gcc' $(addprefix $(BENCH_GUEST)/bench/,$(1))
$(Q)tests/vm/run --timeout 1800 $(2) --with $(BENCH_GUEST)/bench -- \
	'bench/bench --emulated --modules /modules $(3)'
endef

bench: ## the cost of taskpmu and its peers, in a guest; ROWS='switch irq' picks rows
	$(Q)tests/vm/setup vm bench
	$(call bench_in_guest,bench totals.bpf.o,$(GUEST),$(ROWS))

bench-quick: ## the same for taskpmu alone
	$(Q)tests/vm/setup vm
	$(call bench_in_guest,bench,$(GUEST),--quick $(ROWS))

bench-check: ## hold taskpmu's figures against tests/bench/ceilings
	$(Q)tests/vm/setup vm
	$(call bench_in_guest,bench,,--quick) >$(O)/bench.txt
	$(Q)tests/bench/check tests/bench/ceilings $(O)/bench.txt

bench-native: bench-programs module ## build/bench/bench for this machine; run it as root
	$(Q)mkdir -p $(O)/bench/probe && cp tests/vm/modules/empty_probe.c $(O)/bench/probe
	$(Q)echo 'obj-m := empty_probe.o' > $(O)/bench/probe/Kbuild
	+$(Q)$(MAKE) -s -C '$(KERNELDIR)' M=$(abspath $(O)/bench/probe) modules
	$(Q)cp $(O)/bench/probe/empty_probe.ko $(O)/module/taskpmu.ko $(O)/bench

HOT_STRUCTURES := taskpmu_cpu,taskpmu_record,taskpmu_tally,taskpmu_bucket

bench-layout: ## the hot structures of the arm64 module, by pahole
	$(Q)tests/vm/setup vm bench
	$(Q)MAKEFLAGS= user/packaging/build-module "$$(tests/vm/fetch 6.1 --arch arm64)" \
		$(O)/layout -s -j$(JOBS) ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-
	$(Q)pahole -C $(HOT_STRUCTURES) $(O)/layout/taskpmu.ko
