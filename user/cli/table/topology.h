/* SPDX-License-Identifier: GPL-2.0-only */
/* Sums over the CPUs of this machine that share a core, a socket or the like. */
#ifndef CLI_TABLE_TOPOLOGY_H
#define CLI_TABLE_TOPOLOGY_H

#include "table/group.h"

/* The CPUs that a row sums, as in "0,4". */
#define CPUS_COLUMN "CPU_LIST"

enum topology_unit {
	UNIT_CORE,
	UNIT_SOCKET,
	UNIT_DIE,
	UNIT_CLUSTER,
	UNIT_NODE,
	UNIT_CACHE, /* the last level */
	UNIT_L1,
	UNIT_L2,
	UNIT_L3,
	UNIT_L4,
};

/*
 * A new table with a row for each @unit, named as by perf: "S0-D0-C3". Key columns keep rows
 * apart. A CPU whose place is unknown stands alone, as "CPU3". Beyond cores and sockets, which
 * have kinds of their own, the rows are ROW_NAME.
 */
struct table *topology_group(const struct table *table, enum topology_unit unit);
/* How many CPUs such a row sums. */
size_t topology_nr_cpus(const struct table *table, size_t row);

#endif
