// SPDX-License-Identifier: GPL-2.0-only
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "events/held.h"
#include "events/trial.h"

struct held_event {
	struct taskpmu_event event;
	struct cpu_choice cpus;
};

#define for_each_held(each, held)                                                       \
	for (const struct held_event *each = (struct held_event *)(held)->events->data; \
	     each < (struct held_event *)(held)->events->data + (held)->events->len; each++)

static void add(struct held *held, const struct taskpmu_event *event, unsigned int *cpus,
		size_t nr_cpus)
{
	g_array_append_vals(held->events, &(struct held_event){ *event, { cpus, nr_cpus } }, 1);
}

/* The module gives the encodings of its main set alone. The others' names have to do. */
static void add_by_name(struct held *held, const struct taskpmu_machine *machine,
			const struct taskpmu_holder *holder)
{
	for (uint32_t i = 0; i < holder->nr_events; i++) {
		struct taskpmu_event event;
		unsigned int *cpus = NULL;
		size_t count = 0;

		if (machine_find(machine, holder->events[i].name, &event) &&
		    (!*holder->cpus || parse_cpu_list(holder->cpus, &cpus, &count)))
			add(held, &event, cpus, count);
	}
}

struct held *held_read(const struct taskpmu_machine *machine)
{
	struct held *held = g_new0(struct held, 1);
	const struct taskpmu_info *set;

	held->events = g_array_sized_new(false, false, sizeof(struct held_event), HELD_MAX);
	held->handle = xcheck(taskpmu_new());
	if (access("/sys/module/" TASKPMU_FAMILY_NAME, F_OK) || taskpmu_status(held->handle, &set))
		return held;
	held->main = set;
	for (uint32_t i = 0; machine && i < set->nr_events; i++)
		add(held, &set->events[i], g_memdup2(set->cpus, set->nr_cpus * sizeof(*set->cpus)),
		    set->nr_cpus);

	/* An older module has one set, and names no holders. */
	taskpmu_holders(held->handle, &held->holders, &held->nr_holders);
	for (size_t i = 0; i < held->nr_holders; i++) {
		const struct taskpmu_holder *holder = held->holders[i];

		if (machine && !holder->waiting && holder->set_id != set->set_id)
			add_by_name(held, machine, holder);
		if (holder->kept || (holder->user && holder->user->pid == getpid()))
			continue;
		held->passing |= holder->nr_events || holder->reserved;
		held->reserved |= holder->reserved && !holder->waiting;
	}
	return held;
}

void held_free(struct held *held)
{
	if (!held)
		return;
	for_each_held(each, held)
		g_free((void *)each->cpus.cpus);
	g_array_unref(held->events);
	taskpmu_free(held->handle);
	g_free(held);
}

/* Returns the new number of @events, no two of which are equal. */
static size_t include(struct taskpmu_event events[HELD_MAX], size_t count,
		      const struct taskpmu_event *event)
{
	for (size_t i = 0; i < count; i++) {
		if (taskpmu_event_equal(&events[i], event))
			return count;
	}
	if (count < HELD_MAX)
		events[count++] = *event;
	return count;
}

static size_t held_on(const struct held *held, int cpu, struct taskpmu_event events[HELD_MAX])
{
	size_t count = 0;

	for_each_held(each, held) {
		if (cpu_is_chosen(&each->cpus, cpu))
			count = include(events, count, &each->event);
	}
	return count;
}

size_t held_on_busiest(const struct held *held, const struct taskpmu_core *core,
		       const struct cpu_choice *among, struct taskpmu_event events[HELD_MAX])
{
	size_t most = 0;
	int busiest = -1;

	for (int cpu = -1; held->events->len && (cpu = core_cpu_after(core, among, cpu)) >= 0;) {
		size_t count = held_on(held, cpu, events);

		if (count > most) {
			most = count;
			busiest = cpu;
		}
	}
	return most ? held_on(held, busiest, events) : 0;
}

static bool is_held_on(const struct held *held, int cpu, const struct taskpmu_event *event)
{
	for_each_held(each, held) {
		if (cpu_is_chosen(&each->cpus, cpu) && taskpmu_event_equal(&each->event, event))
			return true;
	}
	return false;
}

bool held_everywhere(const struct held *held, const struct taskpmu_machine *machine,
		     const struct cpu_choice *cpus, const struct taskpmu_event *event)
{
	bool found = false;

	for_each_core(core, machine) {
		for (int cpu = -1; (cpu = core_cpu_after(core, cpus, cpu)) >= 0; found = true) {
			if (!is_held_on(held, cpu, event))
				return false;
		}
	}
	return found;
}

bool set_keeps(const struct taskpmu_info *set, uint32_t index)
{
	/* An older module keeps them all. */
	return set->kept && (!set->max_events || set->kept_events >> index & 1);
}

static bool overlaps(const struct taskpmu_info *set, const struct taskpmu_core *core,
		     const struct cpu_choice *cpus)
{
	for (int cpu = -1; (cpu = core_cpu_after(core, cpus, cpu)) >= 0;) {
		if (cpu_is_chosen(&(struct cpu_choice){ set->cpus, set->nr_cpus }, cpu))
			return true;
	}
	return false;
}

static bool has_cpus(const struct taskpmu_info *set, const struct cpu_choice *cpus)
{
	return set->nr_cpus == cpus->count &&
	       (!cpus->count || !memcmp(set->cpus, cpus->cpus, cpus->count * sizeof(*cpus->cpus)));
}

bool held_may_fit(const struct held *held, const struct taskpmu_machine *machine,
		  const struct cpu_choice *cpus, const struct taskpmu_event *events, size_t count)
{
	const struct taskpmu_info *set = held->main;
	struct taskpmu_event all[HELD_MAX];
	size_t total = 0;

	if (count > TASKPMU_MAX_EVENTS)
		return false;
	for (size_t i = 0; i < count; i++)
		total = include(all, total, &events[i]);
	count = total;
	for (uint32_t i = 0; set && i < set->nr_events; i++) {
		if (set_keeps(set, i))
			total = include(all, total, &set->events[i]);
	}
	if (total > TASKPMU_MAX_EVENTS && has_cpus(set, cpus))
		return false;
	for_each_core(core, machine) {
		if (core_cpu(core, cpus) >= 0 &&
		    trial_overflows(machine, core, all,
				    set && overlaps(set, core, cpus) ? total : count))
			return false;
	}
	return true;
}

char *holder_user_name(const struct taskpmu_user *user)
{
	const struct passwd *entry;

	if (user->uid == TASKPMU_NO_UID)
		return NULL;
	entry = getpwuid(user->uid);
	return entry ? g_strdup(entry->pw_name) : g_strdup_printf("%u", user->uid);
}

static char *holder_name(const struct taskpmu_holder *holder)
{
	const struct taskpmu_user *user = holder->user;
	g_autofree char *owner = user ? holder_user_name(user) : NULL;

	if (!user)
		return g_strdup(holder->kept ? "'taskpmu start'" : "another user's program");
	if (!owner)
		return g_strdup_printf("the module %s", user->name);
	if (user->pid > 0)
		return g_strdup_printf("%s (pid %d, user %s)", user->name, user->pid, owner);
	return g_strdup_printf("%s (user %s)", user->name, owner);
}

char *holder_text(const struct taskpmu_holder *holder)
{
	const char *verb = holder->kept ? "keeps" : "holds";
	char *text = holder_name(holder);

	list_append(&text, " ", "%s", holder->waiting ? "waits for" : verb);
	for (uint32_t i = 0; i < holder->nr_events; i++)
		list_append(&text, i ? "," : " ", "%s", holder->events[i].name);
	if (holder->reserved)
		list_append(&text, holder->nr_events ? " and " : " ", "the free counters");
	else if (!holder->nr_events)
		list_append(&text, " ", "no counter");
	if (*holder->cpus)
		list_append(&text, " on ", "CPU%s %s", strpbrk(holder->cpus, ",-") ? "s" : "",
			    holder->cpus);
	else
		list_append(&text, " on ", "all CPUs");
	return text;
}
