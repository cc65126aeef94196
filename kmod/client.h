/* SPDX-License-Identifier: GPL-2.0-only */
/* Sockets that use the set. */
#ifndef TASKPMU_CLIENT_H
#define TASKPMU_CLIENT_H

#include <linux/netlink.h>

#include "set.h"

struct taskpmu_client {
	struct taskpmu_user user;
	struct taskpmu_reader reader;
	struct sock *sk; /* a reference */
};

bool taskpmu_client_privileged(const struct sk_buff *skb);
/* NULL if @sk is no user of a set. */
struct taskpmu_client *taskpmu_client_of(const struct sock *sk);

/* In these, @skb is a request that current is sending. */
int taskpmu_client_start(const struct sk_buff *skb, struct taskpmu_request *request);
int taskpmu_client_stop(const struct sk_buff *skb, const char **error);
/* The set that the socket uses, or else the main one, or NULL. */
struct taskpmu_set *taskpmu_client_set(const struct sk_buff *skb);
struct taskpmu_client *taskpmu_client_find(const struct sk_buff *skb, const char **error);

/* A reference to a task that @client may ask about, or an ERR_PTR(). */
struct task_struct *taskpmu_client_task(const struct taskpmu_client *client, pid_t pid,
					bool whole_process);
/* @notify gets @client when it should drain its queue, and is false if that was not said. */
int taskpmu_client_watch(struct taskpmu_client *client, enum taskpmu_scope scope, pid_t pid,
			 bool (*notify)(void *client));

int taskpmu_client_init(void);
void taskpmu_client_exit(void);

#endif
