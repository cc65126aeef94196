# SPDX-License-Identifier: GPL-2.0-only
#
# The guests have the example of two branches, built as its users would build it.

$(O)/obj/user/examples/branches.o: FILE_CFLAGS += -finstrument-functions

$(O)/bin/branches: $(O)/obj/user/examples/branches.o $(O)/libtaskpmu.so
	$(call link,-L$(O) -ltaskpmu)

guest: $(O)/bin/branches
