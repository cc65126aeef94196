# SPDX-License-Identifier: GPL-2.0-only
#
# What pins the first release. docs/testing.md has the rules.

.PHONY: golden golden-host golden-guest
golden: golden-host golden-guest ## rewrite tests/release/golden; T=NAME picks one file

golden-host: | $(KERNEL_TOOLS)/.done
	+$(Q)$(SUBMAKE) O=$(O)/san SANITIZE=1 CFLAGS='-O1 -g' $(O)/san/taskpmu
	$(Q)for file in $(wildcard $(T:%=tests/release/golden/host/%.txt)); do \
		TASKPMU=$(O)/san/taskpmu tests/release/replay-host $$file >$(O)/golden.txt && \
		mv $(O)/golden.txt $$file || exit; \
	done

GOLDEN_GUEST := $(wildcard $(T:%=tests/release/golden/guest/%.txt))

golden-guest:
	$(if $(GOLDEN_GUEST),$(Q)tests/vm/run --out tests/release/golden/guest -- \
		'for file in $(GOLDEN_GUEST); do \
			/src/tests/release/replay-guest /src/$$file >/out/$${file##*/} || exit; \
		done')

guest: $(O)/bin/old_kernel.so
$(O)/obj/tests/release/old_kernel.o: FILE_CFLAGS += -fPIC
$(O)/bin/old_kernel.so: $(O)/obj/tests/release/old_kernel.o
	$(call link,-shared)
