/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What census.c shares with the guest: a uint64_t for each kind, in a device's memory. */
#ifndef CENSUS_H
#define CENSUS_H

#define CENSUS_DEVICE "/sys/bus/pci/devices/0000:00:1d.0"
#define CENSUS_SIZE   (NR_CENSUS * sizeof(uint64_t))

enum census_kind {
	CENSUS_READS, /* of a performance counter */
	CENSUS_BARRIERS,
	CENSUS_SYSCALLS,
	CENSUS_CLOCKS,
	CENSUS_CONTROLS, /* other accesses to the PMU; on x86, to any MSR */
	NR_CENSUS
};

#endif
