// SPDX-License-Identifier: GPL-2.0-only
#include "wire.h"

#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct wire *wire_open(void)
{
	struct wire *wire = calloc(1, sizeof(*wire));
	int on = 1;

	if (!wire)
		err(1, "calloc");
	wire->request = calloc(1, WIRE_SIZE);
	wire->first = calloc(1, WIRE_SIZE);
	wire->socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	if (!wire->request || !wire->first || !wire->socket ||
	    mnl_socket_bind(wire->socket, 0, MNL_SOCKET_AUTOPID) ||
	    mnl_socket_setsockopt(wire->socket, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(wire->socket, NETLINK_CAP_ACK, &on, sizeof(on)))
		err(1, "cannot open a netlink socket");

	wire->family = GENL_ID_CTRL;
	mnl_attr_put_strz(wire_begin(wire, (enum taskpmu_cmd)CTRL_CMD_GETFAMILY),
			  CTRL_ATTR_FAMILY_NAME, TASKPMU_FAMILY_NAME);
	errno = wire_call(wire);
	if (errno)
		err(1, "cannot find the family");
	wire->family = mnl_attr_get_u16(wire_attr(wire->first, CTRL_ATTR_FAMILY_ID));
	return wire;
}

void wire_close(struct wire *wire)
{
	mnl_socket_close(wire->socket);
	free(wire->request);
	free(wire->first);
	free(wire);
}

struct nlmsghdr *wire_begin(struct wire *wire, enum taskpmu_cmd cmd)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(wire->request);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));
	bool dump = cmd == TASKPMU_CMD_DUMP || cmd == TASKPMU_CMD_HOLDERS;

	request->nlmsg_type = wire->family;
	request->nlmsg_flags = NLM_F_REQUEST | (dump ? NLM_F_DUMP : NLM_F_ACK);
	request->nlmsg_seq = ++wire->sequence;
	header->cmd = cmd;
	header->version = TASKPMU_FAMILY_VERSION;
	return request;
}

uint32_t wire_put_event(struct wire *wire, uint32_t modes, uint32_t type, uint64_t config)
{
	struct nlmsghdr *request = wire->request;
	uint32_t offset = request->nlmsg_len;
	struct nlattr *event, *encoding;

	event = mnl_attr_nest_start(request, TASKPMU_A_EVENT);
	mnl_attr_put_u32(request, TASKPMU_A_EVENT_MODES, modes);
	encoding = mnl_attr_nest_start(request, TASKPMU_A_EVENT_ENCODING);
	mnl_attr_put_u32(request, TASKPMU_A_ENCODING_TYPE, type);
	mnl_attr_put_u64(request, TASKPMU_A_ENCODING_CONFIG, config);
	mnl_attr_nest_end(request, encoding);
	mnl_attr_nest_end(request, event);
	return offset;
}

uint32_t wire_put_allowed(struct wire *wire, uint32_t modes, uint32_t type, uint64_t config)
{
	uint32_t offset = wire_put_event(wire, modes, type, config);
	struct nlattr *nest = (struct nlattr *)((char *)wire->request + offset);

	nest->nla_type = NLA_F_NESTED | TASKPMU_A_ALLOW;
	return offset;
}

void wire_put_flag(struct wire *wire, enum taskpmu_attr type)
{
	mnl_attr_put(wire->request, type, 0, "");
}

/* With no address, so that the kernel also weighs the credentials of the socket's opener. */
void wire_send(struct wire *wire)
{
	if (send(mnl_socket_get_fd(wire->socket), wire->request, wire->request->nlmsg_len, 0) < 0)
		err(1, "send");
}

static int read_ack(struct wire *wire, const struct nlmsghdr *message)
{
	size_t header = message->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, header) {
		if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_MSG)
			snprintf(wire->text, sizeof(wire->text), "%s", mnl_attr_get_str(attr));
		else if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_OFFS)
			wire->offset = mnl_attr_get_u32(attr);
	}
	return -*(const int *)mnl_nlmsg_get_payload(message);
}

static void note_row(struct wire *wire, const struct nlattr *row)
{
	const struct nlattr *attr;
	unsigned int nr;

	if (!row)
		return;
	wire->nr_rows++;
	if (mnl_attr_get_u32(wire_nested(row, TASKPMU_A_ROW_KIND)) == TASKPMU_KIND_DROPPED) {
		attr = wire_nested(row, TASKPMU_A_ROW_OWN);
		attr = attr ? wire_nested(attr, TASKPMU_A_TALLY_GAP) : NULL;
		wire->dropped_gap = attr ? mnl_attr_get_u32(attr) : 0;
	}
	mnl_attr_for_each_nested(attr, row) {
		if (mnl_attr_get_type(attr) == TASKPMU_A_ROW_STATE)
			wire->nr_tasks[mnl_attr_get_u32(attr)]++;
		if (!(attr->nla_type & NLA_F_NESTED))
			continue;
		nr = mnl_attr_get_payload_len(wire_nested(attr, TASKPMU_A_TALLY_COUNTS)) /
		     sizeof(uint64_t);
		if (nr > wire->most_counts)
			wire->most_counts = nr;
	}
}

int wire_receive(struct wire *wire)
{
	uint64_t buffer[WIRE_SIZE / sizeof(uint64_t)];
	const struct nlmsghdr *message;
	int length;

	wire->nr_messages = 0;
	wire->nr_rows = 0;
	wire->most_counts = 0;
	wire->dropped_gap = 0;
	memset(wire->nr_tasks, 0, sizeof(wire->nr_tasks));
	wire->text[0] = '\0';
	wire->offset = 0;
	for (;;) {
		length = recv(mnl_socket_get_fd(wire->socket), buffer, sizeof(buffer),
			      MSG_DONTWAIT);
		/* Netlink could not allocate a part of the answer. */
		if (length < 0 && errno == ENOBUFS)
			return ENOBUFS;
		if (length < 0)
			err(1, "the answer has no end");
		for (message = (void *)buffer; mnl_nlmsg_ok(message, length);
		     message = mnl_nlmsg_next(message, &length)) {
			if (message->nlmsg_seq != wire->sequence)
				continue;
			if (message->nlmsg_type < NLMSG_MIN_TYPE)
				return read_ack(wire, message);
			if (!wire->nr_messages++)
				memcpy(wire->first, message, message->nlmsg_len);
			if (message->nlmsg_type != GENL_ID_CTRL)
				note_row(wire, wire_attr(message, TASKPMU_A_ROW));
		}
	}
}

int wire_call(struct wire *wire)
{
	wire_send(wire);
	return wire_receive(wire);
}

int wire_bare(struct wire *wire, enum taskpmu_cmd cmd)
{
	wire_begin(wire, cmd);
	return wire_call(wire);
}

int wire_watch(struct wire *wire, uint32_t scope, pid_t pid)
{
	mnl_attr_put_u32(wire_begin(wire, TASKPMU_CMD_WATCH), TASKPMU_A_SCOPE, scope);
	if (pid)
		mnl_attr_put_u32(wire->request, TASKPMU_A_PID, pid);
	return wire_call(wire);
}

int wire_get(struct wire *wire, pid_t pid)
{
	wire_begin(wire, TASKPMU_CMD_GET);
	if (pid)
		mnl_attr_put_u32(wire->request, TASKPMU_A_PID, pid);
	return wire_call(wire);
}

const struct nlattr *wire_attr(const struct nlmsghdr *message, int type)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == type)
			return attr;
	}
	return NULL;
}

const struct nlattr *wire_nested(const struct nlattr *nest, int type)
{
	const struct nlattr *attr;

	mnl_attr_for_each_nested(attr, nest) {
		if (mnl_attr_get_type(attr) == type)
			return attr;
	}
	return NULL;
}
