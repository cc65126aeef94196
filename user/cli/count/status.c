// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "count/session.h"
#include "count/driver.h"
#include "output/document.h"
#include "output/json.h"

#define line(output, label, fmt, ...) document_line(output, "%-12s " fmt, label, ##__VA_ARGS__)

/* A row for each value of the JSON, such as users.0.name. */
static const struct listing_column columns[] = { { "KEY" }, { "VALUE" } };

static uint64_t age_ns(const struct taskpmu_info *set)
{
	uint64_t now = count_now();

	return now > set->start_ns ? now - set->start_ns : 0;
}

static void print_users(struct output *output, const struct taskpmu_info *set)
{
	line(output, "Users:", "%u", set->nr_users);
	for (uint32_t i = 0; i < set->nr_named_users; i++) {
		if (set->users[i]->pid > 0)
			line(output, "", "%s (pid %d)", set->users[i]->name, set->users[i]->pid);
		else
			line(output, "", "%s", set->users[i]->name);
	}
}

/* Appends the general counters that are left on each type of core on which @set counts. */
static void find_counters(struct json_object *cores, const struct taskpmu_info *set)
{
	struct cpu_choice counted = { set->cpus, set->nr_cpus };
	struct taskpmu_machine *machine;

	if (taskpmu_machine_open(&machine, NULL, NULL, 0))
		return;
	for_each_core(core, machine) {
		int left = core_cpu(core, &counted) < 0 ?
				   -1 :
				   trial_left(machine, core, set->events, set->nr_events);
		struct json_object *object;

		if (left < 0)
			continue;
		object = json_append_object(cores);
		json_add_text(object, "pmu", core->pmu);
		json_add_count(object, "left", left);
	}
	taskpmu_machine_close(machine);
}

static void print_counters(struct output *output, const struct taskpmu_info *set)
{
	struct json_object *cores = xcheck(json_object_new_array());
	const char *label = "Counters:";

	find_counters(cores, set);
	for (size_t i = 0; i < json_object_array_length(cores); i++) {
		struct json_object *core = json_object_array_get_idx(cores, i);
		int left = json_object_get_int(json_object_object_get(core, "left"));

		line(output, label, "%s has %d general counter%s left for perf and KVM guests%s",
		     json_object_get_string(json_object_object_get(core, "pmu")), left,
		     left == 1 ? "" : "s", nmi_watchdog_on() ? ", beside the NMI watchdog" : "");
		label = "";
	}
	if (set->kept && set->nr_events > 2)
		line(output, label, "to leave more, " FIX_SMALL_SERVICE);
	json_object_put(cores);
}

static void print_set(struct output *output, const struct taskpmu_info *set)
{
	g_autofree char *events = set_events_text(set), *cpus = set_cpus_text(set);
	char age[NUMBER_SIZE];

	line(output, "Counter set:", "running for %s, until %s", number_duration(age, age_ns(set)),
	     set->kept ? "'taskpmu stop'" : "its last user ends");
	line(output, "Events:", "%s", events);
	for (uint32_t i = 0; i < set->nr_events; i++) {
		if (set->nr_missing[i])
			line(output, "", "%s is not counted on %u of the CPUs", set->events[i].name,
			     set->nr_missing[i]);
	}
	line(output, "Counted on:", "%s", cpus);
	if (set->nr_events) {
		print_counters(output, set);
		line(output, "Reads:", "%s",
		     set->direct ? "direct" : "through perf, which is slower");
	}
	line(output, "Shared:", "%s",
	     set->shared ? "yes: users may count their own tasks in user mode" : "no");
	print_users(output, set);
	if (set->privileged) {
		line(output, "Tasks:", "%u of %u records in use, %u bytes each", set->nr_tasks,
		     set->max_tasks, set->task_bytes);
		if (set->kept)
			line(output, "Exited:", "%u of %u retained", set->nr_exited,
			     set->max_exited);
		if (set->nr_untracked)
			line(output, "Untracked:", "%" PRIu64 " tasks found no record",
			     set->nr_untracked);
	}
}

static void print_text(struct output *output, const struct taskpmu_info *set)
{
	char why[TASKPMU_EVENT_ERROR_SIZE];

	if (strcmp(set->version, TASKPMU_VERSION) != 0)
		line(output,
		     "Module:", "%s (this command is " TASKPMU_VERSION "; they work together)",
		     set->version);
	else
		line(output, "Module:", "%s", set->version);
	if (!taskpmu_machine_has_pmu(NULL, why, sizeof(why)))
		line(output, "PMU:", "%s", why);
	if (*set->untraced)
		line(output, "Interrupts:", "no hook for %s: these stay in tasks' counts",
		     set->untraced);
	else
		line(output, "Interrupts:", "all are set apart");
	if (set->set_id)
		print_set(output, set);
	else
		line(output, "Counter set:", "none");
}

static void put_set(struct json_object *root, const struct taskpmu_info *set)
{
	struct json_object *events = json_add_array(root, "events");
	struct json_object *cpus = json_add_array(root, "cpus");
	struct json_object *users = json_add_array(root, "users");

	for (uint32_t i = 0; i < set->nr_events; i++)
		json_append_text(events, set->events[i].name);
	for (uint32_t i = 0; i < set->nr_cpus; i++)
		json_object_array_add(cpus, xcheck(json_object_new_uint64(set->cpus[i])));
	for (uint32_t i = 0; i < set->nr_named_users; i++) {
		struct json_object *user = json_append_object(users);

		json_add_text(user, "name", set->users[i]->name);
		if (set->users[i]->pid > 0)
			json_add_count(user, "pid", set->users[i]->pid);
	}
	json_add_count(root, "nr_users", set->nr_users);
	json_add_count(root, "age_ns", age_ns(set));
	json_add_bool(root, "kept", set->kept);
	json_add_bool(root, "shared", set->shared);
	json_add_bool(root, "direct", set->direct);
	if (!set->privileged)
		return;
	json_add_count(root, "nr_tasks", set->nr_tasks);
	json_add_count(root, "nr_exited", set->nr_exited);
	json_add_count(root, "nr_untracked", set->nr_untracked);
	json_add_count(root, "task_bytes", set->task_bytes);
}

static struct json_object *describe(const struct taskpmu_info *set)
{
	struct json_object *root = json_new_object();

	json_add_text(root, "module", set->version);
	json_add_text(root, "untraced", set->untraced);
	json_add_count(root, "max_tasks", set->max_tasks);
	json_add_count(root, "max_exited", set->max_exited);
	json_add_bool(root, "privileged", set->privileged);
	json_add_bool(root, "running", set->set_id);
	if (set->set_id) {
		put_set(root, set);
		find_counters(json_add_array(root, "counters"), set);
	}
	return root;
}

/* @key is NULL for the root. */
static void add_rows(struct listing *data, const char *key, struct json_object *value)
{
	struct json_object_iter member;

	if (json_object_is_type(value, json_type_object)) {
		json_object_object_foreachC(value, member) {
			g_autofree char *inner = key ? g_strjoin(".", key, member.key, NULL) :
						       g_strdup(member.key);

			add_rows(data, inner, member.val);
		}
	} else if (json_object_is_type(value, json_type_array)) {
		for (size_t i = 0; i < json_object_array_length(value); i++) {
			g_autofree char *inner = g_strdup_printf("%s.%zu", key, i);

			add_rows(data, inner, json_object_array_get_idx(value, i));
		}
	} else {
		char *text = g_strdup(json_object_get_string(value));

		/* The listing escapes it again. */
		text_unescape(text);
		listing_row(data);
		listing_text(data, key);
		listing_take(data, text);
	}
}

static void print_data(struct output *output, const struct taskpmu_info *set)
{
	struct json_object *root = describe(set);
	struct listing *data;

	if (output->format == &json_format) {
		json_print(output->stream, root);
	} else {
		data = listing_for_programs(output, columns, ARRAY_SIZE(columns), "status");
		add_rows(data, NULL, root);
		listing_end(data);
	}
	json_object_put(root);
}

void status_print(struct output *output)
{
	struct taskpmu *handle = count_connect();
	const struct taskpmu_info *set;

	if (taskpmu_status(handle, &set))
		count_die(handle);
	if (document_is_read(output))
		print_text(output, set);
	else
		print_data(output, set);
	taskpmu_free(handle);
}
