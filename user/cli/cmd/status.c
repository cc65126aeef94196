// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "count/session.h"
#include "output/describe.h"

static const char *const formats[] = { "table", "json" };

static const struct argp_option flags[] = {
	{ "format", 'f', "FORMAT", 0, "table or json" },
	{},
};

static error_t parse(int key, char *value, struct argp_state *state)
{
	bool *json = state->input;

	if (key != 'f')
		return ARGP_ERR_UNKNOWN;
	*json = option_choice("-f", value, formats, ARRAY_SIZE(formats));
	return 0;
}

static const struct argp argp = {
	.options = flags,
	.parser = parse,
	.doc = "Show what is being counted, and for whom.\v"
	       "Example:\n"
	       "  taskpmu status -f json | jq .running",
};

static __printf(2, 3) void line(const char *label, const char *fmt, ...)
{
	char *text, *shown;
	va_list args;

	va_start(args, fmt);
	text = g_strdup_vprintf(fmt, args);
	va_end(args);
	shown = text_display(text, 0);
	printf("%-12s %s\n", label, shown);
	free(shown);
	free(text);
}

static uint64_t age_ns(const struct taskpmu_info *set)
{
	uint64_t now = count_now();

	return now > set->start_ns ? now - set->start_ns : 0;
}

static void print_users(const struct taskpmu_info *set)
{
	line("Users:", "%u", set->nr_users);
	for (uint32_t i = 0; i < set->nr_named_users; i++) {
		if (set->users[i]->pid > 0)
			line("", "%s (pid %d)", set->users[i]->name, set->users[i]->pid);
		else
			line("", "%s", set->users[i]->name);
	}
}

/* As trial_left(), and -1 if the set does not count on @core. */
static int left_by(const struct taskpmu_info *set, const struct taskpmu_machine *machine,
		   const struct taskpmu_core *core)
{
	struct cpu_choice counted = { set->cpus, set->nr_cpus };

	if (core_cpu(core, &counted) < 0)
		return -1;
	return trial_left(machine, core, set->events, set->nr_events);
}

static void print_counters(const struct taskpmu_info *set)
{
	const char *label = "Counters:";
	struct taskpmu_machine *machine;
	const struct taskpmu_core *core;

	if (!set->nr_events || taskpmu_machine_open(&machine, NULL, NULL, 0))
		return;
	for (size_t i = 0; (core = taskpmu_machine_core(machine, i)); i++) {
		int left = left_by(set, machine, core);

		if (left < 0)
			continue;
		line(label, "%s has %d general counter%s left for perf and KVM guests%s", core->pmu,
		     left, left == 1 ? "" : "s",
		     nmi_watchdog_on() ? ", beside the NMI watchdog" : "");
		label = "";
	}
	if (set->kept && set->nr_events > 2)
		line(label, "to leave more, " FIX_SMALL_SERVICE);
	taskpmu_machine_close(machine);
}

static void print_set(const struct taskpmu_info *set)
{
	char *events = set_events_text(set), *cpus = set_cpus_text(set), age[NUMBER_SIZE];

	line("Counter set:", "running for %s, until %s", number_duration(age, age_ns(set)),
	     set->kept ? "'taskpmu stop'" : "its last user ends");
	line("Events:", "%s", events);
	for (uint32_t i = 0; i < set->nr_events; i++) {
		if (set->nr_missing[i])
			line("", "%s is not counted on %u of the CPUs", set->events[i].name,
			     set->nr_missing[i]);
	}
	line("Counted on:", "%s", cpus);
	print_counters(set);
	if (set->nr_events)
		line("Reads:", set->direct ? "direct" : "through perf, which is slower");
	line("Shared:", set->shared ? "yes: users may count their own tasks in user mode" : "no");
	print_users(set);
	if (set->privileged) {
		line("Tasks:", "%u of %u records in use, %u bytes each", set->nr_tasks,
		     set->max_tasks, set->task_bytes);
		if (set->kept)
			line("Exited:", "%u of %u retained", set->nr_exited, set->max_exited);
		if (set->nr_untracked)
			line("Untracked:", "%" PRIu64 " tasks found no record", set->nr_untracked);
	}
	free(cpus);
	free(events);
}

static void print_text(const struct taskpmu_info *set)
{
	char why[TASKPMU_EVENT_ERROR_SIZE];

	if (strcmp(set->version, TASKPMU_VERSION) != 0)
		line("Module:", "%s (this command is " TASKPMU_VERSION "; they work together)",
		     set->version);
	else
		line("Module:", "%s", set->version);
	if (!taskpmu_machine_has_pmu(NULL, why, sizeof(why)))
		line("PMU:", "%s", why);
	if (*set->untraced)
		line("Interrupts:", "no hook for %s: these stay in tasks' counts", set->untraced);
	else
		line("Interrupts:", "all are set apart");
	if (set->set_id)
		print_set(set);
	else
		line("Counter set:", "none");
}

static void put_number(struct json_object *object, const char *key, uint64_t value)
{
	json_object_object_add(object, key, xcheck(json_object_new_uint64(value)));
}

static void put_bool(struct json_object *object, const char *key, bool value)
{
	json_object_object_add(object, key, xcheck(json_object_new_boolean(value)));
}

static void put_counters(struct json_object *root, const struct taskpmu_info *set)
{
	struct json_object *cores = describe_add_array(root, "counters");
	struct taskpmu_machine *machine;
	const struct taskpmu_core *core;

	if (taskpmu_machine_open(&machine, NULL, NULL, 0))
		return;
	for (size_t i = 0; (core = taskpmu_machine_core(machine, i)); i++) {
		int left = left_by(set, machine, core);
		struct json_object *object;

		if (left < 0)
			continue;
		object = describe_append_object(cores);
		describe_add_text(object, "pmu", core->pmu);
		put_number(object, "left", left);
	}
	taskpmu_machine_close(machine);
}

static void put_set(struct json_object *root, const struct taskpmu_info *set)
{
	struct json_object *events = describe_add_array(root, "events"),
			   *cpus = describe_add_array(root, "cpus");
	struct json_object *users = describe_add_array(root, "users");

	for (uint32_t i = 0; i < set->nr_events; i++)
		json_object_array_add(events, describe_text(set->events[i].name));
	for (uint32_t i = 0; i < set->nr_cpus; i++)
		json_object_array_add(cpus, xcheck(json_object_new_uint64(set->cpus[i])));
	for (uint32_t i = 0; i < set->nr_named_users; i++) {
		struct json_object *user = describe_append_object(users);

		describe_add_text(user, "name", set->users[i]->name);
		if (set->users[i]->pid > 0)
			put_number(user, "pid", set->users[i]->pid);
	}
	put_number(root, "nr_users", set->nr_users);
	put_number(root, "age_ns", age_ns(set));
	put_bool(root, "kept", set->kept);
	put_bool(root, "shared", set->shared);
	put_bool(root, "direct", set->direct);
	if (!set->privileged)
		return;
	put_number(root, "nr_tasks", set->nr_tasks);
	put_number(root, "nr_exited", set->nr_exited);
	put_number(root, "nr_untracked", set->nr_untracked);
	put_number(root, "task_bytes", set->task_bytes);
}

static void print_json(const struct taskpmu_info *set)
{
	struct json_object *root = xcheck(json_object_new_object());

	describe_add_text(root, "module", set->version);
	describe_add_text(root, "untraced", set->untraced);
	put_number(root, "max_tasks", set->max_tasks);
	put_number(root, "max_exited", set->max_exited);
	put_bool(root, "privileged", set->privileged);
	put_bool(root, "running", set->set_id);
	if (set->set_id) {
		put_set(root, set);
		put_counters(root, set);
	}
	puts(json_object_to_json_string_ext(root, DESCRIBE_FLAGS | JSON_C_TO_STRING_PRETTY));
	json_object_put(root);
}

int cmd_status(int argc, char **argv)
{
	bool json = false;
	const struct option_group groups[] = { { &argp, &json }, {} };
	char **operands = option_parse(argc, argv, 0, groups);
	const struct taskpmu_info *set;
	struct taskpmu *handle;

	if (*operands)
		die_usage("unexpected '%s'", *operands);
	handle = count_connect();
	if (taskpmu_status(handle, &set))
		count_die(handle);
	if (json)
		print_json(set);
	else
		print_text(set);
	taskpmu_free(handle);
	return EXIT_SUCCESS;
}
