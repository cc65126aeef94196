/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing netlink messages. */
#ifndef TASKPMU_MESSAGE_H
#define TASKPMU_MESSAGE_H

#include <net/genetlink.h>

#include "dump.h"
#include "set.h"

/* @set may be NULL. @request is that of a START, or NULL. */
size_t taskpmu_message_status_size(void);
int taskpmu_message_status(struct sk_buff *skb, const struct taskpmu_set *set, bool privileged,
			   const struct taskpmu_request *request);

/* Who asks for HOLDERS. */
struct taskpmu_asker {
	kuid_t uid;
	bool privileged;
};

/* Holder number @n. Fails with ENOENT after the last. */
int taskpmu_message_holder(struct sk_buff *skb, const struct taskpmu_asker *asker, unsigned int n);

int taskpmu_message_header(struct sk_buff *skb, const struct taskpmu_dump *dump);
int taskpmu_message_row(struct sk_buff *skb, const struct taskpmu_dump *dump,
			const struct taskpmu_row *row);

/* What each message of a dump begins with. */
struct taskpmu_headers {
	struct nlmsghdr netlink;
	struct genlmsghdr generic;
};

/* A message for each of the first rows of @dump that fit. Returns how many it is done with. */
unsigned int taskpmu_message_rows(struct sk_buff *skb, const struct taskpmu_dump *dump,
				  const struct taskpmu_headers *headers);

#endif
