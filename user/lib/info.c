// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reading the description of the module and its counter set. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client.h"
#include "keys.h"

/* struct taskpmu_info with what it points to. */
struct info {
	struct taskpmu_info set;
	char *version, *untraced;
	uint32_t *cpus;
	struct taskpmu_user *users;
	const struct taskpmu_user **user_list;
	char *allowed[TASKPMU_MAX_ALLOWED];
};

void client_free_info(struct taskpmu_info *set)
{
	struct info *info = (struct info *)set;

	if (!info)
		return;
	free(info->version);
	free(info->untraced);
	free(info->cpus);
	free(info->users);
	free(info->user_list);
	for (uint32_t i = 0; i < set->nr_allowed; i++)
		free(info->allowed[i]);
	free(info);
}

void client_free_holders(struct holder_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->holders[i]);
	free(list->holders);
	*list = (struct holder_list){};
}

static void parse_encoding(const struct nlattr *nest, struct taskpmu_event_encoding *encoding)
{
	const struct nlattr *attr;

	mnl_attr_for_each_nested(attr, nest) {
		switch (mnl_attr_get_type(attr)) {
		case TASKPMU_A_ENCODING_TYPE:
			encoding->type = client_u32(attr);
			break;
		case TASKPMU_A_ENCODING_CONFIG:
			encoding->config = client_u64(attr);
			break;
		case TASKPMU_A_ENCODING_CONFIG1:
			encoding->config1 = client_u64(attr);
			break;
		case TASKPMU_A_ENCODING_CONFIG2:
			encoding->config2 = client_u64(attr);
			break;
		}
	}
}

static bool has_column(const struct taskpmu_event *events, uint32_t count, const char *column)
{
	for (uint32_t i = 0; i < count; i++) {
		if (!strcmp(events[i].column, column))
			return true;
	}
	return false;
}

/* Another client's label may be missing, repeated, or silent about the modes. */
static void name_event(struct taskpmu_event *events, uint32_t index, const char *label,
		       uint32_t modes)
{
	struct taskpmu_event *event = &events[index];
	char name[TASKPMU_EVENT_NAME_SIZE];

	if (!taskpmu_event_set_name(event, label) && event->modes == modes &&
	    !has_column(events, index, event->column))
		return;
	snprintf(name, sizeof(name), "%.*s:%s", (int)strcspn(label, ":"), label,
		 mode_modifier(modes));
	if (*name != ':' && !taskpmu_event_set_name(event, name) && event->modes == modes &&
	    !has_column(events, index, event->column))
		return;
	snprintf(name, sizeof(name), "event%u:%s", index, mode_modifier(modes));
	taskpmu_event_set_name(event, name);
	event->modes = modes;
}

void client_parse_event(const struct nlattr *nest, struct taskpmu_event *events, uint32_t index)
{
	struct taskpmu_event *event = &events[index];
	const struct nlattr *attr;
	const char *label = "";
	uint32_t modes = 0;

	mnl_attr_for_each_nested(attr, nest) {
		switch (mnl_attr_get_type(attr)) {
		case TASKPMU_A_EVENT_NAME:
			label = client_string(attr);
			break;
		case TASKPMU_A_EVENT_MODES:
			modes = client_u32(attr);
			break;
		case TASKPMU_A_EVENT_ENCODING:
			if (event->nr_encodings < TASKPMU_EVENT_ENCODINGS)
				parse_encoding(attr, &event->encodings[event->nr_encodings++]);
			break;
		}
	}
	name_event(events, index, label, modes);
}

static void add_event(const struct nlattr *nest, struct taskpmu_info *set)
{
	const struct nlattr *attr;

	client_parse_event(nest, set->events, set->nr_events);
	mnl_attr_for_each_nested(attr, nest) {
		switch (mnl_attr_get_type(attr)) {
		case TASKPMU_A_EVENT_INDEX:
			set->index[set->nr_events] = client_u32(attr);
			break;
		case TASKPMU_A_EVENT_NR_MISSING:
			set->nr_missing[set->nr_events] = client_u32(attr);
			break;
		case TASKPMU_A_EVENT_KEPT:
			set->kept_events |= 1U << set->nr_events;
			break;
		}
	}
	set->nr_events++;
}

void client_parse_user(const struct nlattr *nest, struct taskpmu_user *user)
{
	const struct nlattr *attr;

	user->pid = -1;
	user->uid = TASKPMU_NO_UID;
	mnl_attr_for_each_nested(attr, nest) {
		if (mnl_attr_get_type(attr) == TASKPMU_A_USER_PID)
			user->pid = client_u32(attr);
		else if (mnl_attr_get_type(attr) == TASKPMU_A_USER_UID)
			user->uid = client_u32(attr);
		else if (mnl_attr_get_type(attr) == TASKPMU_A_USER_NAME)
			snprintf(user->name, sizeof(user->name), "%s", client_string(attr));
	}
}

static void add_user(const struct nlattr *nest, struct info *info)
{
	struct taskpmu_user *user = &info->users[info->set.nr_named_users];

	client_parse_user(nest, user);
	info->user_list[info->set.nr_named_users++] = user;
}

/* Returns false without memory. */
static bool add_allowed(const struct nlattr *nest, struct info *info)
{
	const struct nlattr *attr;
	const char *name = "";

	if (info->set.nr_allowed == TASKPMU_MAX_ALLOWED)
		return true;
	mnl_attr_for_each_nested(attr, nest) {
		if (mnl_attr_get_type(attr) == TASKPMU_A_EVENT_NAME)
			name = client_string(attr);
	}
	info->allowed[info->set.nr_allowed] = strdup(name);
	return info->allowed[info->set.nr_allowed++];
}

#define RAISE_MAX_TASKS "raise /sys/module/taskpmu/parameters/max_tasks, then start the set again"

void client_parse_shortage(const struct nlattr *attr, const char **cause, const char **fix)
{
	switch (client_u32(attr)) {
	case TASKPMU_SHORTAGE_LIMIT:
		*cause = "all task records were in use";
		*fix = RAISE_MAX_TASKS;
		break;
	case TASKPMU_SHORTAGE_QUOTA:
		*cause = "a user's quota of the task records was in use";
		*fix = "end some tasks, or have an administrator " RAISE_MAX_TASKS;
		break;
	case TASKPMU_SHORTAGE_POOL:
		*cause =
			"on PREEMPT_RT, tasks were created faster than the module's worker could add to its 2048 spare records";
		*fix = "pause between bursts of new tasks, or leave a CPU free of real-time work";
		break;
	case TASKPMU_SHORTAGE_MEMORY:
		*cause = "the kernel was out of memory";
		*fix = "free some memory";
		break;
	}
}

static void parse_attribute(const struct nlattr *attr, struct info *info)
{
	struct taskpmu_info *set = &info->set;

	switch (mnl_attr_get_type(attr)) {
	case TASKPMU_A_PRIVILEGED:
		set->privileged = true;
		break;
	case TASKPMU_A_SET_ID:
		set->set_id = client_u64(attr);
		break;
	case TASKPMU_A_START_NS:
		set->start_ns = client_u64(attr);
		break;
	case TASKPMU_A_EVENT:
		if (set->nr_events < TASKPMU_MAX_EVENTS)
			add_event(attr, set);
		break;
	case TASKPMU_A_CPU:
		info->cpus[set->nr_cpus++] = client_u32(attr);
		break;
	case TASKPMU_A_KEEP:
		set->kept = true;
		break;
	case TASKPMU_A_SHARE:
		set->shared = true;
		break;
	case TASKPMU_A_DIRECT:
		set->direct = true;
		break;
	case TASKPMU_A_NR_USERS:
		set->nr_users = client_u32(attr);
		break;
	case TASKPMU_A_USER:
		add_user(attr, info);
		break;
	case TASKPMU_A_NR_TASKS:
		set->nr_tasks = client_u32(attr);
		break;
	case TASKPMU_A_MAX_TASKS:
		set->max_tasks = client_u32(attr);
		break;
	case TASKPMU_A_NR_EXITED:
		set->nr_exited = client_u32(attr);
		break;
	case TASKPMU_A_MAX_EXITED:
		set->max_exited = client_u32(attr);
		break;
	case TASKPMU_A_TASK_BYTES:
		set->task_bytes = client_u32(attr);
		break;
	case TASKPMU_A_NR_UNTRACKED:
		set->nr_untracked = client_u64(attr);
		break;
	case TASKPMU_A_KEEP_NS:
		set->keep_ns = client_u64(attr);
		break;
	case TASKPMU_A_MAX_EVENTS:
		set->max_events = client_u32(attr);
		break;
	case TASKPMU_A_MAX_GROUPS:
		set->max_groups = client_u32(attr);
		break;
	case TASKPMU_A_SHORTAGE:
		client_parse_shortage(attr, &set->untracked_cause, &set->untracked_fix);
		break;
	}
}

static struct info *new_info(const struct nlmsghdr *message)
{
	struct info *info = calloc(1, sizeof(*info));
	const char *version = "", *untraced = "";
	size_t nr_cpus = 0, nr_users = 0;
	bool complete = true;
	const struct nlattr *attr;

	if (!info)
		return NULL;
	mnl_attr_for_each(attr, message, GENL_HDRLEN) {
		nr_cpus += mnl_attr_get_type(attr) == TASKPMU_A_CPU;
		nr_users += mnl_attr_get_type(attr) == TASKPMU_A_USER;
		if (mnl_attr_get_type(attr) == TASKPMU_A_VERSION)
			version = client_string(attr);
		else if (mnl_attr_get_type(attr) == TASKPMU_A_UNTRACED)
			untraced = client_string(attr);
		else if (mnl_attr_get_type(attr) == TASKPMU_A_ALLOW)
			complete &= add_allowed(attr, info);
	}
	info->version = strdup(version);
	info->untraced = strdup(untraced);
	info->cpus = calloc(nr_cpus + 1, sizeof(*info->cpus));
	info->users = calloc(nr_users + 1, sizeof(*info->users));
	info->user_list = calloc(nr_users + 1, sizeof(void *));
	if (!complete || !info->version || !info->untraced || !info->cpus || !info->users ||
	    !info->user_list) {
		client_free_info(&info->set);
		return NULL;
	}
	info->set.version = info->version;
	info->set.untraced = info->untraced;
	info->set.cpus = info->cpus;
	info->set.users = info->user_list;
	info->set.allowed = (const char *const *)info->allowed;
	return info;
}

/* @result is a struct taskpmu_info **, whose earlier value is freed. */
int client_parse_info(const struct nlmsghdr *message, void *result)
{
	struct taskpmu_info **set = result;
	struct info *info = new_info(message);
	const struct nlattr *attr;

	if (!info)
		return -ENOMEM;
	mnl_attr_for_each(attr, message, GENL_HDRLEN)
		parse_attribute(attr, info);
	client_free_info(*set);
	*set = &info->set;
	return 0;
}
