# SPDX-License-Identifier: GPL-2.0-only
#
# What pins the first release. docs/testing.md has the rules.

.PHONY: golden golden-host
golden: golden-host ## rewrite tests/release/golden; T=NAME picks one file

golden-host: | $(KERNEL_TOOLS)/.done
	+$(Q)$(SUBMAKE) O=$(O)/san SANITIZE=1 CFLAGS='-O1 -g' $(O)/san/taskpmu
	$(Q)for file in $(wildcard $(T:%=tests/release/golden/host/%.txt)); do \
		TASKPMU=$(O)/san/taskpmu tests/release/replay-host $$file >$(O)/golden.txt && \
		mv $(O)/golden.txt $$file || exit; \
	done
