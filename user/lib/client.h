/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the parts of the netlink client share. */
#ifndef LIB_CLIENT_H
#define LIB_CLIENT_H

#include <libmnl/libmnl.h>
#include <linux/genetlink.h>

#include "row.h"

#define CLIENT_TEXT_SIZE 2048

struct holder_list {
	struct taskpmu_holder **holders;
	size_t count;
};

/* The arguments of taskpmu_start(). */
struct client_start {
	const struct taskpmu_event *events;
	size_t nr_events;
	const unsigned int *cpus;
	size_t nr_cpus;
	unsigned int flags;
};

struct taskpmu {
	struct mnl_socket *socket;
	uint16_t family;
	uint32_t sequence;
	void *buffer;

	/* The kernel's account of the latest failure. */
	char ack_text[256];
	uint32_t ack_offset;

	char error[CLIENT_TEXT_SIZE], fix[CLIENT_TEXT_SIZE];

	struct taskpmu_info *status, *joined;
	struct holder_list holders;
	struct taskpmu_event *allowed;
	size_t nr_allowed;

	bool watching, splits;
	struct row_list finals; /* drained, and not yet handed out */
	struct row_list seen;	/* unprivileged: the live tasks as last dumped */
	struct row_list ended;	/* with a watch: live tasks' totals as of their last ended part */
	uint32_t gap;		/* TASKPMU_A_GAP, for those of the set's indexes that we hold */
};

static inline bool client_may_see(const struct taskpmu_info *set, const struct taskpmu_event *event)
{
	return set->privileged || event->modes == TASKPMU_COUNT_USER;
}

/* Of the module's flags, those that are about @set's events or about time. */
static inline uint32_t client_held_bits(const struct taskpmu_info *set)
{
	uint32_t bits = TASKPMU_GAP_TIME;

	for (uint32_t i = 0; i < set->nr_events; i++)
		bits |= 1U << set->index[i] % TASKPMU_MAX_EVENTS;
	return bits;
}

/* An attribute that is too short reads as 0, or as "". */
static inline uint32_t client_u32(const struct nlattr *attr)
{
	return mnl_attr_get_payload_len(attr) >= sizeof(uint32_t) ? mnl_attr_get_u32(attr) : 0;
}

static inline uint64_t client_u64(const struct nlattr *attr)
{
	return mnl_attr_get_payload_len(attr) >= sizeof(uint64_t) ? mnl_attr_get_u64(attr) : 0;
}

static inline const char *client_string(const struct nlattr *attr)
{
	return mnl_attr_validate(attr, MNL_TYPE_NUL_STRING) ? "" : mnl_attr_get_str(attr);
}

/* error.c: records a failure, and returns @err. */
int client_fail(struct taskpmu *handle, int err, const char *fix, const char *fmt, ...)
	__attribute__((format(printf, 4, 5)));
int client_no_memory(struct taskpmu *handle);

/* netlink.c */

/* *@set is replaced, and stays as it is on failure. */
int client_read_status(struct taskpmu *handle, struct taskpmu_info **set);

/* Handles one message of a reply; returns 0 or a negative errno. */
typedef int (*client_reply_fn)(const struct nlmsghdr *message, void *context);

/* Starts a message with room for @extra bytes of attributes beyond the usual few. */
int client_message(struct taskpmu *handle, enum taskpmu_cmd cmd, size_t extra,
		   struct nlmsghdr **request);
/* Sends and frees @request, and reads all of its reply. A failure has a general explanation. */
int client_exchange(struct taskpmu *handle, struct nlmsghdr *request, client_reply_fn reply,
		    void *context);

/* absent.c: explains why the family does not exist, and returns -ENODEV. */
int client_explain_absence(struct taskpmu *handle);

/* info.c */
int client_parse_info(const struct nlmsghdr *message, void *info);
void client_free_info(struct taskpmu_info *info);
void client_free_holders(struct holder_list *list);
/* Fills @events[@index], and names it unlike those before it. */
void client_parse_event(const struct nlattr *nest, struct taskpmu_event *events, uint32_t index);
void client_parse_user(const struct nlattr *nest, struct taskpmu_user *user);
/* Puts TASKPMU_A_SHORTAGE into words, which are constants. */
void client_parse_shortage(const struct nlattr *attr, const char **cause, const char **fix);

/* holders.c: @list is replaced, and empty on failure. */
int client_read_holders(struct taskpmu *handle, struct holder_list *list);

/* refusal.c: these return @err. @name is the event at fault, or NULL. */
int client_explain_start(struct taskpmu *handle, const struct client_start *start, const char *name,
			 int err);
int client_explain_stop(struct taskpmu *handle, int err);

/* row_parse.c */

/* A new row with the contents of a TASKPMU_A_ROW, or NULL without memory. */
struct taskpmu_row *client_parse_row(const struct taskpmu_info *set, const struct nlattr *nest);
/* Turns the module's flags, which go by index, into those of @set's events. */
uint32_t client_reorder_mask(const struct taskpmu_info *set, uint32_t mask);

/* parts.c: each @list is sorted. */

/* Leaves one row for each part, and none that DROPPED holds too. */
void client_drop_repeats(struct row_list *list);
/*
 * Takes from each part the one before, which may be in @ended. With @remember, that then
 * has what the next dump will need.
 */
int client_separate_parts(struct row_list *list, struct row_list *ended, bool remember);
void client_add_up_groups(struct row_list *list, enum taskpmu_by by);

/* snapshot.c */

/* Turns the WITHHELD rows of a new dump into its absent ones, from @seen, and renews that. */
int client_track_absent(struct taskpmu_snapshot *dump, struct row_list *seen);

#endif
