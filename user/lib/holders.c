// SPDX-License-Identifier: LGPL-2.1-or-later
/* Who has counters, and who waits for some. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "client.h"

/* struct taskpmu_holder with what it points to. */
struct holder {
	struct taskpmu_holder holder;
	struct taskpmu_user user;
	char cpus[];
};

static struct holder *new_holder(const struct nlmsghdr *message)
{
	const struct nlattr *attr;
	struct holder *whole;
	const char *cpus = "";
	size_t size;

	mnl_attr_for_each(attr, message, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == TASKPMU_A_CPU_LIST)
			cpus = client_string(attr);
	}
	size = strlen(cpus) + 1;
	whole = calloc(1, sizeof(*whole) + size);
	if (whole)
		whole->holder.cpus = memcpy(whole->cpus, cpus, size);
	return whole;
}

static void parse_attribute(const struct nlattr *attr, struct holder *whole)
{
	struct taskpmu_holder *holder = &whole->holder;

	switch (mnl_attr_get_type(attr)) {
	case TASKPMU_A_SET_ID:
		holder->set_id = client_u64(attr);
		break;
	case TASKPMU_A_EVENT:
		if (holder->nr_events < TASKPMU_MAX_EVENTS)
			client_parse_event(attr, holder->events, holder->nr_events++);
		break;
	case TASKPMU_A_KEEP:
		holder->kept = true;
		break;
	case TASKPMU_A_WAIT:
		holder->waiting = true;
		break;
	case TASKPMU_A_RESERVE:
		holder->reserved = true;
		break;
	case TASKPMU_A_USER:
		client_parse_user(attr, &whole->user);
		holder->user = &whole->user;
		break;
	}
}

static int parse_holder(const struct nlmsghdr *message, void *context)
{
	struct holder_list *list = context;
	struct taskpmu_holder **holders = reallocarray(list->holders, list->count + 1,
						       sizeof(void *));
	const struct nlattr *attr;
	struct holder *whole;

	if (!holders)
		return -ENOMEM;
	list->holders = holders;
	whole = new_holder(message);
	if (!whole)
		return -ENOMEM;
	mnl_attr_for_each(attr, message, GENL_HDRLEN)
		parse_attribute(attr, whole);
	holders[list->count++] = &whole->holder;
	return 0;
}

int client_read_holders(struct taskpmu *handle, struct holder_list *list)
{
	struct nlmsghdr *request;
	int err = client_message(handle, TASKPMU_CMD_HOLDERS, 0, &request);

	client_free_holders(list);
	if (!err)
		err = client_exchange(handle, request, parse_holder, list);
	if (err)
		client_free_holders(list);
	return err;
}

int taskpmu_holders(struct taskpmu *handle, const struct taskpmu_holder *const **holders,
		    size_t *count)
{
	int err = client_read_holders(handle, &handle->holders);

	*holders = (const struct taskpmu_holder *const *)handle->holders.holders;
	*count = handle->holders.count;
	return err;
}
