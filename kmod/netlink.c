// SPDX-License-Identifier: GPL-2.0-only
/* Reading requests. The UAPI header is the contract. */
#include "client.h"

#include <linux/sched/task.h>
#include <net/sock.h>

#include "message.h"
#include "netlink.h"

static struct genl_family family;

static const struct nla_policy encoding_policy[] = {
	[TASKPMU_A_ENCODING_TYPE] = { .type = NLA_U32 },
	[TASKPMU_A_ENCODING_CONFIG] = { .type = NLA_U64 },
	[TASKPMU_A_ENCODING_CONFIG1] = { .type = NLA_U64 },
	[TASKPMU_A_ENCODING_CONFIG2] = { .type = NLA_U64 },
};

static const struct nla_policy event_policy[] = {
	[TASKPMU_A_EVENT_NAME] = { .type = NLA_NUL_STRING, .len = TASKPMU_EVENT_NAME_SIZE - 1 },
	[TASKPMU_A_EVENT_MODES] = NLA_POLICY_RANGE(NLA_U32, 1,
						   TASKPMU_MODE_USER | TASKPMU_MODE_KERNEL),
	[TASKPMU_A_EVENT_ENCODING] = NLA_POLICY_NESTED(encoding_policy),
};

static const struct nla_policy start_policy[] = {
	[TASKPMU_A_EVENT] = NLA_POLICY_NESTED(event_policy),
	[TASKPMU_A_CPU] = { .type = NLA_U32 },
	[TASKPMU_A_JOIN] = { .type = NLA_FLAG },
	[TASKPMU_A_KEEP] = { .type = NLA_FLAG },
	[TASKPMU_A_SHARE] = { .type = NLA_FLAG },
	[TASKPMU_A_ALLOW] = NLA_POLICY_NESTED(event_policy),
	[TASKPMU_A_SPLIT] = { .type = NLA_FLAG },
	[TASKPMU_A_WAIT] = { .type = NLA_FLAG },
	[TASKPMU_A_RESERVE] = { .type = NLA_FLAG },
	[TASKPMU_A_WATCHED_ONLY] = { .type = NLA_FLAG },
};

static const struct nla_policy watch_policy[] = {
	[TASKPMU_A_SCOPE] = NLA_POLICY_MAX(NLA_U32, TASKPMU_SCOPE_THREAD),
	[TASKPMU_A_PID] = { .type = NLA_U32 },
};

static const struct nla_policy get_policy[] = {
	[TASKPMU_A_PID] = { .type = NLA_U32 },
};

static const struct nla_policy dump_policy[] = {
	[TASKPMU_A_NO_IPI] = { .type = NLA_FLAG },
	[TASKPMU_A_EXITED_ONLY] = { .type = NLA_FLAG },
	[TASKPMU_A_ORIGIN] = { .type = NLA_FLAG },
	[TASKPMU_A_EVICTION] = { .type = NLA_FLAG },
	[TASKPMU_A_BY] = NLA_POLICY_MAX(NLA_U32, TASKPMU_NR_BY - 1),
};

/* @why is a string constant. */
static int fail(struct netlink_ext_ack *extack, int err, const struct nlattr *attr, const char *why)
{
	if (!why && err == -ENOMEM)
		why = "the kernel is out of memory";
	if (extack) {
		extack->_msg = why;
		extack->bad_attr = attr;
	}
	return err;
}

static int fail_on_task(struct genl_info *info, int err)
{
	const struct nlattr *pid = info->attrs[TASKPMU_A_PID];

	switch (err) {
	case -ESRCH:
		return fail(info->extack, err, pid, "no such task");
	case -EPERM:
		return fail(info->extack, err, pid,
			    "the task is another user's or group's, privileged, not dumpable, or outside the sender's sandbox");
	case -ENOBUFS:
		return fail(info->extack, err, pid, "the task has no record; STATUS tells why");
	case -EALREADY:
		return fail(info->extack, err, NULL, "the socket already watches in another way");
	default:
		return fail(info->extack, err, NULL, NULL);
	}
}

struct reply {
	struct sk_buff *skb;
	void *header;
};

static int reply_begin(struct reply *reply, struct genl_info *info, size_t size)
{
	reply->skb = genlmsg_new(size, GFP_KERNEL);
	if (!reply->skb)
		return fail(info->extack, -ENOMEM, NULL, NULL);
	/* Cannot fail: genlmsg_new() has left room for it. */
	reply->header = genlmsg_put_reply(reply->skb, info, &family, 0, info->genlhdr->cmd);
	return 0;
}

static int reply_end(struct reply *reply, struct genl_info *info, int err)
{
	if (err) {
		nlmsg_free(reply->skb);
		return err;
	}
	genlmsg_end(reply->skb, reply->header);
	return genlmsg_reply(reply->skb, info);
}

/* The policy has checked every attribute's type and size. */
static void parse_encoding(struct taskpmu_encoding *encoding, const struct nlattr *nest)
{
	const struct nlattr *attr;
	int left;

	nla_for_each_nested(attr, nest, left) {
		switch (nla_type(attr)) {
		case TASKPMU_A_ENCODING_TYPE:
			encoding->type = nla_get_u32(attr);
			break;
		case TASKPMU_A_ENCODING_CONFIG:
			encoding->config = nla_get_u64(attr);
			break;
		case TASKPMU_A_ENCODING_CONFIG1:
			encoding->config1 = nla_get_u64(attr);
			break;
		case TASKPMU_A_ENCODING_CONFIG2:
			encoding->config2 = nla_get_u64(attr);
			break;
		}
	}
}

static int parse_event(struct taskpmu_event *event, const struct nlattr *nest,
		       struct netlink_ext_ack *extack)
{
	const struct nlattr *attr;
	int left;

	nla_for_each_nested(attr, nest, left) {
		switch (nla_type(attr)) {
		case TASKPMU_A_EVENT_NAME:
			nla_strscpy(event->name, attr, sizeof(event->name));
			break;
		case TASKPMU_A_EVENT_MODES:
			event->modes = nla_get_u32(attr);
			break;
		case TASKPMU_A_EVENT_ENCODING:
			if (event->nr_encodings == TASKPMU_MAX_ENCODINGS)
				return fail(extack, -EINVAL, attr,
					    "an event has at most 4 encodings");
			parse_encoding(&event->encoding[event->nr_encodings++], attr);
			break;
		}
	}
	if (!event->modes || !event->nr_encodings)
		return fail(extack, -EINVAL, nest, "an event needs MODES and an ENCODING");
	return 0;
}

static int parse_allowed(struct taskpmu_request *request, const struct nlattr *nest,
			 struct netlink_ext_ack *extack)
{
	struct taskpmu_event *event;
	int err;

	if (!request->share)
		return fail(extack, -EINVAL, nest, "ALLOW needs SHARE");
	if (request->nr_allowed == TASKPMU_MAX_ALLOWED)
		return fail(extack, -EINVAL, nest, "at most 64 events can be allowed");
	if (!request->allowed)
		request->allowed = kcalloc(TASKPMU_MAX_ALLOWED, sizeof(*event), GFP_KERNEL);
	if (!request->allowed)
		return fail(extack, -ENOMEM, NULL, NULL);

	event = &request->allowed[request->nr_allowed++];
	err = parse_event(event, nest, extack);
	if (!err && event->modes != TASKPMU_MODE_USER)
		return fail(extack, -EINVAL, nest, "only events of user mode alone can be allowed");
	return err;
}

/* @nests receives the attribute of each event. */
static int parse_start(struct genl_info *info, struct taskpmu_request *request,
		       const struct nlattr **nests)
{
	const struct nlattr *attr;
	int left, err;
	u32 cpu;

	if (info->attrs[TASKPMU_A_SHARE] && !info->attrs[TASKPMU_A_KEEP])
		return fail(info->extack, -EINVAL, info->attrs[TASKPMU_A_SHARE],
			    "SHARE needs KEEP");
	request->join = info->attrs[TASKPMU_A_JOIN];
	request->keep = info->attrs[TASKPMU_A_KEEP];
	request->share = info->attrs[TASKPMU_A_SHARE];
	request->split = info->attrs[TASKPMU_A_SPLIT];
	request->wait = info->attrs[TASKPMU_A_WAIT];
	request->who.reserves = info->attrs[TASKPMU_A_RESERVE];
	request->who.watched_only = info->attrs[TASKPMU_A_WATCHED_ONLY] && !request->keep;
	if (info->attrs[TASKPMU_A_CPU])
		cpumask_clear(&request->cpus);

	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, left) {
		if (nla_type(attr) == TASKPMU_A_CPU) {
			cpu = nla_get_u32(attr);
			if (cpu >= nr_cpu_ids || !cpu_possible(cpu))
				return fail(info->extack, -EINVAL, attr, "no such CPU");
			cpumask_set_cpu(cpu, &request->cpus);
		} else if (nla_type(attr) == TASKPMU_A_EVENT) {
			if (request->nr_events == TASKPMU_MAX_EVENTS)
				return fail(info->extack, -EINVAL, attr,
					    "a set has at most 16 events");
			nests[request->nr_events] = attr;
			err = parse_event(&request->events[request->nr_events++], attr,
					  info->extack);
			if (err)
				return err;
		} else if (nla_type(attr) == TASKPMU_A_ALLOW) {
			err = parse_allowed(request, attr, info->extack);
			if (err)
				return err;
		}
	}
	return 0;
}

static int start(struct sk_buff *skb, struct genl_info *info, struct taskpmu_request *request)
{
	const struct nlattr *nests[TASKPMU_MAX_EVENTS] = {};
	int err = parse_start(info, request, nests);

	if (err)
		return err;
	err = taskpmu_client_start(skb, request);
	if (!err)
		return 0;
	return fail(info->extack, err, request->bad_event < 0 ? NULL : nests[request->bad_event],
		    request->error);
}

static int stop(struct sk_buff *skb, struct genl_info *info)
{
	const char *error = NULL;
	int err = taskpmu_client_stop(skb, &error);

	return err ? fail(info->extack, err, NULL, error) : 0;
}

/* STATUS, START and STOP. The reply exists before anything changes. */
static int do_set(struct sk_buff *skb, struct genl_info *info)
{
	struct taskpmu_request *request = NULL;
	struct reply reply;
	int err;

	err = reply_begin(&reply, info, taskpmu_message_status_size());
	if (err)
		return err;

	if (info->genlhdr->cmd == TASKPMU_CMD_START) {
		request = taskpmu_request_alloc();
		err = request ? start(skb, info, request) : fail(info->extack, -ENOMEM, NULL, NULL);
	} else if (info->genlhdr->cmd == TASKPMU_CMD_STOP) {
		err = stop(skb, info);
	}

	if (!err)
		err = taskpmu_message_status(reply.skb, taskpmu_client_set(skb),
					     taskpmu_client_privileged(skb), request);
	taskpmu_request_free(request);
	return reply_end(&reply, info, err);
}

static struct taskpmu_client *find_client(struct sk_buff *skb, struct genl_info *info)
{
	const char *error;
	struct taskpmu_client *client = taskpmu_client_find(skb, &error);

	if (IS_ERR(client))
		fail(info->extack, PTR_ERR(client), NULL, error);
	return client;
}

static bool send_exited(void *data)
{
	struct sk_buff *skb = genlmsg_new(0, GFP_KERNEL);
	const struct taskpmu_client *client = data;

	if (!skb)
		return false;
	/* Cannot fail: genlmsg_new() has left room for it. */
	genlmsg_end(skb, genlmsg_put(skb, client->user.portid, 0, &family, 0,
				     TASKPMU_CMD_EXITED));
	return !genlmsg_unicast(sock_net(client->sk), skb, client->user.portid);
}

static int do_watch(struct sk_buff *skb, struct genl_info *info)
{
	struct taskpmu_client *client = find_client(skb, info);
	const struct nlattr *scope = info->attrs[TASKPMU_A_SCOPE];
	const struct nlattr *pid = info->attrs[TASKPMU_A_PID];
	int err;

	if (IS_ERR(client))
		return PTR_ERR(client);
	if (!scope)
		return fail(info->extack, -EINVAL, NULL, "WATCH needs a SCOPE");
	if (!pid != (nla_get_u32(scope) == TASKPMU_SCOPE_ALL))
		return fail(info->extack, -EINVAL, pid,
			    "every scope but ALL needs a PID, and ALL takes none");

	err = taskpmu_client_watch(client, nla_get_u32(scope), pid ? nla_get_u32(pid) : 0,
				   send_exited);
	return err ? fail_on_task(info, err) : 0;
}

static int do_get(struct sk_buff *skb, struct genl_info *info)
{
	struct taskpmu_client *client = find_client(skb, info);
	const struct nlattr *pid = info->attrs[TASKPMU_A_PID];
	struct taskpmu_dump dump = {};
	struct task_struct *task;
	struct reply reply;
	int err;

	if (IS_ERR(client))
		return PTR_ERR(client);
	if (!pid)
		return fail(info->extack, -EINVAL, NULL, "GET needs a PID");
	task = taskpmu_client_task(client, nla_get_u32(pid), false);
	if (IS_ERR(task))
		return fail_on_task(info, PTR_ERR(task));
	taskpmu_set_want(client->reader.set, task);
	err = taskpmu_dump_task(&dump, &client->reader, task);
	put_task_struct(task);
	if (err)
		return fail_on_task(info, err);

	err = reply_begin(&reply, info, NLMSG_DEFAULT_SIZE);
	if (!err) {
		err = taskpmu_message_row(reply.skb, &dump, taskpmu_row_first(&dump.rows));
		err = reply_end(&reply, info, err);
	}
	taskpmu_row_free_all(&dump.rows);
	return err;
}

/* A dump is made whole when it is asked for, with the sender's credentials. */
struct dump_state {
	struct taskpmu_dump *dump;
	const char *error;
	int err;
	bool begun;
};

static struct dump_state *state_of(struct netlink_callback *cb)
{
	BUILD_BUG_ON(sizeof(struct dump_state) > sizeof(cb->ctx));
	return (struct dump_state *)cb->ctx;
}

static int refuse_dump(struct dump_state *state, int err, const char *why)
{
	state->error = why;
	return err;
}

static int make_dump(struct netlink_callback *cb, struct dump_state *state)
{
	const struct nlattr *by = nlmsg_find_attr(cb->nlh, GENL_HDRLEN, TASKPMU_A_BY);
	bool origin = nlmsg_find_attr(cb->nlh, GENL_HDRLEN, TASKPMU_A_ORIGIN);
	enum taskpmu_dump_mode mode = TASKPMU_DUMP_EXACT;
	struct taskpmu_client *client;

	if (nlmsg_find_attr(cb->nlh, GENL_HDRLEN, TASKPMU_A_EXITED_ONLY))
		mode = TASKPMU_DUMP_EXITED_ONLY;
	else if (nlmsg_find_attr(cb->nlh, GENL_HDRLEN, TASKPMU_A_NO_IPI))
		mode = TASKPMU_DUMP_NO_IPI;

	client = taskpmu_client_find(cb->skb, &state->error);
	if (IS_ERR(client))
		return PTR_ERR(client);
	if (client->user.watched_only && !client->user.watch)
		return refuse_dump(state, -EINVAL, "after WATCHED_ONLY, a dump needs a watch");
	if (by && !client->reader.privileged)
		return refuse_dump(state, -EPERM, "totals by group need CAP_PERFMON");
	if (by && (client->user.watch || mode == TASKPMU_DUMP_EXITED_ONLY))
		return refuse_dump(state, -EINVAL, "BY goes with neither a watch nor EXITED_ONLY");
	if (by && nla_get_u32(by) == TASKPMU_BY_CGROUP && !IS_ENABLED(CONFIG_CGROUPS))
		return refuse_dump(state, -EOPNOTSUPP, "this kernel has no cgroups");
	if ((origin || by) && !client->reader.set->keep)
		return refuse_dump(state, -ESRCH, "the counter set is not kept");
	state->dump = kzalloc(sizeof(*state->dump), GFP_KERNEL);
	if (!state->dump)
		return -ENOMEM;

	state->dump->cpus_only = origin && by;
	state->dump->expects_eviction = nlmsg_find_attr(cb->nlh, GENL_HDRLEN, TASKPMU_A_EVICTION);
	if (origin)
		return taskpmu_dump_origin(state->dump, &client->reader);
	if (by)
		return taskpmu_dump_groups(state->dump, &client->reader, nla_get_u32(by), mode);
	return taskpmu_dump_all(state->dump, &client->reader, client->user.watch, mode);
}

/* Linux 6.1 has no extended ack here, so dump_next() reports the error. */
static int dump_start(struct netlink_callback *cb)
{
	struct dump_state *state = state_of(cb);

	if (taskpmu_set_lock_killable())
		return -EINTR;
	state->err = make_dump(cb, state);
	taskpmu_set_unlock();
	return 0;
}

static int dump_header(struct sk_buff *skb, const struct taskpmu_dump *dump,
		       const struct taskpmu_headers *headers)
{
	void *header = genlmsg_put(skb, headers->netlink.nlmsg_pid, headers->netlink.nlmsg_seq,
				   &family, NLM_F_MULTI, TASKPMU_CMD_DUMP);

	if (!header)
		return -EMSGSIZE;
	if (taskpmu_message_header(skb, dump)) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

static int dump_next(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct dump_state *state = state_of(cb);
	struct taskpmu_dump *dump = state->dump;
	const struct taskpmu_headers headers = {
		.netlink.nlmsg_type = family.id,
		.netlink.nlmsg_flags = NLM_F_MULTI,
		.netlink.nlmsg_seq = cb->nlh->nlmsg_seq,
		.netlink.nlmsg_pid = NETLINK_CB(cb->skb).portid,
		.generic.cmd = TASKPMU_CMD_DUMP,
		.generic.version = family.version,
	};

	if (state->err)
		return fail(cb->extack, state->err, NULL, state->error);
	if (!state->begun && dump_header(skb, dump, &headers))
		return -EMSGSIZE;
	state->begun = true;

	taskpmu_row_pop(&dump->rows, taskpmu_message_rows(skb, dump, &headers));
	return list_empty(&dump->rows) ? 0 : skb->len ?: -EMSGSIZE;
}

static int dump_done(struct netlink_callback *cb)
{
	struct taskpmu_dump *dump = state_of(cb)->dump;

	if (dump)
		taskpmu_row_free_all(&dump->rows);
	kfree(dump);
	return 0;
}

struct holders_state {
	struct taskpmu_asker asker;
	unsigned int next;
};

static int holders_start(struct netlink_callback *cb)
{
	struct holders_state *state = (struct holders_state *)cb->ctx;

	BUILD_BUG_ON(sizeof(*state) > sizeof(cb->ctx));
	state->asker.uid = current_euid();
	state->asker.privileged = taskpmu_client_privileged(cb->skb);
	return 0;
}

static int holders_next(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct holders_state *state = (struct holders_state *)cb->ctx;
	int err = -EMSGSIZE;
	void *header;

	if (taskpmu_set_lock_killable())
		return -EINTR;
	while ((header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &family,
				     NLM_F_MULTI, TASKPMU_CMD_HOLDERS))) {
		err = taskpmu_message_holder(skb, &state->asker, state->next);
		if (err) {
			genlmsg_cancel(skb, header);
			break;
		}
		genlmsg_end(skb, header);
		state->next++;
	}
	taskpmu_set_unlock();
	return err == -ENOENT ? 0 : skb->len ?: -EMSGSIZE;
}

static int do_command(struct sk_buff *skb, struct genl_info *info)
{
	int err;

	if (taskpmu_set_lock_killable())
		return -EINTR;
	if (info->genlhdr->cmd == TASKPMU_CMD_WATCH)
		err = do_watch(skb, info);
	else if (info->genlhdr->cmd == TASKPMU_CMD_GET)
		err = do_get(skb, info);
	else
		err = do_set(skb, info);
	taskpmu_set_unlock();
	return err;
}

#define POLICY(table) .policy = (table), .maxattr = ARRAY_SIZE(table) - 1

/* GENL_ADMIN_PERM would ask for CAP_NET_ADMIN, so client.c checks permission. */
static const struct genl_ops ops[] = {
	{ .cmd = TASKPMU_CMD_STATUS, .doit = do_command },
	{ .cmd = TASKPMU_CMD_START, .doit = do_command, POLICY(start_policy) },
	{ .cmd = TASKPMU_CMD_STOP, .doit = do_command },
	{ .cmd = TASKPMU_CMD_WATCH, .doit = do_command, POLICY(watch_policy) },
	{ .cmd = TASKPMU_CMD_GET, .doit = do_command, POLICY(get_policy) },
	{
		.cmd = TASKPMU_CMD_DUMP,
		.start = dump_start,
		.dumpit = dump_next,
		.done = dump_done,
		POLICY(dump_policy),
	},
	{ .cmd = TASKPMU_CMD_HOLDERS, .start = holders_start, .dumpit = holders_next },
};

static struct genl_family family __ro_after_init = {
	.name = TASKPMU_FAMILY_NAME,
	.version = TASKPMU_FAMILY_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
};

int __init taskpmu_netlink_init(void)
{
	int err = taskpmu_client_init();

	if (err)
		return err;
	err = genl_register_family(&family);
	if (err)
		taskpmu_client_exit();
	return err;
}

void taskpmu_netlink_exit(void)
{
	genl_unregister_family(&family);
	taskpmu_client_exit();
}
