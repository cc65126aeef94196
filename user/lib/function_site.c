// SPDX-License-Identifier: LGPL-2.1-or-later
/* Putting probes on a function's instructions. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "site.h"

#define DEVICE "/dev/" TASKPMU_DEVICE_NAME

/* The longest instruction, and zeroes to end every search. */
#define CODE_BYTES  15
#define CODE_BUFFER 24

struct adding {
	struct taskpmu *handle;
	int sites;
	uint32_t number;
	const struct taskpmu_function *function;
};

#ifdef __aarch64__

static enum taskpmu_insn kind_of(const uint8_t *code)
{
	uint32_t insn;

	/* Each also with pointer authentication. */
	memcpy(&insn, code, sizeof(insn));
	if ((insn & 0xffff0000) == 0xd65f0000)
		return TASKPMU_INSN_RETURN;
	if ((insn & 0xfc000000) == 0x94000000 || (insn & 0xfeff0000) == 0xd63f0000)
		return TASKPMU_INSN_CALL;
	if ((insn & 0xfc000000) == 0x14000000 || (insn & 0xfeff0000) == 0xd61f0000)
		return TASKPMU_INSN_JUMP;
	/* b.cond; cbz, cbnz, tbz and tbnz */
	if ((insn & 0xff000000) == 0x54000000 || (insn & 0x7c000000) == 0x34000000)
		return TASKPMU_INSN_CONDITIONAL;
	return TASKPMU_INSN_PLAIN;
}

static size_t long_nop(const uint8_t *code)
{
	return 0;
}

static bool is_mistaken(const uint8_t *code)
{
	return false;
}

#else

static const uint8_t *skip_prefixes(const uint8_t *code)
{
	while ((*code && strchr("\x2e\x3e\x64\x65\x66\x67\xf2\xf3", *code)) || *code >> 4 == 4)
		code++;
	return code;
}

static enum taskpmu_insn kind_of(const uint8_t *code)
{
	const uint8_t *op = skip_prefixes(code);
	int indirect = *op == 0xff ? op[1] >> 3 & 7 : 0;

	if (*op == 0xc2 || *op == 0xc3)
		return TASKPMU_INSN_RETURN;
	if (*op == 0xe8 || indirect == 2)
		return TASKPMU_INSN_CALL;
	if (*op == 0xe9 || *op == 0xeb || indirect == 4)
		return TASKPMU_INSN_JUMP;
	if (*op >> 4 == 7 || (*op == 0x0f && op[1] >> 4 == 8))
		return TASKPMU_INSN_CONDITIONAL;
	return *op >> 3 == 0x50 >> 3 ? TASKPMU_INSN_PUSH : TASKPMU_INSN_PLAIN;
}

/*
 * The length of a nop with an operand, or 0. The kernel refuses some, and turns a probe on
 * others into a system call, whose instructions would count.
 */
static size_t long_nop(const uint8_t *code)
{
	static const uint8_t lengths[256] = {
		[0] = 3, [0x40] = 4, [0x44] = 5, [0x80] = 7, [0x84] = 8
	};
	const uint8_t *op = skip_prefixes(code);

	return op[0] == 0x0f && op[1] == 0x1f && lengths[op[2]] ? op - code + lengths[op[2]] : 0;
}

/* Linux overlooks a VEX or EVEX prefix, and may take what follows for a branch or a nop. */
static bool is_mistaken(const uint8_t *code)
{
	const uint8_t *op = skip_prefixes(code);
	size_t prefix = *op == 0xc5 ? 2 : *op == 0xc4 ? 3 : *op == 0x62 ? 4 : 0;

	op += prefix;
	return prefix && *op &&
	       (*op >> 4 == 7 || strchr("\x90\x9a\x9d\xc2\xc3\xca\xcb\xe8\xe9\xea\xeb\xff", *op));
}

#endif

int site_open(struct taskpmu *handle)
{
	int device = open(DEVICE, O_RDONLY | O_CLOEXEC), socket = taskpmu_fd(handle);
	int sites, error;

	if (device < 0)
		return client_fail(handle, -errno,
				   "check its mode; a container must be given the device",
				   "cannot open " DEVICE ": %s", strerror(errno));
	sites = ioctl(device, TASKPMU_IOC_FUNCTIONS, &socket);
	error = errno;
	close(device);
	if (sites >= 0)
		return sites;

	switch (error) {
	case EPERM:
		return client_fail(handle, -error, "run as root",
				   "probing functions needs CAP_SYS_ADMIN, as it does in perf");
	case EOPNOTSUPP:
		return client_fail(handle, -error, "use a kernel with CONFIG_UPROBE_EVENTS=y",
				   "this kernel has no uprobes");
	case ENOTTY:
		return client_fail(handle, -EPROTO, "load the module of this version",
				   "the loaded module is too old to probe functions");
	case EINVAL:
		return client_fail(handle, -error, "watch a command, a process or a thread first",
				   "functions cannot be probed in the whole machine");
	default:
		return client_fail(handle, -error, "", "cannot probe functions: %s",
				   strerror(error));
	}
}

static int explain(const struct adding *adding, uint64_t offset, int error)
{
	const char *cause = strerror(error), *fix = "";

	switch (error) {
	case ENOEXEC:
		cause = "the kernel cannot probe this instruction";
		fix = "count a function that calls it";
		break;
	case EINVAL:
		cause = "this is not the return or jump that it was said to be";
		break;
	case ERANGE:
		cause = "the file ends before that";
		fix = "check that the symbols belong to this file";
		break;
	case EEXIST:
		cause = "it is probed already, in another way";
		fix = "count one of the functions that share it";
		break;
	case E2BIG:
		cause = "the limit of 16384 probed instructions is reached";
		fix = "count fewer functions";
		break;
	case ETXTBSY:
		cause = "the file is open for writing";
		fix = "wait until it is written";
		break;
	}
	return client_fail(adding->handle, -error, fix,
			   "cannot probe %s at offset %#" PRIx64 ": %s", adding->function->name,
			   offset, cause);
}

static int read_code(const struct adding *adding, uint64_t offset, uint8_t *code)
{
	ssize_t length;

	memset(code, 0, CODE_BUFFER);
	length = offset < INT64_MAX / 2 ? pread(adding->function->fd, code, CODE_BYTES, offset) : 0;
	return length > 0 ? 0 : explain(adding, offset, length ? errno : ERANGE);
}

/* Only while the instruction is mapped does the kernel say whether it can probe it. */
static int add_site(const struct adding *adding, struct taskpmu_site *site)
{
	size_t size = getpagesize();
	void *page;
	int error;

	site->fd = adding->function->fd;
	site->function = adding->number;
	page = mmap(NULL, size, PROT_READ, MAP_PRIVATE, site->fd, site->offset / size * size);
	if (page == MAP_FAILED)
		return explain(adding, site->offset, errno);
	error = ioctl(adding->sites, TASKPMU_IOC_ADD_SITE, site) ? errno : 0;
	munmap(page, size);
	return error ? explain(adding, site->offset, error) : 0;
}

static int add_exits(const struct adding *adding, const uint64_t *offsets, size_t count,
		     uint32_t role, enum taskpmu_insn insn)
{
	uint8_t code[CODE_BUFFER];
	int error = 0;

	for (size_t i = 0; i < count && !error; i++) {
		struct taskpmu_site site = { .offset = offsets[i], .roles = role, .insn = insn };

		error = read_code(adding, site.offset, code);
		if (!error)
			error = kind_of(code) == insn ? add_site(adding, &site) :
							explain(adding, site.offset, EINVAL);
	}
	return error;
}

static int add_entry(const struct adding *adding)
{
	struct taskpmu_site site = { .offset = adding->function->entry,
				     .roles = TASKPMU_SITE_ENTRY };
	uint8_t code[CODE_BUFFER];
	int error;

	while (!(error = read_code(adding, site.offset, code)) && long_nop(code)) {
		if (!++site.lead)
			return explain(adding, site.offset, ENOEXEC);
		site.offset += long_nop(code);
	}
	if (error)
		return error;
	if (is_mistaken(code))
		return explain(adding, site.offset, ENOEXEC);

	site.insn = kind_of(code);
	if (adding->function->flags & TASKPMU_FUNCTION_LOOPS)
		site.roles |= TASKPMU_SITE_LOOPS;
	if (adding->function->flags & TASKPMU_FUNCTION_RETURN_PROBE)
		site.roles |= TASKPMU_SITE_RETURN_PROBE;
	return add_site(adding, &site);
}

/* The entry comes last, so that no call begins whose end would be missed. */
int site_add_function(struct taskpmu *handle, int sites, uint32_t number,
		      const struct taskpmu_function *function)
{
	struct adding adding = { handle, sites, number, function };
	int error;

	if (function->flags & TASKPMU_FUNCTION_RETURN_PROBE)
		return add_entry(&adding);
	error = add_exits(&adding, function->returns, function->nr_returns, TASKPMU_SITE_RETURN,
			  TASKPMU_INSN_RETURN);
	if (!error)
		error = add_exits(&adding, function->tail_calls, function->nr_tail_calls,
				  TASKPMU_SITE_TAIL_CALL, TASKPMU_INSN_JUMP);
	if (!error)
		error = add_exits(&adding, function->jumps, function->nr_jumps, TASKPMU_SITE_JUMP,
				  TASKPMU_INSN_JUMP);
	return error ? error : add_entry(&adding);
}
