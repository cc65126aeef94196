# SPDX-License-Identifier: GPL-2.0-only
#
# Programs for --function, as a distribution would ship them: optimised, position-independent
# and without markers. Their lengths must not depend on CFLAGS.

UNCHANGED := tests/workloads/unchanged
UNCHANGED_FLAGS = -O2 -g -fPIC -Itests -D_GNU_SOURCE -Wall -Wextra $(if $(WERROR),-Werror) \
	$(if $(filter x86,$(TARGET)),-fcf-protection=none,-mbranch-protection=none)

$(O)/bin/unchanged: $(UNCHANGED)/program.c
	$(call say,LD,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(UNCHANGED_FLAGS) -pie -pthread -Wl,--build-id=0x0123456789abcdef -o $@ $<

$(O)/bin/unchanged-host: $(UNCHANGED)/host.c | $(O)/bin/libunchanged.so
	$(call say,LD,$@)
	$(Q)$(CC) $(UNCHANGED_FLAGS) -pie '-Wl,-rpath,$$ORIGIN' -o $@ $<

$(O)/bin/libunchanged.so: $(UNCHANGED)/plugin.c
	$(call say,LD,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(UNCHANGED_FLAGS) -shared -o $@ $<

$(O)/bin/unchanged-cxx: $(UNCHANGED)/throwing.cc
	$(call say,LD,$@)
	@mkdir -p $(@D)
	$(Q)$(CCACHE) $(CROSS_COMPILE)g++ $(UNCHANGED_FLAGS) -pie -o $@ $<

$(O)/bin/unchanged-stripped: $(O)/bin/unchanged
	$(Q)$(CROSS_COMPILE)objcopy --only-keep-debug $< $<.debug
	$(Q)$(CROSS_COMPILE)objcopy --strip-all --add-gnu-debuglink=$<.debug $< $@

guest: $(addprefix $(O)/bin/unchanged,-host -cxx -stripped)
