/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Event names, and the encodings that they have on a machine.
 *
 * Functions that can fail return a negative errno and write one sentence, with
 * cause and fix, to @err, which may be NULL. TASKPMU_EVENT_ERROR_SIZE bytes hold
 * every such sentence.
 *
 * Vendors' names come from the installed perf. The first name that is in neither
 * sysfs nor the CPU tables, or the first list of events, runs it as a child
 * process and waits for it. See libtaskpmu(3).
 */
#ifndef TASKPMU_EVENTS_H
#define TASKPMU_EVENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TASKPMU_EVENT_NAME_SIZE	 64
#define TASKPMU_EVENT_ENCODINGS	 4
#define TASKPMU_EVENT_ERROR_SIZE 512

/* Bits of taskpmu_event.modes. */
#define TASKPMU_COUNT_USER   1U
#define TASKPMU_COUNT_KERNEL 2U

/* What perf_event_attr needs to select an event on one type of core. */
struct taskpmu_event_encoding {
	uint32_t type;
	uint32_t reserved;
	uint64_t config;
	uint64_t config1;
	uint64_t config2;
};

/**
 * struct taskpmu_event - an event, resolved for one machine
 * @name: with its modifier: "cycles:u", "sw_incr:k"
 * @column: its column in the schema: "CYCLES", "INSTR_K", "sw_incr:k"
 * @modes: TASKPMU_COUNT_USER, TASKPMU_COUNT_KERNEL or both
 * @nr_encodings: the number of core types that have the event
 * @encodings: one for each of those
 * @reserved: zero
 *
 * Callers allocate this structure, so its size never changes.
 */
struct taskpmu_event {
	char name[TASKPMU_EVENT_NAME_SIZE];
	char column[TASKPMU_EVENT_NAME_SIZE];
	uint32_t modes;
	uint32_t nr_encodings;
	struct taskpmu_event_encoding encodings[TASKPMU_EVENT_ENCODINGS];
	uint64_t reserved[4];
};

/* A key of the schema that is the count of one event. */
struct taskpmu_event_key {
	const char *key;   /* "CYCLES" */
	const char *event; /* "cycles" */
};

#define TASKPMU_EVENT_KEYS 14

/* The keys in the schema's order; NULL from TASKPMU_EVENT_KEYS on. */
const struct taskpmu_event_key *taskpmu_event_key(size_t index);

/*
 * The core PMUs of a machine, with what the CPU tables know of them. Every
 * function below that takes a const machine reads NULL as this machine.
 */
struct taskpmu_machine;

/**
 * taskpmu_machine_open() - describe a machine
 * @machine: receives the description; release it with taskpmu_machine_close()
 * @model: NULL for this machine, or the name of a CPU in the tables
 * @err: receives the reason for a failure
 * @size: the size of @err
 *
 * A machine without a PMU is no failure; a faulty table file is.
 */
int taskpmu_machine_open(struct taskpmu_machine **machine, const char *model, char *err,
			 size_t size);
void taskpmu_machine_close(struct taskpmu_machine *machine);

/* Whether the machine has a core PMU. If not, @why says why and what to do. */
bool taskpmu_machine_has_pmu(const struct taskpmu_machine *machine, char *why, size_t size);

/**
 * taskpmu_events_parse() - append a comma-separated list of events to an array
 * @machine: the machine to resolve them for
 * @list: for example "cycles,INSTR_K,r00c0:uk,cpu/event=0x24,umask=0x3f/"
 * @events: the array
 * @max: its capacity
 * @count: the number of entries in use, before and after; kept on failure
 * @err: receives the reason for a failure
 * @size: the size of @err
 *
 * An event whose column is already in the array is not added again.
 *
 * Return: 0, -EINVAL for bad syntax, -ENOENT for an unknown name, -ENODEV
 * without a PMU, -EOPNOTSUPP for an event that the CPU cannot count exactly,
 * -E2BIG when the array is full, or -EIO if perf could not be run.
 */
int taskpmu_events_parse(const struct taskpmu_machine *machine, const char *list,
			 struct taskpmu_event *events, size_t max, size_t *count, char *err,
			 size_t size);

/*
 * Append the default set: cycles and instructions, each in user and in kernel
 * mode. Returns as taskpmu_events_parse() does; after -ENODEV a caller can go
 * on with no events and show @err as a note.
 */
int taskpmu_events_default(const struct taskpmu_machine *machine, struct taskpmu_event *events,
			   size_t max, size_t *count, char *err, size_t size);

/*
 * For a PMU with too few counters: remove from the default set the event that can best be
 * spared. Kernel mode goes before user mode, and cycles go before instructions. Returns false,
 * and removes nothing, if fewer than two are left.
 */
bool taskpmu_events_shrink(struct taskpmu_event *events, size_t *count);

/*
 * Set the name, column and modes of @event from one @name, and leave its
 * encodings alone. This needs no machine, so it serves for the names stored in
 * a running set or a file. Returns 0, or -EINVAL for an empty or overlong name.
 */
int taskpmu_event_set_name(struct taskpmu_event *event, const char *name);

/* Whether two events have the same modes and encodings, whatever their names. */
bool taskpmu_event_equal(const struct taskpmu_event *a, const struct taskpmu_event *b);

/**
 * struct taskpmu_core - one type of core; the library owns it and may append fields
 * @pmu: the name of its PMU: "cpu", "cpu_atom", "armv8_pmuv3"
 * @model: the CPU in the tables that describes it; "any" if none does
 * @cpuid: what the tables' match lines see; empty for a machine opened by model
 * @cpus: its CPUs as a list, "0-3,8", empty if all are offline; NULL unless it is in this machine
 * @type: the PMU's perf type
 * @counters: its general counters according to the tables or CPUID, or 0 if unknown
 */
struct taskpmu_core {
	const char *pmu;
	const char *model;
	const char *cpuid;
	const char *cpus;
	uint32_t type;
	uint32_t counters;
};

/* The core types of an open machine; NULL after the last. */
const struct taskpmu_core *taskpmu_machine_core(const struct taskpmu_machine *machine,
						size_t index);

/* The encoding that @event has on @core, or NULL if it has none there. */
const struct taskpmu_event_encoding *taskpmu_core_encoding(const struct taskpmu_core *core,
							   const struct taskpmu_event *event);

/*
 * The general counters that the tables let an encoding use, one bit each. @fixed
 * receives whether the event also has a counter that serves no other.
 */
uint64_t taskpmu_core_counters(const struct taskpmu_core *core,
			       const struct taskpmu_event_encoding *encoding, bool *fixed);

/**
 * struct taskpmu_needs - what an event takes of a core's PMU, according to the tables
 * @counters: the general counters that it may use, one bit each
 * @width: how many of those it takes: 1, or 2 for a pair
 * @fixed: 0, or a number that stands for the fixed counter that it may use instead
 * @shared: NULL, or the name of the registers of which it needs one beside its counter
 * @nr_shared: how many of those the core has
 * @value: events with an equal value can use the same register
 * @reserved: zero
 *
 * Callers allocate this structure, so its size never changes.
 */
struct taskpmu_needs {
	uint64_t counters;
	uint32_t width;
	uint32_t fixed;
	const char *shared;
	uint64_t nr_shared;
	uint64_t value;
	uint64_t reserved[3];
};

/* All of which taskpmu_core_counters() gives a part. */
void taskpmu_core_needs(const struct taskpmu_core *core,
			const struct taskpmu_event_encoding *encoding, struct taskpmu_needs *needs);

/* The formula that the tables give a metric or a definition on @core, or NULL. */
const char *taskpmu_core_formula(const struct taskpmu_core *core, const char *name);

enum taskpmu_list {
	TASKPMU_LIST_EVENTS,  /* detail: the source of the name */
	TASKPMU_LIST_CPUS,    /* detail: empty */
	TASKPMU_LIST_SETS,    /* detail: empty */
	TASKPMU_LIST_METRICS, /* name: the column; detail: its set */
	TASKPMU_LIST_NOTES,   /* name: a set; description: a caveat on this machine */
	/* name: an event that any load with misses and mispredictions causes; detail: its PMU or "" */
	TASKPMU_LIST_COMMON,
	/* name: a PMU without perf's names; description: "CAUSE; FIX" */
	TASKPMU_LIST_MISSING,
};

/* The strings last until the callback returns. */
struct taskpmu_list_item {
	const char *name;
	const char *detail;
	const char *description;
};

/*
 * Call @visit for each item of one kind, until it returns other than 0, and
 * return that value. Listed events are names that the machine knows: parse one
 * to learn whether it can be counted. An item may come more than once.
 */
int taskpmu_machine_list(const struct taskpmu_machine *machine, enum taskpmu_list what,
			 int (*visit)(const struct taskpmu_list_item *item, void *data),
			 void *data);

#ifdef __cplusplus
}
#endif

#endif /* TASKPMU_EVENTS_H */
