# SPDX-License-Identifier: GPL-2.0-only
#
# The library and the command. WERROR=1 makes warnings errors, SANITIZE=1 adds
# ASan and UBSan, and SYSROOT names a folder with the target's libraries.

CCACHE ?= $(shell command -v ccache)
ifneq ($(filter default undefined,$(origin CC)),)
CC := $(CCACHE) $(CROSS_COMPILE)gcc
endif
ifneq ($(filter default undefined,$(origin AR)),)
AR := $(CROSS_COMPILE)ar
endif
TRIPLET := $(shell $(CC) -dumpmachine 2>/dev/null)
TARGET := $(if $(filter aarch64%,$(TRIPLET)),arm64,x86)

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wundef -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-unused-parameter -Wno-missing-field-initializers $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined \
	-fno-sanitize-recover=all -fno-omit-frame-pointer)
INCLUDES := -Iinclude/uapi -Iuser/include -Iuser/cli -Iuser
DEFINES := -D_GNU_SOURCE -DTASKPMU_VERSION='"$(VERSION)"'

ALL_CPPFLAGS = $(DEFINES) $(INCLUDES) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -pthread -fdebug-prefix-map=$(CURDIR)=. $(WARNINGS) $(SANITIZERS) $(CFLAGS)
ALL_LDFLAGS = -pthread $(SANITIZERS) -Wl,--as-needed $(LDFLAGS)
ifdef SYSROOT
ALL_CPPFLAGS += -idirafter $(SYSROOT)/usr/include -idirafter $(SYSROOT)/usr/include/$(TRIPLET)
ALL_LDFLAGS += -L$(SYSROOT)/usr/lib/$(TRIPLET) -Wl,-rpath-link,$(SYSROOT)/usr/lib/$(TRIPLET)
endif

# The command runs on any GLib from 2.74 on, whichever one it was built with.
GLIB_CFLAGS := -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74 \
	-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74 $(patsubst -I%,-isystem %,$(if $(SYSROOT), \
	-I$(SYSROOT)/usr/include/glib-2.0 -I$(SYSROOT)/usr/lib/$(TRIPLET)/glib-2.0/include, \
	$(shell $(CROSS_COMPILE)pkg-config --cflags-only-I glib-2.0 2>/dev/null)))
ALL_CPPFLAGS += $(GLIB_CFLAGS)

LIB_LIBS := -lmnl -lpfm
CLI_LIBS := $(LIB_LIBS) -lglib-2.0 -lcsv -lsmartcols -ljson-c -lncursesw -ltinfo -ldw -lelf -lm \
	$(if $(filter x86,$(TARGET)),-lZydis)

objects = $(patsubst %,$(O)/obj/%.o,$(basename $(1)))

LIB_SRCS := $(sort $(wildcard user/lib/*.c))
CLI_SRCS := $(sort $(shell find user -path 'user/cli/*.c'))
LIB_OBJS := $(call objects,$(LIB_SRCS))
CLI_OBJS := $(call objects,$(CLI_SRCS))

SONAME := libtaskpmu.so.0
SHARED_LIB := libtaskpmu.so.$(VERSION)

.PHONY: user
user: $(O)/taskpmu $(O)/libtaskpmu.so $(O)/libtaskpmu.a ## build/taskpmu and the library; needs no kernel headers

# $(call remember,TEXT) is a recipe that touches its target when TEXT changes.
quote = '$(subst ','\'',$(1))'
remember = @mkdir -p $(@D); echo $(call quote,$(1)) | cmp -s - $@ || echo $(call quote,$(1)) > $@

BUILD_FLAGS := $(CC) $(ALL_CPPFLAGS) $(filter-out -Werror,$(ALL_CFLAGS)) $(ALL_LDFLAGS)
$(O)/obj/flags: FORCE
	$(call remember,$(BUILD_FLAGS))

$(O)/obj/libraries:
	$(Q)user/packaging/check-libraries $(CC) $(ALL_CPPFLAGS)
	@mkdir -p $(@D) && touch $@

$(O)/obj/sources: FORCE
	$(call remember,$(LIB_SRCS) $(CLI_SRCS))

# The compiler's list of dependencies leaves out what ".incbin" embeds.
embedded = $(shell sed -n 's/.*"\(user\/[^"\\]*\)\\\{0,1\}".*/\1/p' $(1))

define compile
$(call say,CC,$@)
@mkdir -p $(@D)
$(Q)$(if $(wildcard $(call embedded,$<)),CCACHE_DISABLE=1) \
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(FILE_CFLAGS) -MMD -MP -c $< -o $@
@echo '$@: $$(wildcard $(call embedded,$<))' >> $(@:.o=.d)
endef

define archive
$(call say,AR,$@)
$(Q)rm -f $@ && $(AR) qcsD $@ $(filter %.o,$^)
endef

# $(call link,ARGUMENTS) links the rule's objects.
define link
$(call say,LD,$@)
@mkdir -p $(@D)
$(Q)$(CC) $(ALL_LDFLAGS) -o $@ $(filter %.o %.a,$^) $(1)
endef

$(O)/obj/%.o: %.c $(O)/obj/flags | $(O)/obj/libraries
	$(compile)

$(O)/obj/%.o: %.S $(O)/obj/flags | $(O)/obj/libraries
	$(compile)

$(LIB_OBJS): FILE_CFLAGS += -fPIC -fno-semantic-interposition

$(O)/libtaskpmu.a: $(LIB_OBJS) $(O)/obj/sources
	$(archive)

# Threads may still hold the library's destructors at dlclose(), hence nodelete.
SHARED_FLAGS := -shared -Wl,-soname,$(SONAME),-z,defs,-z,nodelete \
	-Wl,--version-script=user/lib/libtaskpmu.map
$(O)/$(SHARED_LIB): $(LIB_OBJS) user/lib/libtaskpmu.map $(O)/obj/sources
	$(call link,$(SHARED_FLAGS) $(LIB_LIBS))

$(O)/libtaskpmu.so: $(O)/$(SHARED_LIB)
	$(Q)ln -sf $(SHARED_LIB) $(O)/$(SONAME) && ln -sf $(SONAME) $@

$(O)/taskpmu: $(CLI_OBJS) $(O)/libtaskpmu.a
	$(call link,$(CLI_LIBS))
