/* SPDX-License-Identifier: GPL-2.0-only */
/* Asks perf what this machine's counters can do. None of it needs the module. */
#ifndef CLI_EVENTS_TRIAL_H
#define CLI_EVENTS_TRIAL_H

#include <sys/types.h>

#include "events/cores.h"

/* A counter's descriptor, or a negative errno. A @pinned one runs; another is disabled. */
int trial_open(const struct taskpmu_event_encoding *encoding, uint32_t modes, pid_t pid, int cpu,
	       bool pinned);
/* A pinned counter that found no room reads as end of file. */
bool trial_is_running(int fd);

/* Whether we may run trials: they need CAP_PERFMON, or perf_event_paranoid below 1. */
bool trial_allowed(const struct taskpmu_machine *machine);

/* Whether @core has @event, as far as we may ask. This takes no counter. */
bool trial_has(const struct taskpmu_core *core, const struct taskpmu_event *event);
/* Whether some type of core has. */
bool machine_has(const struct taskpmu_machine *machine, const struct taskpmu_event *event);

/*
 * How many of @events, from the first on, can run on @cpu at once. Those that @core does
 * not have need no counter.
 */
size_t trial_run(const struct taskpmu_core *core, int cpu,
		 const struct taskpmu_event *const *events, size_t count);

/* How many free counters of @cpu can count @event; 0 if @core does not have it. */
unsigned int trial_copies(const struct taskpmu_core *core, int cpu,
			  const struct taskpmu_event *event);

/* The free general counters of @cpu, as far as some common events show. */
unsigned int trial_general(const struct taskpmu_machine *machine, const struct taskpmu_core *core,
			   int cpu);

#define FIX_SMALL_SERVICE \
	"run the service with only the two user-mode events: put TASKPMU_OPTIONS=\"-e cycles,instructions\" in /etc/default/taskpmu, and restart it"

/*
 * The general counters of @core that @events and the NMI watchdog leave, or -1 if unknown. The
 * driver answers if we may ask it, and else the tables. This takes no counter.
 */
int trial_left(const struct taskpmu_machine *machine, const struct taskpmu_core *core,
	       const struct taskpmu_event *events, size_t count);
/* Whether, by the same means, they are known to be too many even if nobody else counts. */
bool trial_overflows(const struct taskpmu_machine *machine, const struct taskpmu_core *core,
		     const struct taskpmu_event *events, size_t count);

#endif
