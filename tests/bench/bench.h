/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The cost benchmark. Each figure is one load under one contender, measured in a
 * process of its own, less the same load under none. docs/cost.md has the method.
 */
#ifndef BENCH_H
#define BENCH_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <taskpmu/events.h>

#include "vm/qemu/census.h"

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define BIT(n)	      (1U << (n))
#define MAX_EVENTS    6

/* system.c */

void write_setting(const char *path, const char *format, ...) __attribute__((format(printf, 2, 3)));
void run_command(const char *const *argv);

/* cgroups.c */

#define CGROUP_PARENT "taskpmu-bench"
#define NR_CGROUPS    100

void cgroups_make(void);
void cgroups_remove(void);
/* Moves this process to the first. Only then can its threads and children be placed. */
void cgroups_enter(void);
void cgroups_place(pid_t thread, unsigned int index);

/* meter.c */

/*
 * Under exact emulation a nanosecond is an instruction, and no counter is taken. The emulator's
 * census gives further units, one for each enum census_kind.
 */
enum unit { UNIT_NS, UNIT_CYCLES, UNIT_INSTRUCTIONS, UNIT_CENSUS };

#define NR_UNITS (UNIT_CENSUS + NR_CENSUS)

struct trial;

struct reading {
	double of[NR_UNITS];
};

/* How many units can be measured beside @trial's events; 0 if even those do not fit. */
int meter_units(const struct trial *trial);
/* Ends the program unless the guest has a census, and that counts known amounts rightly. */
void meter_check_census(void);
void meter_open(const struct trial *trial);
struct reading meter_read(void);
/* What was used since @start, for each of @operations. */
struct reading meter_since(struct reading start, double operations);
struct reading reading_less(struct reading a, struct reading b);
struct reading reading_over(struct reading a, double divisor);
struct reading reading_median(const struct reading *readings, size_t count);
/* Opens @event as a perf counter, on top of @attr. Returns the descriptor, or ends the program. */
int counter_open(const struct taskpmu_event *event, struct perf_event_attr attr, int pid, int cpu,
		 int group);
/* The same for all that runs on @cpu. */
int counter_pin(const struct taskpmu_event *event, int cpu);
/* Executes two instructions for each of @turns, which must not be 0. */
void spin(uint64_t turns);

/* One measurement, as the process that makes it sees it. */
struct trial {
	int cpu;
	bool emulated;
	int nr_units;
	unsigned int tasks;
	unsigned int cgroups;
	struct taskpmu_event events[MAX_EVENTS];
	size_t nr_events;
	const struct contender *contender;
};

/* loads.c: each returns the cost of one operation, or a time of NAN if it was disturbed. */

struct reading load_switch(const struct trial *trial);
struct reading load_interrupt(const struct trial *trial);
struct reading load_interrupt_switch(const struct trial *trial);
struct reading load_fork(const struct trial *trial);
struct reading load_read(const struct trial *trial);
struct reading load_switch_read(const struct trial *trial);
struct reading load_csv(const struct trial *trial);
struct reading load_pipe(const struct trial *trial);
struct reading load_build(const struct trial *trial);

/* contenders.c */

/* The peers come last, from BPF on. */
enum contender_id {
	NOBODY,
	FLOOR,
	TASKPMU,
	MACHINE,
	BYSTANDER,
	UNWATCHED,
	DELIVERED,
	NO_SET,
	METER,
	OUTER_REGION,
	REGION,
	IDLE_REGION,
	KEPT,
	STAT,
	STAT_CGROUPS,
	BPF,
	PERF_READ,
	PERF_MAPPED,
	PERF_STAT,
	PERF_RECORD,
	PERF_CGROUPS,
	NR_CONTENDERS
};

/**
 * struct contender - a way of counting; every member but @name is optional
 * @name: its heading
 * @module: the kernel module that it needs
 * @wrapper: the command that runs the load; "-e EVENTS --" is appended
 * @start: begin to count
 * @collect: finish the work for exited tasks, within the measurement
 * @discard: take their rows, between measurements
 * @read: read the calling thread's counts once, or mark one region
 * @check: end the program unless it really counted
 * @has_counted: whether @wrapper really did, once it has ended
 */
struct contender {
	const char *name;
	const char *module;
	const char *const *wrapper;
	void (*start)(const struct trial *trial);
	void (*collect)(void);
	void (*discard)(void);
	void (*read)(void);
	void (*check)(const struct trial *trial);
	bool (*has_counted)(void);
};

extern const struct contender contenders[NR_CONTENDERS];

/* cases.c */

/* What follows a case's figures. The first two compare it with the case before. */
enum summary { NO_SUMMARY, SLOPE, GROWTH, SLOWDOWN };

struct bench_case {
	const char *name;
	const char *title;
	struct reading (*load)(const struct trial *trial);
	const char *events;
	unsigned int contenders; /* a bit for each */
	unsigned int tasks;
	unsigned int cgroups; /* how many the load is spread over; with 0, none is made */
	bool user_access;     /* user code may read counters */
	enum summary summary;
};

extern const struct bench_case cases[];
extern const size_t nr_cases;

/* perf.c */

#define PERF_REPORT "perf-stat.csv"

bool perf_stat_has_counted(void);
void group_start(const struct trial *trial);
void group_read(void);
void mapped_start(const struct trial *trial);
void mapped_read(void);
void mapped_check(const struct trial *trial);

/* bpf.c */

void totals_start(const struct trial *trial);
void totals_check(const struct trial *trial);

#endif
