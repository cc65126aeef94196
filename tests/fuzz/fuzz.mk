# SPDX-License-Identifier: GPL-2.0-only

FUZZ_SECONDS ?= 60

$(O)/import_fuzz: $(O)/obj/tests/fuzz/import_fuzz.o $(filter-out %/main.o,$(CLI_OBJS)) \
		$(O)/libtaskpmu.a
	$(call link,-fsanitize=fuzzer $(CLI_LIBS))

.PHONY: fuzz
fuzz: ## libFuzzer on each importer for FUZZ_SECONDS; FORMATS picks some
	$(Q)tests/vm/setup build fuzz
	+$(Q)$(MAKE) O=$(O)/fuzz CC=clang SANITIZE=1 CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' \
		$(O)/fuzz/import_fuzz
	$(Q)tests/fuzz/run $(O)/fuzz $(FUZZ_SECONDS) $(FORMATS)

MEGABYTES ?= 100,1000

.PHONY: bench-import
bench-import: $(O)/taskpmu ## time and memory of importing MEGABYTES; FORMATS picks some
	$(Q)tests/fuzz/scale $(O)/taskpmu $(MEGABYTES) $(FORMATS)
