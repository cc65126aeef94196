/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the parts of the netlink client share. */
#ifndef LIB_CLIENT_H
#define LIB_CLIENT_H

#include <libmnl/libmnl.h>
#include <linux/genetlink.h>

#include <taskpmu/taskpmu.h>

#define CLIENT_TEXT_SIZE 2048

struct row_list {
	struct taskpmu_row **rows;
	size_t count, capacity;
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
	bool watching;
	struct row_list finals; /* drained, and not yet handed out */
	struct row_list seen;	/* unprivileged: the live tasks as last dumped */
	uint32_t gap;		/* TASKPMU_A_GAP, by the set's indexes */
};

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
/* Puts TASKPMU_A_SHORTAGE into words, which are constants. */
void client_parse_shortage(const struct nlattr *attr, const char **cause, const char **fix);

/* snapshot.c */

/* A row of zero tallies, in one allocation with its counts and name. */
struct taskpmu_row *client_new_row(uint32_t nr_counts, const char *name);
/* Takes @row, which may be NULL, and frees it on failure. */
int client_add_row(struct row_list *list, struct taskpmu_row *row);
void client_free_rows(struct row_list *list);
void client_sort_rows(struct row_list *list);
/* Turns the WITHHELD rows of a new dump into its absent ones, from @seen, and renews that. */
int client_track_absent(struct taskpmu_snapshot *dump, struct row_list *seen);

#endif
