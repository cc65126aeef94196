// SPDX-License-Identifier: GPL-2.0-only
/* The checks that count: with events of our own, beside whatever others count. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "count/count.h"
#include "doctor/doctor.h"
#include "doctor/loop.h"
#include "events/probe.h"

#define SLOW_SWITCH_NS 2000

#define FIX_REPORT  "do not use this machine's counts; send 'taskpmu doctor -f json' in a bug report"
#define FIX_CORRECT "'taskpmu stat --correct' takes that out"
#define FIX_NOISE   "expect that much error; a hypervisor or the firmware may be interrupting unseen"
#define FIX_STOP    "run doctor again once the others have ended; 'taskpmu status' names them"
#define FIX_DEAD \
	"a hypervisor may filter them: have it allow them, use bare metal, or leave them out"

struct tester {
	struct doctor *doctor;
	struct taskpmu *handle;
	bool beside;		/* others count too */
	struct cpu_choice cpus; /* those that we may use */
	int instructions;	/* the place of INSTR in the set, or -1 */
	int64_t per_hit;	/* its overcount */
	struct loop_result result;
};

static bool counts_as(const struct tester *tester, const struct taskpmu_core *core,
		      const struct taskpmu_event *event, const char *name)
{
	return event->modes == TASKPMU_COUNT_USER &&
	       core_counts_as(tester->doctor->machine, core, event, name);
}

static int find_instructions(const struct tester *tester)
{
	const struct taskpmu_core *core = taskpmu_machine_core(tester->doctor->machine, 0);
	const struct taskpmu_info *set = taskpmu_joined(tester->handle);

	for (uint32_t i = 0; core && i < set->nr_events; i++) {
		if (counts_as(tester, core, &set->events[i], "instructions") && !set->nr_missing[i])
			return (int)i;
	}
	return -1;
}

/* Asks for as many of the first *@count events as fit, and at least @least. */
static int start(struct tester *tester, const struct taskpmu_event *events, size_t *count,
		 size_t least)
{
	unsigned int flags = tester->doctor->module->privileged ? 0 : TASKPMU_START_JOIN;
	int err;

	taskpmu_free(tester->handle);
	tester->handle = count_connect();
	*count = MIN(*count, TASKPMU_MAX_EVENTS);
	while ((err = taskpmu_start(tester->handle, events, *count, NULL, 0, flags)) &&
	       *count > least)
		--*count;
	return err;
}

/* The kept events, or else those that others count on all CPUs. */
static int start_running(struct tester *tester)
{
	return start(tester, NULL, &(size_t){ 0 }, 0);
}

/* The default set, with INSTR first since the others can be spared. */
static int start_default(struct tester *tester)
{
	static const char *const names[] = { "INSTR", "CYCLES", "INSTR_K", "CYCLES_K" };
	const struct taskpmu_machine *machine = tester->doctor->machine;
	struct taskpmu_event events[ARRAY_SIZE(names)];
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (machine_find(machine, names[i], &events[count]) &&
		    machine_has(machine, &events[count]))
			count++;
	}
	return start(tester, events, &count, count > 0);
}

/* On all of our CPUs, unless @request names some. */
static bool run_loop(struct tester *tester, const char *name, struct loop_request request)
{
	int err;

	request.handle = tester->handle;
	if (!request.cpus.count)
		request.cpus = tester->cpus;
	err = loop_run(&request, &tester->result);
	if (err)
		doctor_add(
			tester->doctor, name, STATUS_FAIL,
			"run doctor again, with no CPU going offline and no other profiler starting",
			"the loop could not be counted: %s", strerror(-err));
	return !err;
}

static bool is_unusable(const struct grade *grade)
{
	return grade->kind == GRADE_WRONG ||
	       (grade->kind == GRADE_NOISY && grade->worst_share > GRADE_TOLERANCE);
}

/* Reports the grade of INSTR in the latest loop. */
static void report_loop(struct tester *tester, const char *name, const char *circumstances)
{
	const struct grade *grade = &tester->result.events[tester->instructions];
	enum status status = grade->kind == GRADE_EXACT ? STATUS_OK : STATUS_WARN;
	const char *fix = grade->kind == GRADE_CORRECTED ? FIX_CORRECT : FIX_NOISE;
	g_autofree char *evidence = grade_text(grade);
	struct check *check;

	if (is_unusable(grade)) {
		status = STATUS_FAIL;
		fix = FIX_REPORT;
	}
	check = doctor_add(tester->doctor, name, status, fix, "instructions are %s %s%s%s",
			   grade_names[grade->kind], circumstances, status == STATUS_OK ? "" : ": ",
			   status == STATUS_OK ? "" : evidence);
	check->grade = *grade;
}

static bool has_instructions(const struct tester *tester, const char *name)
{
	if (tester->instructions < 0 && tester->beside)
		doctor_add(tester->doctor, name, STATUS_SKIP, FIX_STOP,
			   "the running set does not count instructions:u, and we cannot add it");
	else if (tester->instructions < 0)
		doctor_add(tester->doctor, name, STATUS_SKIP, NULL,
			   "this machine does not count instructions");
	return tester->instructions >= 0;
}

static void check_loop(struct tester *tester, bool past_32_bits)
{
	struct grade *grade;
	g_autofree char *text = NULL;

	if (!has_instructions(tester, "loop") ||
	    !run_loop(tester, "loop",
		      (struct loop_request){ past_32_bits ? LOOP_LONG : LOOP_QUIET }))
		return;
	grade = &tester->result.events[tester->instructions];
	grade->expected = LOOP_INSTRUCTIONS;
	grade_quiet(grade);
	tester->per_hit = grade->per_hit;
	tester->doctor->proven = true;
	text = g_strdup_printf("in %zu runs with %" PRIu64 " interrupts", grade->nr_samples,
			       tester->result.hits);
	report_loop(tester, "loop", text);
}

static void check_moves(struct tester *tester, const char *name, enum loop_kind kind)
{
	struct loop_result *result = &tester->result;
	g_autofree char *text = NULL;

	if (!run_loop(tester, name, (struct loop_request){ kind }))
		return;
	if (result->switches_counted < result->switches_caused ||
	    result->switches_counted > result->switches_at_most) {
		doctor_add(tester->doctor, name, STATUS_FAIL, FIX_REPORT,
			   "%" PRIu64 " switches were counted, of %" PRIu64 " to %" PRIu64,
			   result->switches_counted, result->switches_caused,
			   result->switches_at_most);
		return;
	}
	if (kind == LOOP_MIGRATING)
		text = g_strdup_printf("over %" PRIu64 " moves among %zu CPUs",
				       result->switches_caused, tester->cpus.count);
	else
		text = g_strdup_printf("over %" PRIu64 " switches", result->switches_counted);

	if (tester->instructions < 0) {
		doctor_add(tester->doctor, name, STATUS_OK, NULL,
			   "switches agree with the scheduler's count %s", text);
	} else {
		result->events[tester->instructions].expected = LOOP_INSTRUCTIONS;
		grade_busy(&result->events[tester->instructions], tester->per_hit);
		report_loop(tester, name, text);
	}
}

/* perf's own count of this thread's instructions, or a negative errno. */
static int open_perf(const struct tester *tester)
{
	const struct taskpmu_event *event =
		&taskpmu_joined(tester->handle)->events[tester->instructions];

	if (tester->doctor->held->reserved)
		return -EBUSY;
	for_each_core(core, tester->doctor->machine) {
		const struct taskpmu_event_encoding *encoding = taskpmu_core_encoding(core, event);
		int cpu = core_cpu(core, &tester->cpus), fd;

		if (!encoding || cpu != (int)tester->cpus.cpus[0])
			continue;
		fd = trial_open(encoding, event->modes, 0, cpu, true);
		if (fd < 0 || trial_is_running(fd))
			return fd;
		close(fd);
	}
	return -EBUSY;
}

static void compare_with_perf(struct tester *tester, int counter)
{
	struct grade *grade = &tester->result.events[LOOP_PERF_EXCESS];
	struct loop_request request = { LOOP_SWITCHING, .perf_counter = &counter,
					.perf_event = tester->instructions };
	struct check *check;

	if (!run_loop(tester, "reads", request))
		return;
	grade_busy(grade, tester->per_hit);
	if (grade->kind == GRADE_EXACT || grade->kind == GRADE_CORRECTED)
		check = doctor_add(tester->doctor, "reads", STATUS_OK, NULL,
				   "direct, and equal to perf's count of the same thread");
	else
		check = doctor_add(tester->doctor, "reads",
				   is_unusable(grade) ? STATUS_FAIL : STATUS_WARN,
				   is_unusable(grade) ? FIX_REPORT : FIX_NOISE,
				   "direct, and up to %.0f off perf's count of the same thread",
				   grade->worst);
	check->grade = *grade;
}

static void check_reads(struct tester *tester)
{
	const struct taskpmu_info *set = taskpmu_joined(tester->handle);
	int counter;

	if (set->nr_events && !set->direct) {
		doctor_add(
			tester->doctor, "reads", STATUS_WARN,
			"expected on Apple's CPUs; elsewhere send 'taskpmu doctor -f json' in a bug report",
			"direct reads are impossible or disagree with perf's, so the module reads through perf, which is slower");
		return;
	}
	if (!has_instructions(tester, "reads"))
		return;
	counter = open_perf(tester);
	if (counter < 0) {
		doctor_add(tester->doctor, "reads", STATUS_SKIP, NULL,
			   "direct, but perf has no counter for us to compare with: %s",
			   strerror(-counter));
		return;
	}
	compare_with_perf(tester, counter);
	close(counter);
}

/* The first residual that is not 0, in words to be freed; or NULL. */
static char *find_residual(const struct tester *tester, const struct taskpmu_snapshot *window)
{
	const struct taskpmu_info *set = taskpmu_joined(tester->handle);

	for (size_t i = 0; i < (tester->cpus.count + 1) * set->nr_events; i++) {
		size_t place = i / set->nr_events, event = i % set->nr_events;
		int cpu = place < tester->cpus.count ? (int)tester->cpus.cpus[place] :
						       TASKPMU_ALL_CPUS;
		uint64_t counter, buckets;

		if (taskpmu_balance(window, cpu, event, &counter, &buckets))
			return g_strdup_printf("CPU %d has no total", cpu);
		if (counter != buckets)
			return g_strdup_printf("%s: %s counted %" PRIu64
					       ", and the rows add up to %" PRIu64,
					       set->events[event].column,
					       cpu == TASKPMU_ALL_CPUS ? "all CPUs" : "one CPU",
					       counter, buckets);
	}
	return NULL;
}

static void check_balance(struct tester *tester, const struct taskpmu_snapshot *before)
{
	struct taskpmu_snapshot *after = NULL, *window = NULL;
	g_autofree char *residual = NULL;

	if (!tester->doctor->module->privileged || !taskpmu_joined(tester->handle)->nr_events) {
		doctor_add(tester->doctor, "balance", STATUS_SKIP, NULL,
			   "it needs events, and root or CAP_PERFMON");
	} else if (!before || taskpmu_dump(tester->handle, TASKPMU_DUMP_SETTLE, &after) ||
		   taskpmu_window(before, after, &window)) {
		doctor_add_error(tester->doctor, "balance", tester->handle);
	} else {
		residual = find_residual(tester, window);
		if (residual)
			doctor_add(tester->doctor, "balance", STATUS_FAIL, FIX_REPORT, "%s",
				   residual);
		else
			doctor_add(tester->doctor, "balance", STATUS_OK, NULL,
				   "tasks, interrupts and idle add up to every counter's total");
	}
	taskpmu_snapshot_free(after);
	taskpmu_snapshot_free(window);
}

static void report_cost(struct tester *tester)
{
	struct doctor *doctor = tester->doctor;

	if (tester->beside)
		doctor_add(doctor, "cost", STATUS_SKIP, FIX_STOP,
			   "a set is running, so a switch cannot be timed without one");
	else if (isnan(doctor->added_switch_ns))
		doctor_add(doctor, "cost", STATUS_SKIP, NULL, "a switch could not be timed");
	else
		doctor_add(doctor, "cost",
			   doctor->added_switch_ns > SLOW_SWITCH_NS ? STATUS_WARN : STATUS_OK,
			   "count fewer events; in a virtual machine each read leaves the guest",
			   "%u events add %.0f ns to a switch that takes %.0f ns through a pipe",
			   taskpmu_joined(tester->handle)->nr_events,
			   fmax(doctor->added_switch_ns, 0), doctor->bare_switch_ns);
}

static bool begin(struct tester *tester)
{
	struct doctor *doctor = tester->doctor;
	double with_set = NAN;
	int err;

	if (tester->beside) {
		err = start_default(tester) ? start_running(tester) : 0;
	} else {
		loop_time_switch(tester->cpus.cpus[0], &doctor->bare_switch_ns);
		err = start_default(tester);
		if (!err)
			loop_time_switch(tester->cpus.cpus[0], &with_set);
		doctor->added_switch_ns = with_set - doctor->bare_switch_ns;
	}
	if (err)
		doctor_add_error(doctor, "loop", tester->handle);
	return !err;
}

static void check_mechanism(struct tester *tester, bool past_32_bits)
{
	struct taskpmu_snapshot *before = NULL;

	tester->instructions = find_instructions(tester);
	if (!taskpmu_watch(tester->handle, TASKPMU_SCOPE_ALL, 0))
		taskpmu_dump(tester->handle, 0, &before);
	check_loop(tester, past_32_bits);
	check_moves(tester, "switching", LOOP_SWITCHING);
	if (tester->cpus.count > 1)
		check_moves(tester, "migration", LOOP_MIGRATING);
	else
		doctor_add(tester->doctor, "migration", STATUS_SKIP, NULL, "it needs two CPUs");
	check_reads(tester);
	if (has_instructions(tester, "self-read"))
		doctor_check_self_read(tester->doctor);
	check_balance(tester, before);
	report_cost(tester);
	taskpmu_snapshot_free(before);
}

static void add_grade(struct tester *tester, const struct taskpmu_core *core, uint32_t index)
{
	struct doctor *doctor = tester->doctor;
	struct graded_event *graded;

	doctor->events = g_renew(struct graded_event, doctor->events, doctor->nr_events + 1);
	graded = &doctor->events[doctor->nr_events++];
	*graded = (struct graded_event){ taskpmu_joined(tester->handle)->events[index], core,
					 tester->result.events[index] };
	if (counts_as(tester, core, &graded->event, "instructions"))
		graded->grade.expected = LOOP_INSTRUCTIONS;
	else if (counts_as(tester, core, &graded->event, "branch-instructions"))
		graded->grade.expected = LOOP_BRANCHES;
	else
		graded->grade.expected = RATE_UNKNOWN;
	grade_quiet(&graded->grade);
}

/* Grades the events of our set on each type of core. The loop runs in user mode. */
static void grade_set(struct tester *tester)
{
	const struct taskpmu_info *set = taskpmu_joined(tester->handle);

	for_each_core(core, tester->doctor->machine) {
		int found = core_cpu(core, &tester->cpus);
		unsigned int cpu = found;
		struct loop_request request = { .cpus = { &cpu, 1 } };
		uint32_t dead;

		if (found < 0 || !run_loop(tester, "events", request))
			continue;
		dead = probe_dead(tester->doctor->machine, core, cpu, set, UINT32_MAX);
		for (uint32_t i = 0; i < set->nr_events; i++) {
			tester->result.events[i].dead = dead & 1U << i;
			if (set->events[i].modes == TASKPMU_COUNT_USER &&
			    trial_has(core, &set->events[i]))
				add_grade(tester, core, i);
		}
	}
}

static void grade_selection(struct tester *tester, const struct selection *selection)
{
	for (size_t done = 0, count; done < selection->nr_events; done += count) {
		count = selection->nr_events - done;
		if (start(tester, selection->events + done, &count, 1))
			doctor_add(tester->doctor, "events", STATUS_WARN,
				   taskpmu_error_fix(tester->handle), "%s",
				   taskpmu_error(tester->handle));
		else
			grade_set(tester);
	}
}

/* One event that miscounts spoils its own column. One that reads 0 looks like a result. */
static void report_grades(struct doctor *doctor)
{
	bool hybrid = taskpmu_machine_core(doctor->machine, 1);
	g_autofree char *wrong = NULL;
	g_autofree char *dead = NULL;

	for (size_t i = 0; i < doctor->nr_events; i++) {
		const struct graded_event *graded = &doctor->events[i];
		g_autofree char *name = g_strjoin(" on ", graded->event.column,
						  hybrid ? graded->core->pmu : NULL, NULL);

		if (graded->grade.dead)
			list_append(&dead, ", ", "%s", name);
		else if (graded->grade.kind == GRADE_WRONG)
			list_append(&wrong, ", ", "%s", name);
	}
	if (dead)
		doctor_add(doctor, "events", STATUS_FAIL, FIX_DEAD,
			   "these stay at 0 under a load that must move them: %s", dead);
	if (wrong)
		doctor_add(doctor, "events", STATUS_WARN, "do not use those events on this machine",
			   "these miscount the loop: %s", wrong);
}

static struct selection *select_events(const char *events)
{
	struct selection *selection = selection_new(events, events ? NULL : "standard", NULL);

	for (size_t i = 0; i < selection->nr_events; i++) {
		if (selection->events[i].modes != TASKPMU_COUNT_USER)
			die_usage("cannot grade '%s': the loop runs in user mode",
				  selection->events[i].name);
	}
	return selection;
}

void doctor_check_counting(struct doctor *doctor, const char *events, bool past_32_bits)
{
	g_autofree unsigned int *cpus = NULL;
	struct cpu_choice counted = {};
	struct selection *selection;
	g_autofree struct tester *tester = g_new0(struct tester, 1);

	doctor->bare_switch_ns = doctor->added_switch_ns = NAN;
	if (!doctor->module || !doctor->permitted || !doctor->machine) {
		doctor_add(doctor, "loop", STATUS_SKIP, NULL,
			   "nothing can be counted until the failures above are fixed");
		return;
	}
	selection = select_events(events);
	tester->doctor = doctor;
	tester->beside = doctor->module->set_id;
	if (!doctor->module->privileged)
		counted = (struct cpu_choice){ doctor->module->cpus, doctor->module->nr_cpus };
	tester->cpus.count = affinity_cpus(&counted, &cpus);
	tester->cpus.cpus = cpus;

	if (!tester->cpus.count) {
		doctor_add(doctor, "loop", STATUS_SKIP, "'sudo taskpmu doctor' counts on any CPU",
			   "the shared set counts on none of the CPUs that we may use");
	} else if (begin(tester)) {
		check_mechanism(tester, past_32_bits);
		if (doctor->module->privileged || events)
			grade_selection(tester, selection);
		else if (start_running(tester))
			doctor_add_error(doctor, "events", tester->handle);
		else
			grade_set(tester);
		report_grades(doctor);
	}
	taskpmu_free(tester->handle);
	selection_free(selection);
}
