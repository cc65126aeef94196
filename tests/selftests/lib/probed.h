/* SPDX-License-Identifier: GPL-2.0-only */
/* Functions of known length, and probes on them. A failure here ends the test. */
#ifndef PROBED_H
#define PROBED_H

#include <taskpmu/function.h>

#include "life.h"

/* A function, and the label of its last instruction. */
#define PROBED(name)              \
	void name(long argument); \
	extern const char name##_end[]

/* Each has 2,001 instructions, and is named for the first. */
PROBED(leaf_plain);
PROBED(leaf_nop);
PROBED(leaf_long_nop); /* arm64: an address */
PROBED(leaf_jump);
PROBED(leaf_conditional);
PROBED(leaf_push);
PROBED(leaf_landing); /* endbr64 or bti */
#define LEAF_LENGTH 2001

PROBED(only_return); /* 1 */
PROBED(outer);	     /* 5, and calls leaf_plain and leaf_jump */
PROBED(recurse);     /* 6 for each of @argument levels, less 1 */
PROBED(spin);	     /* 2 * @argument + 1, with a loop to its first */
PROBED(tail);	     /* 2, of which the last jumps to leaf_plain */
PROBED(tail_outer);  /* 4, and calls tail */
PROBED(through);     /* 4, and calls @argument */
PROBED(through_too);
PROBED(unprobeable);

/* More than the kernel instructions that an interrupt leaves in a task. */
#define PROBES_LEAK 3000

/* Event 0 is kernel instructions, 1 user instructions, and on x86, 2 branches. */
struct probes {
	struct taskpmu *handle;
	struct taskpmu_functions *functions;
};

struct probes probes_open(enum taskpmu_scope scope, pid_t pid);
void probes_close(struct probes probes);

/* Where in this program's file @address is. */
uint64_t probes_offset(const void *address);
/* @function in this program's file, without exits. */
struct taskpmu_function probes_describe(const char *name, void (*function)(long),
					unsigned int flags);
void probes_add(struct probes probes, const char *name, void (*function)(long), const void *end,
		unsigned int flags);
#define PROBE(probes, name, flags) probes_add(probes, #name, name, name##_end, flags)

/* The sum over threads. Its @tid is their number. */
struct taskpmu_region probes_sum(struct probes probes, const char *name);
/* As in "calls=3 own=15 all=12021", with " gap", " partial" and " open" where they apply. */
const char *probes_text(struct probes probes, const char *name);

#endif
