/* SPDX-License-Identifier: GPL-2.0-only */
/* What the readers of ChampSim's text and JSON share. */
#ifndef CLI_IMPORT_CHAMPSIM_H
#define CLI_IMPORT_CHAMPSIM_H

#include "import/format.h"

#define NR_CHAMPSIM_CACHES 6

extern const struct champsim_cache {
	const char *name, *access;
	int loads, misses; /* columns for champsim_add() */
} champsim_caches[NR_CHAMPSIM_CACHES];

void champsim_start(struct importer *importer);
void champsim_add(struct importer *importer, int cpu, int column, uint64_t value);
void champsim_set_mpki(struct importer *importer, int cpu, double rate);
/* Takes "cpu0_" or "cpu0->cpu0_" off a cache's name, and gives that number to @cpu. */
const char *champsim_cache_name(const char *name, int *cpu);

#endif
