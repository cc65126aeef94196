/* SPDX-License-Identifier: GPL-2.0-only */
/* What the module's users hold at one moment, in all its counter sets. */
#ifndef CLI_EVENTS_HELD_H
#define CLI_EVENTS_HELD_H

#include <taskpmu/taskpmu.h>

#include "events/cores.h"

/* More than a CPU has counters. */
#define HELD_MAX 32

struct held {
	struct taskpmu *handle;
	const struct taskpmu_info *main; /* NULL without the module */
	const struct taskpmu_holder *const *holders;
	size_t nr_holders;
	GArray *events;
	bool passing;  /* others have counters that are not kept, or wait for some */
	bool reserved; /* another process has reserved the free ones */
};

/* This does not load the module. Without it, or without a @machine, no events are held. */
struct held *held_read(const struct taskpmu_machine *machine);
void held_free(struct held *held);

/* The events on that CPU of @core, @among some, which has the most. Returns their number. */
size_t held_on_busiest(const struct held *held, const struct taskpmu_core *core,
		       const struct cpu_choice *among, struct taskpmu_event events[HELD_MAX]);
/* Whether @event has a counter on all of @cpus already, which an equal one would share. */
bool held_everywhere(const struct held *held, const struct taskpmu_machine *machine,
		     const struct cpu_choice *cpus, const struct taskpmu_event *event);
/* False if @events are known not to fit on @cpus even with only the kept ones beside them. */
bool held_may_fit(const struct held *held, const struct taskpmu_machine *machine,
		  const struct cpu_choice *cpus, const struct taskpmu_event *events, size_t count);

/* Whether events[@index] of @set is counted until 'taskpmu stop'. */
bool set_keeps(const struct taskpmu_info *set, uint32_t index);
/* Both are to be freed. */
char *holder_user_name(const struct taskpmu_user *user); /* NULL for a module */
char *holder_text(const struct taskpmu_holder *holder);	 /* "WHO holds a,b on CPUs 0-3" */

#endif
