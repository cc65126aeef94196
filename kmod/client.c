// SPDX-License-Identifier: GPL-2.0-only
/* Who may use the set, and for how long. */
#include "client.h"

#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <net/sock.h>

#include "dump.h"
#include "exit.h"
#include "message.h"

#define MAX_CLIENTS TASKPMU_MAX_WATCHES
#define MAX_PER_UID 8
/* An unprivileged client's queue is this many times shorter. */
#define QUEUE_DIVISOR 8

#define NOT_SHARED "this needs CAP_PERFMON, or a counter set that is shared"

static struct taskpmu_client *clients[MAX_CLIENTS];
/* Read without the mutex, which unrelated sockets must not wait for. */
static u32 portids[MAX_CLIENTS];

static const struct file *file_of(const struct sk_buff *skb)
{
	const struct socket *socket = NETLINK_CB(skb).sk->sk_socket;

	return socket ? socket->file : NULL;
}

/* netlink_capable() does not ask who opened the socket if sendto() names an address. */
static bool both_capable(const struct sk_buff *skb, int capability)
{
	const struct file *file = file_of(skb);

	return file && file_ns_capable(file, &init_user_ns, capability) &&
	       netlink_capable(skb, capability);
}

bool taskpmu_client_privileged(const struct sk_buff *skb)
{
	return both_capable(skb, CAP_PERFMON) || both_capable(skb, CAP_SYS_ADMIN);
}

/* A setuid program must not be tricked into sending on another's socket. */
static bool opened_by_sender(const struct sk_buff *skb)
{
	const struct file *file = file_of(skb);

	return file && uid_eq(file->f_cred->euid, current_euid());
}

static struct taskpmu_client *lookup(const struct sk_buff *skb)
{
	unsigned int i;

	for (i = 0; i < MAX_CLIENTS; i++)
		if (clients[i] && clients[i]->sk == NETLINK_CB(skb).sk)
			return clients[i];
	return NULL;
}

/* Why the sender may not speak for @client, which may be NULL. */
static const char *forbidden(const struct sk_buff *skb, const struct taskpmu_client *client)
{
	if (taskpmu_client_privileged(skb))
		return NULL;
	if (!taskpmu_set.share)
		return NOT_SHARED;
	if (client && client->view.privileged)
		return "the socket joined with a privilege that the sender lacks";
	if (!opened_by_sender(skb))
		return "another user opened the socket";
	return NULL;
}

struct taskpmu_client *taskpmu_client_find(const struct sk_buff *skb, const char **error)
{
	struct taskpmu_client *client = lookup(skb);

	*error = forbidden(skb, client);
	if (*error)
		return ERR_PTR(-EPERM);
	if (client)
		return client;
	*error = "the socket is not a user of a counter set; send START first";
	return ERR_PTR(-ENOTCONN);
}

static int free_slot(bool privileged, const char **error)
{
	unsigned int i, unprivileged = 0, same_uid = 0;
	int slot = -EUSERS;

	for (i = 0; i < MAX_CLIENTS; i++) {
		if (!clients[i]) {
			slot = i;
		} else if (!clients[i]->view.privileged) {
			unprivileged++;
			same_uid += uid_eq(clients[i]->view.owner.uid, current_euid());
		}
	}
	if (!privileged && same_uid >= MAX_PER_UID)
		*error = "this user ID has its quota of 8 sockets on the counter set";
	else if (!privileged && unprivileged >= taskpmu_user_share(MAX_CLIENTS))
		*error =
			"ordinary users together have their quota of 48 sockets on the counter set";
	else if (slot < 0)
		*error = "the counter set has its limit of 64 sockets";
	else
		return slot;
	return -EUSERS;
}

/* Returns the client's slot. */
static int admit(const struct sk_buff *skb, struct taskpmu_request *request)
{
	bool privileged = taskpmu_client_privileged(skb);
	struct taskpmu_client *client;
	int slot = free_slot(privileged, &request->error);

	if (slot < 0)
		return slot;
	client = kzalloc(sizeof(*client), GFP_KERNEL);
	if (!client)
		return -ENOMEM;

	taskpmu_view_get(&client->view, privileged);
	client->user.pid = get_pid(task_tgid(current));
	strscpy(client->user.name, current->comm, TASK_COMM_LEN);
	client->portid = NETLINK_CB(skb).portid;
	client->sk = NETLINK_CB(skb).sk;
	sock_hold(client->sk);

	clients[slot] = client;
	WRITE_ONCE(portids[slot], client->portid);
	taskpmu_set_join(&client->user);
	return slot;
}

static void dismiss(unsigned int slot)
{
	struct taskpmu_client *client = clients[slot];

	clients[slot] = NULL;
	WRITE_ONCE(portids[slot], 0);
	if (client->watch)
		taskpmu_watch_destroy(client->watch);
	taskpmu_set_leave(&client->user);

	sock_put(client->sk);
	put_pid(client->user.pid);
	taskpmu_view_put(&client->view);
	kfree(client);
}

static const char *beyond_sharing(struct taskpmu_request *request, bool keep)
{
	unsigned int i;

	if (keep)
		return "keeping or sharing a counter set needs CAP_PERFMON";
	for (i = 0; i < request->nr_events; i++) {
		if (request->events[i].modes != TASKPMU_MODE_USER) {
			request->bad_event = i;
			return "counting kernel mode needs CAP_PERFMON";
		}
	}
	return NULL;
}

static void stop_keeping(void)
{
	taskpmu_set_keep(false, false);
	taskpmu_dump_forget_origin();
}

/* @fresh: this request has started the set. */
static int start_keeping(bool share, bool fresh)
{
	bool late = !taskpmu_set.keep && !fresh;
	int err;

	taskpmu_set_keep(true, share || taskpmu_set.share);
	err = late ? taskpmu_dump_mark_origin() : 0;
	if (err)
		stop_keeping();
	return err;
}

int taskpmu_client_start(const struct sk_buff *skb, struct taskpmu_request *request, bool keep,
			 bool share)
{
	struct taskpmu_client *client = lookup(skb);
	bool fresh = !taskpmu_set.id;
	int err, slot = -1;

	request->error = forbidden(skb, client);
	if (!request->error && !taskpmu_client_privileged(skb))
		request->error = beyond_sharing(request, keep);
	if (request->error)
		return -EPERM;
	if (share && !TASKPMU_CAN_SHARE) {
		request->error =
			"this kernel cannot tell whether an exited task was dumpable, so sets cannot be shared";
		return -EOPNOTSUPP;
	}

	err = taskpmu_set_request(request);
	if (!err && !client) {
		slot = admit(skb, request);
		err = min(slot, 0);
	}
	if (!err && keep)
		err = start_keeping(share, fresh);
	if (err && slot >= 0)
		dismiss(slot);
	taskpmu_set_check();
	return err;
}

int taskpmu_client_stop(const struct sk_buff *skb, const char **error)
{
	unsigned int i;

	if (!taskpmu_client_privileged(skb)) {
		*error = "stopping a counter set needs CAP_PERFMON";
		return -EPERM;
	}
	if (!taskpmu_set.id) {
		*error = "no counter set is running";
		return -ESRCH;
	}
	if (!taskpmu_set.keep) {
		*error = "the counter set is not kept; it ends with its users";
		return -EBUSY;
	}

	for (i = 0; i < MAX_CLIENTS; i++)
		if (clients[i] && !clients[i]->view.privileged)
			dismiss(i);
	stop_keeping();
	taskpmu_set_check();
	return 0;
}

/* A process lives on when its leader has exited. Needs rcu_read_lock(). */
static struct task_struct *live_thread(struct task_struct *task)
{
	struct task_struct *thread;

	taskpmu_for_each_thread(task, thread)
		if (!(READ_ONCE(thread->flags) & PF_EXITING))
			return thread;
	return task;
}

struct task_struct *taskpmu_client_task(const struct taskpmu_client *client, pid_t pid,
					bool whole_process)
{
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_pid_ns(pid, client->view.pids.ns), PIDTYPE_PID);
	if (task)
		task = get_task_struct(whole_process ? live_thread(task) : task);
	rcu_read_unlock();
	if (!task)
		return ERR_PTR(-ESRCH);

	if (taskpmu_view_sees_task(&client->view, task))
		return task;
	put_task_struct(task);
	return ERR_PTR(-EPERM);
}

static bool notify(void *data)
{
	const struct taskpmu_client *client = data;

	return !taskpmu_message_exited(sock_net(client->sk), client->portid);
}

static int add_to_watch(struct taskpmu_client *client, enum taskpmu_scope scope,
			struct task_struct *task)
{
	unsigned int max = taskpmu_set.max_exited;
	struct taskpmu_watch *watch = client->watch;
	int err;

	if (watch)
		return taskpmu_watch_add(watch, task);

	if (!client->view.privileged)
		max = DIV_ROUND_UP(max, QUEUE_DIVISOR);
	watch = taskpmu_watch_create(&client->view, scope, max);
	if (!watch)
		return -ENOMEM;
	watch->notify = notify;
	watch->data = client;

	err = task ? taskpmu_watch_add(watch, task) : 0;
	if (err)
		taskpmu_watch_destroy(watch);
	else
		client->watch = watch;
	return err;
}

int taskpmu_client_watch(struct taskpmu_client *client, enum taskpmu_scope scope, pid_t pid)
{
	bool repeatable = scope == TASKPMU_SCOPE_PROCESS || scope == TASKPMU_SCOPE_THREAD;
	struct task_struct *task;
	int err;

	if (client->watch && (client->watch->scope != scope || !repeatable))
		return -EALREADY;
	/* Tasks that are gone by now are no part of a new watch. */
	taskpmu_exit_reap(taskpmu_exit_take());
	if (scope == TASKPMU_SCOPE_ALL)
		return add_to_watch(client, scope, NULL);

	task = taskpmu_client_task(client, pid, scope == TASKPMU_SCOPE_PROCESS);
	if (IS_ERR(task))
		return PTR_ERR(task);
	err = add_to_watch(client, scope, task);
	put_task_struct(task);
	return err;
}

/* The notifier names a port, which may already be another socket's. */
static int on_release(struct notifier_block *block, unsigned long action, void *data)
{
	const struct netlink_notify *closed = data;
	unsigned int i;

	if (action != NETLINK_URELEASE || closed->protocol != NETLINK_GENERIC)
		return NOTIFY_DONE;

	for (i = 0; i < MAX_CLIENTS; i++) {
		if (READ_ONCE(portids[i]) != closed->portid)
			continue;
		mutex_lock(&taskpmu_mutex);
		if (clients[i] && sock_flag(clients[i]->sk, SOCK_DEAD))
			dismiss(i);
		mutex_unlock(&taskpmu_mutex);
	}
	return NOTIFY_DONE;
}

static struct notifier_block release_notifier = { .notifier_call = on_release };

int __init taskpmu_client_init(void)
{
	return netlink_register_notifier(&release_notifier);
}

void taskpmu_client_exit(void)
{
	netlink_unregister_notifier(&release_notifier);
}
