# SPDX-License-Identifier: GPL-2.0-only

guest: $(O)/bin/relay

$(O)/bin/relay: $(O)/obj/tests/vm/guest/relay.o
	$(call link,-static)
