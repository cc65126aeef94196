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

static bool is_counted(const struct taskpmu_info *set, const struct taskpmu_core *core)
{
	return core_cpu(core, &(struct cpu_choice){ set->cpus, set->nr_cpus }) >= 0;
}

/* Appends the general counters that are left on the busiest CPU of each type that counts. */
static void find_counters(struct json_object *cores, const struct taskpmu_info *set)
{
	struct taskpmu_event events[HELD_MAX];
	struct taskpmu_machine *machine;
	struct held *held;

	if (taskpmu_machine_open(&machine, NULL, NULL, 0))
		return;
	held = held_read(machine);
	for_each_core(core, machine) {
		size_t count = held_on_busiest(held, core, NULL, events);
		int left = count || is_counted(set, core) ?
				   trial_left(machine, core, events, count) :
				   -1;
		struct json_object *object;

		if (left < 0)
			continue;
		object = json_append_object(cores);
		json_add_text(object, "pmu", core->pmu);
		json_add_count(object, "left", left);
	}
	held_free(held);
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
	if (count_bits(set->kept_events) > 2)
		line(output, label, "to leave more, " FIX_SMALL_SERVICE);
	json_object_put(cores);
}

static void print_set(struct output *output, const struct taskpmu_info *set)
{
	g_autofree char *events = set_events_text(set), *cpus = set_cpus_text(set);
	g_autofree char *allowed = set_allowed_text(set);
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
	if (allowed)
		line(output, "Allowed:", "%s", allowed);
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
	if (set->kept && set->max_groups)
		line(output, "Totals:", "for up to %u cgroups, and as many users and names",
		     set->max_groups);
}

static void print_holders(struct output *output, const struct held *held, bool waiting)
{
	const char *label = waiting ? "Waiting:" : "Holders:";

	for (size_t i = 0; i < held->nr_holders; i++) {
		g_autofree char *text = NULL;

		if (held->holders[i]->waiting != waiting)
			continue;
		text = holder_text(held->holders[i]);
		line(output, label, "%s", text);
		label = "";
	}
}

static void print_text(struct output *output, const struct taskpmu_info *set,
		       const struct held *held)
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
	print_holders(output, held, false);
	print_holders(output, held, true);
}

static void put_choice(struct json_object *object, const struct taskpmu_event *events,
		       size_t nr_events, struct cpu_choice choice)
{
	struct json_object *names = json_add_array(object, "events");
	struct json_object *cpus = json_add_array(object, "cpus");

	for (size_t i = 0; i < nr_events; i++)
		json_append_text(names, events[i].name);
	for (size_t i = 0; i < choice.count; i++)
		json_object_array_add(cpus, xcheck(json_object_new_uint64(choice.cpus[i])));
}

static void put_set(struct json_object *root, const struct taskpmu_info *set)
{
	struct json_object *users;

	put_choice(root, set->events, set->nr_events,
		   (struct cpu_choice){ set->cpus, set->nr_cpus });
	users = json_add_array(root, "users");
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

static void put_sharing(struct json_object *root, const struct taskpmu_info *set)
{
	struct json_object *kept = json_add_array(root, "kept_events");
	struct json_object *allowed = json_add_array(root, "allowed");

	for (uint32_t i = 0; i < set->nr_events; i++) {
		if (set_keeps(set, i))
			json_append_text(kept, set->events[i].name);
	}
	for (uint32_t i = 0; i < set->nr_allowed; i++)
		json_append_text(allowed, set->allowed[i]);
	json_add_count(root, "max_events", set->max_events ?: TASKPMU_MAX_EVENTS);
}

static void put_holder(struct json_object *object, const struct taskpmu_holder *holder)
{
	const struct taskpmu_user *user = holder->user;
	g_autofree char *owner = user ? holder_user_name(user) : NULL;
	g_autofree unsigned int *cpus = NULL;
	size_t nr_cpus = 0;

	if (*holder->cpus)
		parse_cpu_list(holder->cpus, &cpus, &nr_cpus);
	put_choice(object, holder->events, holder->nr_events, (struct cpu_choice){ cpus, nr_cpus });
	json_add_bool(object, "kept", holder->kept);
	json_add_bool(object, "reserves", holder->reserved);
	if (user)
		json_add_text(object, "name", user->name);
	if (user && user->pid > 0)
		json_add_count(object, "pid", user->pid);
	if (owner) {
		json_add_count(object, "uid", user->uid);
		json_add_text(object, "user", owner);
	}
}

static struct json_object *describe(const struct taskpmu_info *set, const struct held *held)
{
	struct json_object *root = json_new_object(), *holders, *waiters;

	json_add_text(root, "module", set->version);
	json_add_text(root, "untraced", set->untraced);
	json_add_count(root, "max_tasks", set->max_tasks);
	json_add_count(root, "max_exited", set->max_exited);
	json_add_bool(root, "privileged", set->privileged);
	json_add_bool(root, "running", set->set_id);
	if (set->set_id) {
		put_set(root, set);
		find_counters(json_add_array(root, "counters"), set);
		put_sharing(root, set);
	}
	json_add_count(root, "max_groups", set->max_groups);
	holders = json_add_array(root, "holders");
	waiters = json_add_array(root, "waiters");
	for (size_t i = 0; i < held->nr_holders; i++)
		put_holder(json_append_object(held->holders[i]->waiting ? waiters : holders),
			   held->holders[i]);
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

static void print_data(struct output *output, const struct taskpmu_info *set,
		       const struct held *held)
{
	struct json_object *root = describe(set, held);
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
	struct held *held;

	if (taskpmu_status(handle, &set))
		count_die(handle);
	held = held_read(NULL);
	if (document_is_read(output))
		print_text(output, set, held);
	else
		print_data(output, set, held);
	held_free(held);
	taskpmu_free(handle);
}
