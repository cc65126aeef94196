// SPDX-License-Identifier: GPL-2.0-only
/* One stretch of counting with one counter set: watch, wait, and read. */
#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "count/calibration.h"
#include "count/cgroups.h"
#include "count/child.h"
#include "count/control.h"
#include "count/cpu_events.h"
#include "count/filter.h"
#include "count/functions.h"
#include "count/input.h"
#include "count/session.h"
#include "count/signals.h"
#include "count/stable.h"
#include "count/targets.h"
#include "count/windows.h"
#include "events/probe.h"
#include "table/topology.h"

/* How often to look for a thread, which has no pidfd to wait on. */
#define LOOK_NS (50 * NS_PER_MS)

enum { POLL_MODULE, POLL_CALLER, POLL_TARGET, POLL_CONTROL, NR_POLLS };

struct count {
	struct rows_source source;
	struct selection *selection; /* only if we apply and free it */
	struct taskpmu *handle;
	struct calibration calibration;
	struct table *description; /* holds the metadata */
	struct taskpmu_snapshot *last;
	struct windows windows;
	/* When @last was taken, the delay ends, session_stop() came, and all was over; or 0. */
	uint64_t read_ns, origin_ns, stopped_ns, ended_ns;
	bool delayed;
	struct child child;	     /* its pid is 0 without a command */
	struct regions *regions;     /* or NULL */
	struct functions *functions; /* the same */
	struct targets targets;
	struct probe_state probe;
	struct cpu_events cpu_events;
};

static struct taskpmu_snapshot *dump(struct count *count, unsigned int flags)
{
	struct taskpmu_snapshot *snapshot;

	if (count->source.options->no_ipi)
		flags |= TASKPMU_DUMP_NO_IPI;
	if (taskpmu_dump(count->handle, flags, &snapshot))
		count_die(count->handle);
	cpu_events_read(&count->cpu_events, snapshot);
	return snapshot;
}

static void watch(struct count *count, enum taskpmu_scope scope, pid_t pid)
{
	if (taskpmu_watch(count->handle, scope, pid))
		count_die(count->handle);
}

/* A command's rows begin at its exec. Only the machine-wide ones have a past to subtract. */
static void keep_untracked(struct taskpmu_snapshot *snapshot)
{
	size_t count = 0;

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		if (snapshot->rows[i]->kind == TASKPMU_KIND_UNTRACKED)
			snapshot->rows[count++] = snapshot->rows[i];
		else
			taskpmu_row_free(snapshot->rows[i]);
	}
	snapshot->nr_rows = count;
}

static enum table_scope permitted_scope(const struct count_options *options,
					const struct taskpmu_info *set)
{
	enum table_scope scope = options_scope(options);

	if (options->filter && !set->privileged && !filter_has_user(options->filter, getuid()))
		die("run as root, or with CAP_PERFMON",
		    "no permission to count another user: a shared set shows only your own tasks");
	if (scope != SCOPE_SYSTEM || set->privileged)
		return scope;
	if (!options->or_own || grouping_is_by_cpus(options->by))
		die("count a command or -p PID, or run as root or with CAP_PERFMON",
		    "no permission to count the whole machine: a shared set shows only your own tasks");
	return SCOPE_TASKS;
}

static struct count *new_count(const struct count_options *options,
			       const struct selection *selection, struct taskpmu *handle)
{
	struct count *count = g_new0(struct count, 1);
	const struct taskpmu_info *set = taskpmu_joined(handle);

	count->handle = handle;
	count->source = (struct rows_source){ options, set, selection->machine };
	count->source.partial_events = selection_partial_events(selection, set);
	count->source.scope = permitted_scope(options, set);
	count->source.chooses = options->filter;
	if (count->source.scope == SCOPE_SYSTEM && options->by == BY_CGROUP &&
	    cgroups_are_confined()) {
		count->source.scope = SCOPE_TASKS;
		count->source.chooses = true;
	}
	if (options->correct) {
		g_free(calibration_obtain(&count->calibration, handle, false));
		count->source.calibration = &count->calibration;
	}
	count->source.software = selection->software;
	if (grouping_is_by_cpus(options->by)) {
		/* Reading them would interrupt each CPU. */
		if (!options->no_ipi)
			cpu_events_open(&count->cpu_events, selection->software, set);
		count->source.software = count->cpu_events.counted;
	}
	count->description = describe_run(&count->source);
	return count;
}

/* A command's time does not include our wait for its last rows. */
static uint64_t time_of_last(const struct count *count, uint64_t before_ns)
{
	return count->source.scope == SCOPE_COMMAND ? before_ns : count->last->end_ns;
}

struct count *session_begin(const struct count_options *options, const struct selection *selection,
			    struct taskpmu *handle)
{
	struct count *count = new_count(options, selection, handle);
	bool has_command = options_have_command(options);

	count->functions = functions_find(options);
	if (has_command || !options->keep_signals)
		signals_catch();
	if (options->nr_ids)
		targets_watch(&count->targets, options, handle);
	else if (count->source.scope != SCOPE_COMMAND)
		watch(count, TASKPMU_SCOPE_ALL, 0);
	count->source.lacks_children = count->targets.nr_refused;
	if (has_command) {
		if (!options->functions)
			count->regions = regions_open(options->by, count->source.set);
		child_fork(&count->child, options, count->regions);
		if (count->source.scope == SCOPE_COMMAND)
			watch(count, TASKPMU_SCOPE_COMMAND, count->child.pid);
		if (options->attach)
			options->attach(options->context, count->child.pid);
	}
	if (count->functions)
		functions_attach(count->functions, handle);
	count->last = dump(count, 0);
	if (options->filter)
		filter_resolve(options->filter, count->last);
	targets_find_omitted(&count->targets, count->last);
	if (count->source.scope == SCOPE_COMMAND)
		keep_untracked(count->last);
	count->read_ns = time_of_last(count, count_now());
	count->windows.count = count->windows.open = !options->delay_ns;
	count->delayed = options->delay_ns && options->delay_ns != COUNT_FOREVER;
	count->origin_ns = count->read_ns + (count->delayed ? options->delay_ns : 0);
	if (has_command)
		child_release(&count->child);
	return count;
}

uint64_t session_origin_ns(const struct count *count)
{
	return count->origin_ns;
}

uint64_t session_elapsed_ns(const struct count *count)
{
	uint64_t end = count->stopped_ns ?: count->read_ns;

	return MAX(end, count->origin_ns) - count->origin_ns;
}

/* One dump both ends a stretch and begins the next, so no count is in two of them or in none. */
static void end_stretch(struct count *count)
{
	uint64_t now = count->ended_ns ? count->ended_ns : count_now();
	bool await_exits = count->ended_ns && count->source.scope != SCOPE_SYSTEM &&
			   !count->source.chooses;
	struct taskpmu_snapshot *next, *stretch;

	next = dump(count, await_exits ? TASKPMU_DUMP_SETTLE : 0);
	if (taskpmu_window(count->last, next, &stretch))
		xcheck(NULL);
	taskpmu_snapshot_free(count->last);
	count->last = next;
	now = time_of_last(count, now);
	windows_add(&count->windows, stretch, now - count->read_ns);
	count->read_ns = now;
}

static void turn(void *context, bool on)
{
	struct count *count = context;

	if (on == count->windows.open || count->stopped_ns || count->ended_ns)
		return;
	end_stretch(count);
	count->windows.open = on;
	count->windows.count += on;
}

void session_stop(struct count *count)
{
	sigset_t mask;

	if (count->child.pid)
		child_await_exec(&count->child);
	count->stopped_ns = count->windows.open ? 0 : count_now();
	turn(count, false);
	count->stopped_ns = count->stopped_ns ?: count->read_ns;
	signals_block(&mask);
	if (count->child.pid)
		child_stop(&count->child);
	else
		count->ended_ns = count_now();
	sigprocmask(SIG_SETMASK, &mask, NULL);
}

void session_abandon(struct count *count)
{
	if (count->child.pid)
		child_terminate(&count->child);
	else
		count->ended_ns = count_now();
}

struct count *count_begin(const struct count_options *options)
{
	struct count *count;
	struct setup setup;

	count_options_check(options);
	setup_open(&setup, options, 0);
	count = session_begin(options, setup.selection, setup.handle);
	count->selection = setup.selection;
	return count;
}

static bool has_ended(struct count *count)
{
	const struct count_options *options = count->source.options;

	if (count->child.pid)
		return child_has_ended(&count->child) || signals_insisted();
	return count_interrupted() || (options->nr_ids && targets_have_ended(&count->targets));
}

/* Returns whether there is input for the caller. */
static bool sleep_once(struct count *count, uint64_t ns, int fd, const sigset_t *mask)
{
	bool awaits_targets = count->source.options->nr_ids && !count->child.pid;
	struct control *control = count->source.options->control;
	struct pollfd polls[NR_POLLS] = {
		[POLL_MODULE] = { taskpmu_fd(count->handle), POLLIN },
		[POLL_CALLER] = { fd, POLLIN },
		[POLL_TARGET] = { awaits_targets ? targets_fd(&count->targets) : -1, POLLIN },
		[POLL_CONTROL] = { control_fd(control), POLLIN },
	};
	struct timespec timeout;

	if (awaits_targets && polls[POLL_TARGET].fd < 0 && ns > LOOK_NS)
		ns = LOOK_NS;
	timeout = (struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
	if (ppoll(polls, NR_POLLS, &timeout, mask) < 0) {
		if (errno != EINTR)
			die(NULL, "cannot wait: %s", strerror(errno));
		return count->source.options->keep_signals || fd >= 0;
	}
	if (polls[POLL_MODULE].revents && taskpmu_drain(count->handle))
		count_die(count->handle);
	if (polls[POLL_CONTROL].revents)
		control_serve(control, turn, count);
	return polls[POLL_CALLER].revents;
}

/* When the clock next opens a window or closes the last. */
static uint64_t next_edge(const struct count *count)
{
	uint64_t timeout_ns = count->source.options->timeout_ns;

	if (count->delayed)
		return count->origin_ns;
	return timeout_ns && !count->stopped_ns ? count->origin_ns + timeout_ns : COUNT_FOREVER;
}

static void pass_edge(struct count *count)
{
	if (count->delayed)
		turn(count, true);
	else
		session_stop(count);
	count->delayed = false;
}

enum count_wake count_wait(struct count *count, uint64_t deadline_ns, int fd)
{
	enum count_wake wake = COUNT_TIMEOUT;
	sigset_t inherited, mask;

	signals_block(&inherited);
	mask = inherited;
	sigdelset(&mask, SIGCHLD);
	while (!count->ended_ns) {
		uint64_t now = count_now(), edge = next_edge(count);
		uint64_t due = count->stopped_ns ? COUNT_FOREVER : deadline_ns;

		if (has_ended(count))
			count->ended_ns = now;
		else if (now >= edge)
			pass_edge(count);
		else if (wake == COUNT_INPUT || now >= due)
			break;
		else if (sleep_once(count, MIN(due, edge) - now, fd, &mask))
			wake = COUNT_INPUT;
	}
	/* What the command said last is not for the next run. */
	if (count->ended_ns)
		control_serve(count->source.options->control, turn, count);
	sigprocmask(SIG_SETMASK, &inherited, NULL);
	return count->ended_ns ? COUNT_ENDED : wake;
}

static void note_survivors(struct table *table)
{
	size_t live = 0;

	for (size_t row = 0; row < table->nr_rows; row++)
		live += table->rows[row].kind == ROW_TASK && table->rows[row].state == STATE_LIVE;
	if (live)
		table_note(table, "%zu %s still running at the end, and counted until then", live,
			   live == 1 ? "task was" : "tasks were");
}

static uint64_t nanoseconds(struct timeval time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_usec * 1000;
}

static void finish_command(struct count *count, struct table *table)
{
	table->meta.user_ns = nanoseconds(count->child.usage.ru_utime);
	table->meta.system_ns = nanoseconds(count->child.usage.ru_stime);
	if (count->child.never_ran) {
		table_clear(table);
		return;
	}
	if (count->source.options->stable)
		table_note(table, STABLE_NOTE);
	if (count->child.stopped)
		table_note(table, STOPPED_NOTE);
	if (count->source.scope == SCOPE_COMMAND)
		note_survivors(table);
	if (table->meta.exit_status > 0 && table->meta.exit_status < STATUS_SIGNAL)
		inputs_explain_failure(table);
	if (count->regions)
		regions_add_rows(count->regions, table);
}

static struct table *table_of(struct count *count, const struct taskpmu_snapshot *snapshot)
{
	const struct rows_source *source = &count->source;
	struct table *table = rows_table(source, snapshot);
	g_autoptr(table_t) cpus = NULL;

	table_copy_meta(table, count->description);
	probe_table(&count->probe, source->machine, source->set, table);
	describe_absent_keys(table, source);
	if (source->calibration)
		calibration_check(source->calibration, count->handle, table);
	targets_note(&count->targets, table);
	if (source->options->filter)
		filter_note(source->options->filter, table);
	if (options_split_flag(source->options) && !source->set->privileged &&
	    source->scope == SCOPE_TASKS && !source->options->nr_ids)
		table_note(table, "only your own tasks are counted; those of others need root");
	if (count->cpu_events.error)
		table_note(
			table,
			"switches, migrations and faults are NA: perf cannot count them for each CPU: %s",
			strerror(count->cpu_events.error));
	if (source->options->by != BY_CORE && source->options->by != BY_SOCKET)
		return table;
	cpus = table;
	return topology_group(cpus, source->options->by == BY_CORE ? UNIT_CORE : UNIT_SOCKET);
}

/* Asked after every dump: if one has the command's last row, the next has none to flag. */
static bool has_failed(struct child *child)
{
	sigset_t mask;

	if (!child->pid)
		return false;
	signals_block(&mask);
	child_has_ended(child);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	return child_status(child);
}

static void note_windows(const struct count *count, struct table *table)
{
	const struct count_options *options = count->source.options;

	control_note(options->control, table);
	if (!count->ended_ns || !options_have_windows(options))
		return;
	if (count->windows.count) {
		table_note(table, "only what ran in %zu window%s was counted", count->windows.count,
			   count->windows.count == 1 ? "" : "s");
		return;
	}
	/* The whole machine has no row for a task that did nothing. */
	if (!table->nr_rows)
		table_add_row(table, ROW_TOTAL, NULL);
	table_flag_rows(table, FLAG_PARTIAL);
	table_note(table, "nothing was counted: the end came before %s",
		   count->delayed ? "that of -D; lower it" : "any 'enable' from --control");
}

struct table *count_read(struct count *count)
{
	struct table *table;

	end_stretch(count);
	table = table_of(count, count->windows.sum);
	table->meta.wall_ns = count->windows.sum_ns;
	g_clear_pointer(&count->windows.sum, taskpmu_snapshot_free);
	count->windows.sum_ns = 0;
	note_windows(count, table);
	if (count->ended_ns && count->child.pid) {
		table->meta.exit_status = child_status(&count->child);
		finish_command(count, table);
	}
	if (count->functions && !count->child.never_ran)
		functions_put_rows(count->functions, table);
	if (has_failed(&count->child))
		table_flag_rows(table, FLAG_FAILED);
	if (count->selection)
		selection_apply(count->selection, table);
	return table;
}

int count_end(struct count *count)
{
	int status = 0;

	if (count->child.pid) {
		status = child_status(&count->child);
		child_close(&count->child);
	}
	g_clear_pointer(&count->functions, functions_close);
	g_clear_pointer(&count->regions, regions_close);
	targets_close(&count->targets);
	cpu_events_close(&count->cpu_events);
	taskpmu_snapshot_free(count->last);
	taskpmu_free(count->handle);
	table_free(count->description);
	selection_free(count->selection);
	g_free(count);
	return status;
}

struct table *session_run(struct count *count, uint64_t limit_ns, bool *ended)
{
	uint64_t deadline = limit_ns == COUNT_FOREVER ? limit_ns : count->origin_ns + limit_ns;
	/* The command wakes us before its exit is over. A batch task does not preempt it then. */
	bool batch = count->child.pid && limit_ns == COUNT_FOREVER &&
		     next_edge(count) == COUNT_FOREVER && !count->source.options->control &&
		     sched_getscheduler(0) == SCHED_OTHER &&
		     !sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){});
	struct table *table;

	*ended = count_wait(count, deadline, -1) == COUNT_ENDED;
	table = count_read(count);
	if (batch)
		sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){});
	count_end(count);
	return table;
}

/* Whether the module's totals by group hold all that @options need, and which ones do. */
static bool choose_groups(const struct count_options *options, enum taskpmu_by *by)
{
	bool cgroups = options->by == BY_CGROUP || (options->filter && options->filter->words->len);
	bool users = options->by == BY_USER || (options->filter && options->filter->uids->len);

	*by = cgroups ? TASKPMU_BY_CGROUP : TASKPMU_BY_USER;
	if (options->by == BY_THREAD || options->by == BY_PROCESS)
		return false;
	if (cgroups || users)
		return cgroups != users && options->by != BY_NAME;
	if (options->by == BY_NAME)
		*by = options->monotonic ? TASKPMU_BY_PAST_NAME : TASKPMU_BY_NAME;
	/* A correction is rounded, and limited, for each task. */
	return !options->correct || grouping_is_by_cpus(options->by);
}

static struct taskpmu_snapshot *dump_totals(struct count *count)
{
	const struct count_options *options = count->source.options;
	struct taskpmu *handle = count->handle;
	const struct taskpmu_info *set = taskpmu_joined(handle);
	struct taskpmu_snapshot *snapshot;
	enum taskpmu_by by;
	bool grouped = choose_groups(options, &by);

	if (options->monotonic && !set->privileged)
		die("run as root, or with CAP_PERFMON",
		    "no permission to read the totals that never go back");
	if (options->monotonic && (!grouped || options->correct))
		die("leave out --correct, and use -G only with --by cgroup and -u with --by user",
		    "these totals could go back as old tasks are forgotten");
	if (!options->monotonic && (!grouped || !set->privileged || !set->max_groups))
		return dump(count, TASKPMU_DUMP_SETTLE | TASKPMU_DUMP_SINCE_KEEP);
	if (taskpmu_dump_groups(handle, by, options->no_ipi ? TASKPMU_DUMP_NO_IPI : 0, &snapshot))
		count_die(handle);
	return snapshot;
}

struct table *session_totals(const struct count_options *options)
{
	struct count_options totals = *options;
	struct taskpmu *handle = count_connect();
	struct selection *selection = selection_new(NULL, NULL, NULL);
	char why[TASKPMU_EVENT_ERROR_SIZE];
	struct count *count;
	struct table *table;

	if (taskpmu_start(handle, NULL, 0, NULL, 0,
			  TASKPMU_START_JOIN | options_split_flag(options)))
		count_die(handle);
	if (!taskpmu_joined(handle)->kept)
		die("count beside it with 'taskpmu stat -a', or keep it with 'taskpmu start'",
		    "the running counter set was not begun by 'taskpmu start', and keeps no totals");
	totals.all = totals.or_own = totals.keep_idle = true;
	count = new_count(&totals, selection, handle);
	count->last = dump_totals(count);
	if (options->filter)
		filter_resolve(options->filter, count->last);
	table = table_of(count, count->last);
	table->meta.wall_ns = count->last->end_ns - count->last->start_ns;
	table->meta.started -= (time_t)(table->meta.wall_ns / NS_PER_SECOND);
	if (options->monotonic)
		monotonic_finish(table, count->last);
	if (!taskpmu_machine_has_pmu(selection->machine, why, sizeof(why)))
		table_note(table, "%s", why);
	count->selection = selection;
	count_end(count);
	return table;
}
