# SPDX-License-Identifier: GPL-2.0-only

# Outside a kernel tree nobody has asked kmod/Kconfig.
ifneq ($(KBUILD_EXTMOD),)
CONFIG_TASKPMU := m
endif

# Before Linux 6.10, $(src) is relative to the kernel's source.
taskpmu-src := $(if $(wildcard $(src)/kmod/main.c),$(src),$(srctree)/$(src))

ifeq ($(filter x86 arm64,$(SRCARCH)),)
$(error taskpmu runs on x86-64 and arm64 only, and this kernel is for $(SRCARCH))
endif

obj-$(CONFIG_TASKPMU) += taskpmu.o

# From top to bottom: each calls only those after it.
taskpmu-y := $(addprefix kmod/, main.o netlink.o self.o \
	$(if $(CONFIG_UPROBES),site.o call.o) export.o message.o client.o \
	request.o turn.o keep.o dump.o snapshot.o set.o slot.o hotplug.o hooks.o \
	track.o task.o part.o slice.o skip.o epoch.o exit.o history.o group.o account.o \
	interrupt.o fold.o flush.o nmi.o lease.o watch.o row.o reader.o owner.o cpu.o record.o \
	pool.o quota.o cgroup.o bucket.o counter.o access.o ids.o)
taskpmu-y += arch/$(SRCARCH)/counters.o arch/$(SRCARCH)/interrupts.o kmod/probe.o

ccflags-y := -I$(taskpmu-src)/include -I$(taskpmu-src)/include/uapi \
	-I$(taskpmu-src)/kmod -I$(taskpmu-src)/arch/$(SRCARCH) -I$(obj)

# These run inside tracepoints, where function tracing would only add cost.
$(foreach name,access account flush fold hooks ids interrupt lease nmi quota task, \
	$(eval CFLAGS_REMOVE_kmod/$(name).o := $(CC_FLAGS_FTRACE)))
# A probe that ends in a jump to its general path needs no stack frame.
CFLAGS_kmod/hooks.o := -foptimize-sibling-calls

# Each kmod/compat/NAME.c that compiles against this kernel defines HAVE_NAME.
taskpmu-probes := $(patsubst $(taskpmu-src)/%.c,%.have, \
	$(wildcard $(taskpmu-src)/kmod/compat/*.c))

quiet_cmd_taskpmu_probe = PROBE   $(*F)
      cmd_taskpmu_probe = mkdir -p $(@D); \
	if $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) $(KBUILD_CPPFLAGS) \
		$(KBUILD_CFLAGS) -include $(srctree)/include/linux/compiler_types.h \
		-DKBUILD_MODNAME='"probe"' -DKBUILD_BASENAME='"probe"' \
		-Wno-error -fsyntax-only $< 2>/dev/null; then \
		echo "\#define HAVE_$$(echo $(*F) | tr a-z A-Z)"; \
	fi > $@

quiet_cmd_taskpmu_have = GEN     $@
      cmd_taskpmu_have = cat $(real-prereqs) > $@

$(addprefix $(obj)/,$(taskpmu-probes)): $(obj)/%.have: $(taskpmu-src)/%.c FORCE
	$(call if_changed,taskpmu_probe)

$(obj)/taskpmu-have.h: $(addprefix $(obj)/,$(taskpmu-probes)) FORCE
	$(call if_changed,taskpmu_have)

$(addprefix $(obj)/,$(taskpmu-y)): $(obj)/taskpmu-have.h

targets += $(taskpmu-probes) taskpmu-have.h
