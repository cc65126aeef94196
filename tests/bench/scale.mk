# SPDX-License-Identifier: GPL-2.0-only

.PHONY: bench-scale
bench-scale: ## how a dump grows from 2,000 to 20,000 tasks, in a guest; see docs/limits.md
	$(Q)tests/vm/run --timeout 3000 $(GUEST) --with tests/bench/scale.sh -- sh scale.sh
