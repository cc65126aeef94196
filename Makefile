# SPDX-License-Identifier: GPL-2.0-only
#
# "make help" lists the targets. Sources are found by wildcard, and so are the
# *.mk fragments under user/ and tests/. One run of make builds for one
# compiler into $(O); the sanitized and the guest builds are recursive runs.

VERSION := 0.1.0

O ?= build
KERNELDIR ?= /lib/modules/$(shell uname -r)/build
export TASKPMU_CACHE ?= $(CURDIR)/build/cache

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:

# After "sudo make", build/ must still belong to the owner of the tree.
ifeq ($(BUILD_HANDED_BACK)$(shell [ "$$(id -u)" != 0 ] || [ -O . ] || echo root),root)
.PHONY: $(MAKECMDGOALS) all as-root
$(or $(MAKECMDGOALS),all): as-root
	@:
as-root:
	+@trap 'chown -fRh --from=0 --reference=. build || :' EXIT; trap 'exit 130' INT TERM HUP; \
		BUILD_HANDED_BACK=1 PYTHONDONTWRITEBYTECODE=1 $(MAKE) $(MAKECMDGOALS)
else

ifeq ($(V),1)
Q :=
say = @:
else
Q := @
say = $(if $(findstring s,$(firstword -$(MAKEFLAGS))),@:,@printf '  %-7s %s\n' $(1) $(2))
endif

.PHONY: all module lint format clean distclean help FORCE

all: user module ## the command, the library, and the module for KERNELDIR

MODULE_FLAGS = $(if $(CROSS_COMPILE),CROSS_COMPILE=$(CROSS_COMPILE) ARCH=$(TARGET))
# Kbuild would take an O= from our command line as the kernel's own output folder.
MODULE_ENV = MAKEFLAGS="$$(printf '%s' "$$MAKEFLAGS" | sed 's/ O=[^ ]*//')"

# "all" and "install" do without the module if the running kernel has no headers.
OPTIONAL :=
all install: OPTIONAL := $(filter file,$(origin KERNELDIR))
NO_HEADERS = $(and $(OPTIONAL),$(shell [ -e '$(KERNELDIR)/Makefile' ] || echo 1))

module: ## only the module: build/module/taskpmu.ko
	+$(Q)$(if $(NO_HEADERS),user/packaging/check-kernel '$(KERNELDIR)' || \
		echo "The module was left out: taskpmu can read saved results but cannot count." >&2, \
		$(MODULE_ENV) user/packaging/build-module '$(KERNELDIR)' $(O)/module $(MODULE_FLAGS))

lint: ## check the style of the whole tree; .ci/lint FILE checks one file
	$(Q).ci/lint

format: ## lay the C files of userspace out
	$(Q).ci/lint --format

clean: ## remove what was built, but keep the downloads
	$(Q)rm -rf $(filter-out $(O)/cache,$(wildcard $(O)/*))

distclean: ## remove the downloads in build/cache too
	$(Q)rm -rf $(O)

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | \
		awk -F '\t' '{ printf "  %-14s %s\n", $$1, $$2 }'

FRAGMENTS := user/user.mk tests/tests.mk
include $(FRAGMENTS)
include $(filter-out $(FRAGMENTS),$(sort $(wildcard user/*/*.mk user/*/*/*.mk \
	tests/*.mk tests/*/*.mk tests/*/*/*.mk)))

-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)

endif
