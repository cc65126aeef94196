/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The calls of probed functions in the tasks of one watch.
 *
 * Each hit reads the thread's tally as it begins and again as it ends, and charges the
 * *stretch* since the previous hit to the innermost open call. So our own work is in
 * no row. The kernel's way to and from a handler is, and so rows count these ways.
 */
#ifndef TASKPMU_CALL_H
#define TASKPMU_CALL_H

#include <linux/xarray.h>

#include "set.h"

#define TASKPMU_EXIT_ROLES (TASKPMU_SITE_RETURN | TASKPMU_SITE_JUMP | TASKPMU_SITE_TAIL_CALL)
/* In place of a function: the site is an exit of several. */
#define TASKPMU_SHARED_EXIT U32_MAX

/* What a probed instruction means. @roles is set last, and only gains bits. */
struct taskpmu_meaning {
	u32 roles; /* TASKPMU_SITE_* */
	u32 begins, ends;
	u8 insn, lead;
};

struct taskpmu_calls {
	struct list_head link;
	const struct taskpmu_watch *watch;
	u32 slots;	       /* the client's, at the start */
	struct xarray threads; /* by serial number */
	struct xarray rows;    /* in order of first use */
	atomic_long_t room;    /* in bytes */
	atomic64_t faults[TASKPMU_NR_CALL_FAULTS];
	struct taskpmu_probes probes;
};

/* @watch must last until taskpmu_call_stop(), before which all hits must have ended. */
int taskpmu_call_start(struct taskpmu_calls *calls, const struct taskpmu_watch *watch);
void taskpmu_call_stop(struct taskpmu_calls *calls);

/* Current has hit a site. False if it has a record and is not watched. These may sleep. */
bool taskpmu_call_hit(struct taskpmu_calls *calls, const struct taskpmu_meaning *site,
		      struct pt_regs *regs);
/* Current has hit a return probe that was set at @site. */
void taskpmu_call_returned(struct taskpmu_calls *calls, const struct taskpmu_meaning *site,
			   struct pt_regs *regs);

/* Other clients' rows of current cannot tell our probes from its own work. */
void taskpmu_call_disturb_others(const struct taskpmu_calls *calls);

/* Copy the first row from *@index on, and step past it. False if there is none. */
bool taskpmu_call_read(struct taskpmu_calls *calls, unsigned long *index,
		       struct taskpmu_call_row *out);

#endif
