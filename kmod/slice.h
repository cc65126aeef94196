/* SPDX-License-Identifier: GPL-2.0-only */
/* Telling other modules of each time slice. */
#ifndef TASKPMU_SLICE_H
#define TASKPMU_SLICE_H

#include "cpu.h"

#include <linux/taskpmu.h>

struct taskpmu_listener {
	struct taskpmu_set *set;
	struct list_head link;
	taskpmu_slice_fn fn; /* NULL unless it listens */
	void *data;
	/* The events that it knows, and their places in the set. */
	unsigned int nr_events;
	u8 index[TASKPMU_MAX_EVENTS];
};

/* The earlier callback has finished on return. */
void taskpmu_slice_listen(struct taskpmu_listener *listener, taskpmu_slice_fn fn, void *data);

/* Put @tally into the listener's order of events. */
void taskpmu_slice_counts(const struct taskpmu_listener *listener,
			  const struct taskpmu_tally *tally, struct taskpmu_counts *counts);

/* @cpu has just been switched from the record @from. */
void taskpmu_slice_switch(struct taskpmu_cpu *cpu, const struct taskpmu_record *from,
			  struct task_struct *prev, struct task_struct *next);

#endif
