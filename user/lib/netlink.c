// SPDX-License-Identifier: LGPL-2.1-or-later
/* The handle, and its requests and replies. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client.h"

/* The kernel fills at most this much of a dump at a time. A status of 8,192 CPUs needs more. */
#define BUFFER_SIZE  (128 * 1024)
#define REQUEST_SIZE 256

struct taskpmu *taskpmu_new(void)
{
	struct taskpmu *handle = calloc(1, sizeof(*handle));

	if (!handle)
		return NULL;
	handle->buffer = malloc(BUFFER_SIZE);
	if (handle->buffer)
		return handle;
	free(handle);
	return NULL;
}

void taskpmu_free(struct taskpmu *handle)
{
	if (!handle)
		return;
	if (handle->socket)
		mnl_socket_close(handle->socket);
	client_free_info(handle->status);
	client_free_info(handle->joined);
	client_free_rows(&handle->finals);
	client_free_rows(&handle->seen);
	client_free_rows(&handle->ended);
	client_free_holders(&handle->holders);
	free(handle->allowed);
	free(handle->buffer);
	free(handle);
}

int taskpmu_fd(const struct taskpmu *handle)
{
	return handle->socket ? mnl_socket_get_fd(handle->socket) : -1;
}

/* NLMSG_ERROR and NLMSG_DONE both start with the result. */
static int read_ack(struct taskpmu *handle, const struct nlmsghdr *message)
{
	size_t header = message->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	const struct nlattr *attr;

	if (mnl_nlmsg_get_payload_len(message) < header)
		return -EBADMSG;
	mnl_attr_for_each(attr, message, header) {
		if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_MSG)
			snprintf(handle->ack_text, sizeof(handle->ack_text), "%s",
				 client_string(attr));
		else if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_OFFS)
			handle->ack_offset = client_u32(attr);
	}
	return *(const int *)mnl_nlmsg_get_payload(message);
}

struct exchange {
	client_reply_fn reply;
	void *context;
	bool is_dump, done, notified;
	int err;
};

static void handle_message(struct taskpmu *handle, struct exchange *exchange,
			   const struct nlmsghdr *message)
{
	int err = 0;

	if (!message->nlmsg_seq) {
		/* A dump answers the reminder of an earlier notification. */
		exchange->notified |= message->nlmsg_type != NLMSG_ERROR || !exchange->is_dump;
		return;
	}
	if (message->nlmsg_seq != handle->sequence)
		return;
	if (message->nlmsg_type == NLMSG_ERROR || message->nlmsg_type == NLMSG_DONE) {
		err = read_ack(handle, message);
		exchange->done = true;
	} else if (!exchange->err && exchange->reply) {
		err = exchange->reply(message, exchange->context);
	}
	if (!exchange->err)
		exchange->err = err;
}

/*
 * The module notifies only once. If we read that amid a reply, an empty request's
 * ack makes the descriptor readable again.
 */
static void remind(struct taskpmu *handle)
{
	struct nlmsghdr noop = {
		.nlmsg_len = sizeof(noop),
		.nlmsg_type = NLMSG_NOOP,
		.nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK,
	};

	mnl_socket_sendto(handle->socket, &noop, sizeof(noop));
}

/* The kernel queues each part of a reply within our previous call, so this never waits. */
static int receive(struct taskpmu *handle, struct exchange *exchange)
{
	while (!exchange->done) {
		struct sockaddr_nl sender = {};
		socklen_t size = sizeof(sender);
		int length = recvfrom(taskpmu_fd(handle), handle->buffer, BUFFER_SIZE,
				      MSG_DONTWAIT | MSG_TRUNC, (struct sockaddr *)&sender, &size);

		if (length < 0 && errno == ENOBUFS) {
			exchange->notified = true;
			continue;
		}
		if (length < 0)
			return errno == EAGAIN ? -ENOMEM : -errno;
		if (length > BUFFER_SIZE)
			return -EMSGSIZE;
		if (sender.nl_pid)
			continue;
		for (const struct nlmsghdr *message = handle->buffer; NLMSG_OK(message, length);
		     message = NLMSG_NEXT(message, length))
			handle_message(handle, exchange, message);
	}
	return exchange->err;
}

static int explain(struct taskpmu *handle, const struct exchange *exchange, int err)
{
	const char *text = handle->ack_text;

	if (err == -ENOMEM)
		return client_no_memory(handle);
	if (!exchange->done)
		return client_fail(handle, err, "try again", "cannot talk to the module: %s",
				   strerror(-err));
	/* These two come from generic netlink itself. */
	if ((err == -EOPNOTSUPP && !*text) || !strcmp(text, "Unknown attribute type"))
		return client_fail(handle, -EPROTO,
				   "install the same version of both, then 'sudo rmmod taskpmu'",
				   "the loaded module is too old for libtaskpmu " TASKPMU_VERSION);
	if (err == -ENOTCONN)
		return client_fail(
			handle, err, "start or join a counter set again",
			"not a user of a counter set: none was joined, or it was stopped");
	return client_fail(handle, err, "'taskpmu doctor' checks this machine",
			   "the module refused: %s", *text ? text : strerror(-err));
}

int client_exchange(struct taskpmu *handle, struct nlmsghdr *request, client_reply_fn reply,
		    void *context)
{
	const struct genlmsghdr *header = mnl_nlmsg_get_payload(request);
	struct exchange exchange = { reply, context, header->cmd == TASKPMU_CMD_DUMP };
	int err;

	/* Sequence number 0 belongs to notifications. */
	handle->sequence = handle->sequence % UINT32_MAX + 1;
	request->nlmsg_seq = handle->sequence;
	handle->ack_text[0] = '\0';
	handle->ack_offset = 0;
	if (mnl_socket_sendto(handle->socket, request, request->nlmsg_len) < 0)
		err = -errno;
	else
		err = receive(handle, &exchange);
	free(request);
	if (exchange.notified)
		remind(handle);
	return err ? explain(handle, &exchange, err) : 0;
}

static struct nlmsghdr *new_request(uint16_t family, uint8_t cmd, size_t extra)
{
	void *buffer = calloc(1, REQUEST_SIZE + extra);
	struct nlmsghdr *request;
	struct genlmsghdr *header;

	if (!buffer)
		return NULL;
	request = mnl_nlmsg_put_header(buffer);
	request->nlmsg_type = family;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK;
	header = mnl_nlmsg_put_extra_header(request, sizeof(*header));
	header->cmd = cmd;
	header->version = TASKPMU_FAMILY_VERSION;
	return request;
}

static int open_socket(struct taskpmu *handle)
{
	struct mnl_socket *socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	int on = 1, err;

	if (socket && !mnl_socket_bind(socket, 0, MNL_SOCKET_AUTOPID) &&
	    !mnl_socket_setsockopt(socket, NETLINK_EXT_ACK, &on, sizeof(on)) &&
	    !mnl_socket_setsockopt(socket, NETLINK_CAP_ACK, &on, sizeof(on))) {
		handle->socket = socket;
		return 0;
	}
	err = errno;
	if (socket)
		mnl_socket_close(socket);
	return client_fail(handle, -err,
			   err == EMFILE ? "raise the limit on open files with 'ulimit -n'" :
					   "in a sandbox or container, allow AF_NETLINK sockets",
			   "cannot open a netlink socket: %s", strerror(err));
}

static int parse_family(const struct nlmsghdr *message, void *family)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID)
			*(uint16_t *)family = mnl_attr_get_u16(attr);
	}
	return 0;
}

/* The kernel loads the module when asked for its family. */
static int find_family(struct taskpmu *handle)
{
	struct nlmsghdr *request = new_request(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, 0);
	int err;

	if (!request)
		return client_no_memory(handle);
	mnl_attr_put_strz(request, CTRL_ATTR_FAMILY_NAME, TASKPMU_FAMILY_NAME);
	err = client_exchange(handle, request, parse_family, &handle->family);
	return err == -ENOENT ? client_explain_absence(handle) : err;
}

int client_message(struct taskpmu *handle, enum taskpmu_cmd cmd, size_t extra,
		   struct nlmsghdr **request)
{
	int err = handle->socket ? 0 : open_socket(handle);

	/* Until we are a user, the module may be reloaded under another number. */
	if (!err && !handle->joined)
		err = find_family(handle);
	if (err)
		return err;
	*request = new_request(handle->family, cmd, extra);
	if (!*request)
		return client_no_memory(handle);
	if (cmd == TASKPMU_CMD_DUMP || cmd == TASKPMU_CMD_HOLDERS)
		(*request)->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	return 0;
}

int client_read_status(struct taskpmu *handle, struct taskpmu_info **set)
{
	struct taskpmu_info *fresh = NULL;
	struct nlmsghdr *request;
	int err = client_message(handle, TASKPMU_CMD_STATUS, 0, &request);

	if (!err)
		err = client_exchange(handle, request, client_parse_info, &fresh);
	if (!err && !fresh)
		err = client_no_memory(handle);
	client_free_info(err ? fresh : *set);
	if (!err)
		*set = fresh;
	return err;
}
