/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells a true zero from a counter that counts nothing, as under a hypervisor's event filter.
 * An event is dead if a load that must cause it leaves the calling thread's count unchanged.
 * The tables' "common" lines name the events that the load must cause; no other is ever dead.
 * Sets of events have one bit for each of a joined set's.
 */
#ifndef CLI_EVENTS_PROBE_H
#define CLI_EVENTS_PROBE_H

#include "events/selection.h"

#define DEVICE_PATH "/dev/" TASKPMU_DEVICE_NAME

/* Those of @events that are dead on @cpu, which is of the type @core. */
uint32_t probe_dead(const struct taskpmu_machine *machine, const struct taskpmu_core *core,
		    unsigned int cpu, const struct taskpmu_info *set, uint32_t events);

/* What the earlier tables of one count have shown. It starts as zeros. */
struct probe_state {
	bool probed;
	uint32_t dead;
};

/* Probes the events that the first table with any work shows as 0. Dead ones get NA and a note. */
void probe_table(struct probe_state *state, const struct taskpmu_machine *machine,
		 const struct taskpmu_info *set, struct table *table);

#endif
