// SPDX-License-Identifier: GPL-2.0-only
/* Who may use the set, and for how long. */
#include "client.h"

#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <net/sock.h>

#include "keep.h"

#define MAX_PER_UID 8
/* An unprivileged client's queue is this many times shorter. */
#define QUEUE_DIVISOR 8

#define NOT_SHARED "this needs CAP_PERFMON, or a counter set that is shared"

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

struct taskpmu_client *taskpmu_client_of(const struct sock *sk)
{
	const struct taskpmu_set *set;
	unsigned int i;

	taskpmu_for_each_set(set) {
		lockdep_assert_held(set->mutex);
		for (i = 0; i < TASKPMU_MAX_CLIENTS; i++)
			if (set->clients[i] && set->clients[i]->sk == sk)
				return set->clients[i];
	}
	return NULL;
}

static struct taskpmu_client *lookup(const struct sk_buff *skb)
{
	return taskpmu_client_of(NETLINK_CB(skb).sk);
}

struct taskpmu_set *taskpmu_client_set(const struct sk_buff *skb)
{
	const struct taskpmu_client *client = lookup(skb);

	return client ? client->reader.set : taskpmu_set_main();
}

/* Why the sender may not speak for @client, which may be NULL. */
static const char *forbidden(const struct sk_buff *skb, const struct taskpmu_client *client)
{
	const struct taskpmu_set *set = taskpmu_set_main();

	if (taskpmu_client_privileged(skb))
		return NULL;
	if (!set || !set->share)
		return NOT_SHARED;
	if (client && client->reader.privileged)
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

static int free_place(const struct taskpmu_set *set, bool privileged, const char **error)
{
	unsigned int i, unprivileged = 0, same_uid = 0;
	int place = -EUSERS;

	for (i = 0; i < TASKPMU_MAX_CLIENTS; i++) {
		if (!set->clients[i]) {
			place = i;
		} else if (!set->clients[i]->reader.privileged) {
			unprivileged++;
			same_uid += uid_eq(set->clients[i]->reader.owner.uid, current_euid());
		}
	}
	if (!privileged && same_uid >= MAX_PER_UID)
		*error = "this user ID has its quota of 8 sockets on the counter set";
	else if (!privileged && unprivileged >= taskpmu_user_share(TASKPMU_MAX_CLIENTS))
		*error = "ordinary users together have their quota of 48 sockets on the counter set";
	else if (place < 0)
		*error = "the counter set has its limit of 64 sockets";
	else
		return place;
	return -EUSERS;
}

/* Returns the client's place. */
static int admit(struct taskpmu_set *set, const struct sk_buff *skb,
		 struct taskpmu_request *request)
{
	bool privileged = request->who.privileged;
	struct taskpmu_client *client;
	int place = free_place(set, privileged, &request->error);

	if (place < 0)
		return place;
	client = kzalloc(sizeof(*client), GFP_KERNEL);
	if (!client)
		return -ENOMEM;

	taskpmu_reader_get(&client->reader, set, privileged);
	client->user = request->who;
	get_pid(client->user.pid);
	client->sk = NETLINK_CB(skb).sk;
	sock_hold(client->sk);

	set->clients[place] = client;
	WRITE_ONCE(set->portids[place], client->user.portid);
	taskpmu_set_join(set, &client->user);
	return place;
}

static void dismiss(struct taskpmu_set *set, unsigned int place)
{
	struct taskpmu_client *client = set->clients[place];

	set->clients[place] = NULL;
	WRITE_ONCE(set->portids[place], 0);
	if (client->user.watch)
		taskpmu_watch_destroy(client->user.watch);
	taskpmu_set_leave(set, &client->user);

	sock_put(client->sk);
	put_pid(client->user.pid);
	taskpmu_reader_put(&client->reader);
	kfree(client);
}

static const char *beyond_sharing(struct taskpmu_request *request)
{
	unsigned int i;

	if (request->keep)
		return "keeping or sharing a counter set needs CAP_PERFMON";
	for (i = 0; i < request->nr_events; i++) {
		if (request->events[i].modes != TASKPMU_MODE_USER) {
			request->bad_event = i;
			return "counting kernel mode needs CAP_PERFMON";
		}
	}
	return NULL;
}

static void describe_sender(const struct sk_buff *skb, struct taskpmu_user *who)
{
	who->pid = task_tgid(current);
	who->uid = current_euid();
	who->portid = NETLINK_CB(skb).portid;
	who->privileged = taskpmu_client_privileged(skb);
	taskpmu_copy_name(who->name, current->comm);
}

static int grant(struct taskpmu_client *client, struct taskpmu_request *request)
{
	struct taskpmu_set *set = client->reader.set;
	int err = 0;

	if (!request->who.watched_only)
		taskpmu_set_widen(set, &client->user);
	if (request->keep)
		err = taskpmu_keep_start(set, request);
	if (request->split && !err)
		err = taskpmu_track_start(set);
	if (err)
		return err;
	client->user.slots |= request->slots;
	client->user.reserves |= request->who.reserves;
	client->reader.split |= request->split;
	return 0;
}

int taskpmu_client_start(const struct sk_buff *skb, struct taskpmu_request *request)
{
	struct taskpmu_client *client = lookup(skb);
	struct taskpmu_set *set;
	int err, place;

	describe_sender(skb, &request->who);
	request->error = forbidden(skb, client);
	if (!request->error && !request->who.privileged)
		request->error = beyond_sharing(request);
	if (request->error)
		return -EPERM;
	if (request->share && !TASKPMU_CAN_SHARE)
		return taskpmu_refuse(request, -EOPNOTSUPP,
				      "this kernel cannot tell whether an exited task was dumpable, so sets cannot be shared");
	/* The rows in its queue would have no parts. */
	if (request->split && client && client->user.watch && !client->reader.split)
		return taskpmu_refuse(request, -EALREADY, "SPLIT must come before WATCH");

	set = taskpmu_request_grant(request, client ? client->reader.set : NULL);
	if (IS_ERR(set))
		return PTR_ERR(set);
	if (client)
		return grant(client, request);

	place = admit(set, skb, request);
	if (place < 0)
		return place;
	err = grant(set->clients[place], request);
	if (err)
		dismiss(set, place);
	return err;
}

int taskpmu_client_stop(const struct sk_buff *skb, const char **error)
{
	struct taskpmu_set *set = taskpmu_set_main();
	unsigned int i;

	if (!taskpmu_client_privileged(skb)) {
		*error = "stopping a counter set needs CAP_PERFMON";
		return -EPERM;
	}
	if (!set) {
		*error = "no counter set is running";
		return -ESRCH;
	}
	if (!set->keep) {
		*error = "the counter set is not kept; it ends with its users";
		return -EBUSY;
	}

	for (i = 0; i < TASKPMU_MAX_CLIENTS; i++)
		if (set->clients[i] && !set->clients[i]->reader.privileged)
			dismiss(set, i);
	taskpmu_keep_stop(set);
	taskpmu_set_release_unused();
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
	task = pid_task(find_pid_ns(pid, client->reader.pids.pid_ns), PIDTYPE_PID);
	if (task)
		task = get_task_struct(whole_process ? live_thread(task) : task);
	rcu_read_unlock();
	if (!task)
		return ERR_PTR(-ESRCH);

	if (taskpmu_reader_sees_task(&client->reader, task))
		return task;
	put_task_struct(task);
	return ERR_PTR(-EPERM);
}

static int add_to_watch(struct taskpmu_client *client, enum taskpmu_scope scope,
			struct task_struct *task, bool (*notify)(void *client))
{
	unsigned int max = client->reader.set->max_exited;
	struct taskpmu_watch *watch = client->user.watch;
	int err;

	if (watch)
		return taskpmu_watch_add(watch, task);

	if (!client->reader.privileged)
		max = DIV_ROUND_UP(max, QUEUE_DIVISOR);
	watch = taskpmu_watch_create(&client->reader, scope, max);
	if (!watch)
		return -ENOMEM;
	watch->notify = notify;
	watch->data = client;

	err = task ? taskpmu_watch_add(watch, task) : 0;
	if (err)
		taskpmu_watch_destroy(watch);
	else
		client->user.watch = watch;
	return err;
}

int taskpmu_client_watch(struct taskpmu_client *client, enum taskpmu_scope scope, pid_t pid,
			 bool (*notify)(void *client))
{
	bool repeatable = scope == TASKPMU_SCOPE_PROCESS || scope == TASKPMU_SCOPE_THREAD;
	struct task_struct *task;
	int err;

	if (client->user.watch && (client->user.watch->scope != scope || !repeatable))
		return -EALREADY;
	/* Tasks that are gone by now are no part of a new watch. */
	taskpmu_exit_reap_all(client->reader.set);
	if (scope == TASKPMU_SCOPE_ALL) {
		taskpmu_set_widen(client->reader.set, &client->user);
		return add_to_watch(client, scope, NULL, notify);
	}

	task = taskpmu_client_task(client, pid, scope == TASKPMU_SCOPE_PROCESS);
	if (IS_ERR(task))
		return PTR_ERR(task);
	err = add_to_watch(client, scope, task, notify);
	put_task_struct(task);
	taskpmu_hotplug_wake(client->reader.set);
	return err;
}

/* Without the mutex, which unrelated sockets must not wait for. */
static bool port_may_be_client(u32 portid)
{
	struct taskpmu_set *set;
	bool found = false;
	unsigned int i;

	rcu_read_lock();
	taskpmu_for_each_set(set)
		for (i = 0; i < TASKPMU_MAX_CLIENTS; i++)
			found |= READ_ONCE(set->portids[i]) == portid;
	rcu_read_unlock();
	return found;
}

/* The notifier names a port, which may already be another socket's. */
static int on_release(struct notifier_block *block, unsigned long action, void *data)
{
	const struct netlink_notify *closed = data;
	struct taskpmu_set *set;
	unsigned int i;

	if (action != NETLINK_URELEASE || closed->protocol != NETLINK_GENERIC ||
	    !port_may_be_client(closed->portid))
		return NOTIFY_DONE;

	taskpmu_set_lock();
	taskpmu_for_each_set(set)
		for (i = 0; i < TASKPMU_MAX_CLIENTS; i++)
			if (set->portids[i] == closed->portid && set->clients[i] &&
			    sock_flag(set->clients[i]->sk, SOCK_DEAD))
				dismiss(set, i);
	taskpmu_set_unlock();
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
