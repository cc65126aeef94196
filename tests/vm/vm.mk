# SPDX-License-Identifier: GPL-2.0-only

guest: $(O)/bin/relay

$(O)/bin/relay: $(O)/obj/tests/vm/guest/relay.o
	$(call link,-static)

.PHONY: test-install test-fresh
test-install: ## install, use and remove the last commit in a full Debian guest
	$(Q)TASKPMU_VERBOSE=1 tests/vm/system install $(if $(V),-v)

test-fresh: ## make demo and make test of the last commit, in minimal Debian systems
	$(Q)TASKPMU_VERBOSE=1 tests/vm/system fresh $(if $(V),-v)

.PHONY: test-built-in
test-built-in: ## add the module to Linux's source, link it in, and count with that kernel
	$(Q)tree=$$(TASKPMU_VERBOSE=1 tests/vm/fetch built-in) && \
		tests/run --guest="--kernel '$$tree'" --folder tests/vm/built-in
