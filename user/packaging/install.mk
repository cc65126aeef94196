# SPDX-License-Identifier: GPL-2.0-only
#
# Manual pages, installation and packages. docs/install.md lists the variables.

# Where templates are filled in. Two installations at once need one each.
FILLED ?= $(O)/install

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
LIBEXECDIR ?= $(PREFIX)/libexec
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/taskpmu
UNITDIR ?= $(PREFIX)/lib/systemd/system
PYTHON ?= python3
PYTHONDIR ?= $(shell $(PYTHON) user/packaging/python-dir.py $(call quote,$(PREFIX)) 2>/dev/null)

.PHONY: deps man install install-user install-module install-dkms dkms-source uninstall \
	uninstall-user uninstall-module deb

deps: ## install what building needs, with apt, dnf or pacman
	$(Q)user/packaging/install-deps $(call quote,$(KERNELDIR)) \
		$(if $(filter install-dkms,$(MAKECMDGOALS)),dkms)

MAN_PAGES := $(patsubst user/man/%.scd,$(O)/man/%,$(wildcard user/man/*.scd))

ifneq ($(filter deps,$(MAKECMDGOALS)),)
$(O)/obj/libraries module install-dkms $(MAN_PAGES): | deps
endif

man: $(MAN_PAGES) ## the manual pages, in build/man

$(O)/man/%: user/man/%.scd
	$(call say,SCDOC,$@)
	@command -v scdoc >/dev/null || \
		{ echo "The manual pages need scdoc: install it, or run 'make deps'." >&2; exit 1; }
	@mkdir -p $(@D)
	$(Q)scdoc < $< > $@

# $(call staged,PATH) is an installed path, quoted for the shell.
staged = $(call quote,$(DESTDIR)$(1))

# $(call each_file,FUNCTION) calls FUNCTION with a mode, a folder and its files, so that
# install and uninstall work from one list.
define each_file
$(call $(1),755,$(BINDIR),$(O)/taskpmu)
$(call $(1),644,$(LIBDIR),$(O)/$(SHARED_LIB) $(O)/libtaskpmu.a)
$(call $(1),644,$(LIBDIR)/pkgconfig,$(FILLED)/taskpmu.pc)
$(call $(1),644,$(INCLUDEDIR)/taskpmu,$(wildcard user/include/taskpmu/*.h))
$(call $(1),644,$(INCLUDEDIR)/linux,$(wildcard include/uapi/linux/*.h))
$(call $(1),644,$(MANDIR)/man1,$(filter %.1,$(MAN_PAGES)))
$(call $(1),644,$(MANDIR)/man3,$(filter %.3,$(MAN_PAGES)))
$(call $(1),644,$(MANDIR)/man5,$(filter %.5,$(MAN_PAGES)))
$(call $(1),644,$(MANDIR)/man7,$(filter %.7,$(MAN_PAGES)))
$(call $(1),644,$(DOCDIR),$(wildcard README.md))
$(call $(1),644,$(DOCDIR)/docs,$(wildcard docs/*.md))
$(call $(1),644,$(DATADIR)/taskpmu,$(wildcard include/uapi/*.yaml))
$(call $(1),644,$(DATADIR)/bash-completion/completions,$(FILLED)/taskpmu)
$(call $(1),755,$(LIBEXECDIR),user/packaging/taskpmu-textfile)
$(call $(1),644,$(UNITDIR),$(addprefix $(FILLED)/,$(UNITS)))
$(if $(PYTHONDIR),$(call $(1),644,$(PYTHONDIR)/taskpmu,$(PYTHON_FILES)))
endef
UNITS := taskpmu.service taskpmu-prometheus.timer taskpmu-prometheus.service \
	taskpmu-prometheus-clean.service
PYTHON_FILES := $(wildcard user/python/taskpmu/*.py user/python/taskpmu/py.typed)

put = $(if $(3),$(Q)install -D -m $(1) -t $(call staged,$(2)) $(3))
remove = $(if $(3),$(Q)rm -f $(foreach file,$(notdir $(3)),$(call staged,$(2)/$(file))))

# With DESTDIR, or as an ordinary user, the running system is not ours to change.
LIVE = $(if $(DESTDIR),,$(filter 0,$(shell id -u)))
LDCONFIG = $(if $(LIVE),$(Q)PATH="$$PATH:/sbin" ldconfig)

substitute = -e $(call quote,s|@$(1)@|$(subst &,\&,$(subst |,\|,$($(1))))|g)
$(FILLED)/%: user/packaging/%.in FORCE
	@mkdir -p $(@D)
	$(Q)rm -f $@ && sed -e '/SPDX/d' \
		$(foreach name,VERSION PREFIX BINDIR LIBDIR LIBEXECDIR INCLUDEDIR LIB_LIBS, \
		$(call substitute,$(name))) $< > $@

$(FILLED)/taskpmu: user/packaging/completion.bash
	$(Q)install -D -m 644 $< $@

install: install-user install-module ## the module and all the rest; takes PREFIX= and DESTDIR=

install-user: user man $(addprefix $(FILLED)/,taskpmu taskpmu.pc $(UNITS)) ## all but the module
	$(call say,INSTALL,$(call staged,$(PREFIX)))
	$(call each_file,put)
	$(Q)ln -sf $(SHARED_LIB) $(call staged,$(LIBDIR)/$(SONAME))
	$(Q)ln -sf $(SONAME) $(call staged,$(LIBDIR)/libtaskpmu.so)
	$(if $(PYTHONDIR),,@echo "There is no $(PYTHON), so the Python module was left out." >&2)
	$(LDCONFIG)

MODULE_TOOL = $(MODULE_ENV) DESTDIR=$(call staged,) user/packaging/install-module

define put_module
$(call say,INSTALL,taskpmu.ko)
+$(Q)$(MODULE_TOOL) install $(call quote,$(KERNELDIR)) $(O)/module $(MODULE_FLAGS)
endef

install-module: module
	$(if $(NO_HEADERS),,$(put_module))

DKMS_SOURCE = $(call staged,/usr/src/taskpmu-$(VERSION))

dkms-source: $(FILLED)/dkms.conf
	$(Q)rm -rf $(DKMS_SOURCE) && install -D -m 644 -t $(DKMS_SOURCE) $<
	$(Q)cp -R Kbuild kmod arch include $(DKMS_SOURCE) && chmod -R u=rwX,go=rX $(DKMS_SOURCE)

install-dkms: dkms-source ## hand the module to DKMS, which rebuilds it for each new kernel
	$(Q)$(MODULE_TOOL) dkms $(VERSION) $(call quote,$(KERNELDIR))

uninstall: uninstall-user uninstall-module ## undo install and install-dkms

# The service needs the command to stop, and the module unloads only once it has.
uninstall-user:
	$(call say,REMOVE,$(call staged,$(PREFIX)))
	$(if $(LIVE),$(Q)for unit in taskpmu-prometheus.timer taskpmu.service; do \
		[ ! -e $(call staged,$(UNITDIR))/$$unit ] || \
		systemctl --quiet disable --now $$unit 2>/dev/null || :; done)
	$(call each_file,remove)
	$(if $(LIVE),$(Q)rm -rf /var/cache/taskpmu)
	$(call remove,,$(LIBDIR),$(SONAME) libtaskpmu.so)
	$(if $(PYTHONDIR),$(Q)rm -rf $(call staged,$(PYTHONDIR)/taskpmu/__pycache__))
	$(Q)rmdir $(call staged,$(INCLUDEDIR)/taskpmu) $(call staged,$(DATADIR)/taskpmu) \
		$(call staged,$(DOCDIR)/docs) $(call staged,$(DOCDIR)) \
		$(if $(PYTHONDIR),$(call staged,$(PYTHONDIR)/taskpmu)) 2>/dev/null || :
	$(LDCONFIG)

uninstall-module: $(if $(filter uninstall,$(MAKECMDGOALS)),uninstall-user)
	$(Q)$(MODULE_TOOL) remove $(VERSION) \
		$(if $(filter file,$(origin KERNELDIR)),,$(call quote,$(KERNELDIR)))

deb: ## Debian packages, in build/deb; takes CROSS_COMPILE=
	$(Q)tests/vm/setup build deb
	$(Q)user/packaging/build-deb $(O)/deb $(if $(CROSS_COMPILE),--host-type=$(CROSS_COMPILE:-=))
