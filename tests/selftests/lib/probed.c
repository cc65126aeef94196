// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "probed.h"

#ifdef __aarch64__
#define EVENTS	    "instructions:k,instructions"
#define PLAIN	    "add x9, x9, 1\n"
#define LONG_NOP    "adr x9, .\n"
#define JUMP	    "b "
#define IF_ZERO	    "b.eq "
#define IF_NOT_ZERO "b.ne "
#define CALL	    "bl "
#define CALL_IT	    "blr x0\n"
#define ENTER	    "str x30, [sp, -16]!\n"
#define LEAVE	    "ldr x30, [sp], 16\n"
#define LANDING	    "hint 34\n"
#define DECREMENT   "subs x0, x0, 1\n"
#define WORK	    "mov x9, 998\n nop\n 2: subs x9, x9, 1\n b.ne 2b\n"
#define REFUSED	    "ldxr x9, [sp]\n"
#else
#define EVENTS	    "instructions:k,instructions,branches"
#define PLAIN	    "add $1, %eax\n"
#define LONG_NOP    ".byte 0x0f, 0x1f, 0x44, 0, 0\n"
#define JUMP	    "jmp "
#define IF_ZERO	    "jz "
#define IF_NOT_ZERO "jnz "
#define CALL	    "call "
#define CALL_IT	    "call *%rdi\n"
#define ENTER	    "push %rbx\n"
#define LEAVE	    "pop %rbx\n"
#define LANDING	    "endbr64\n"
#define DECREMENT   "sub $1, %rdi\n"
#define WORK	    "mov $998, %ecx\n nop\n 2: dec %ecx\n jnz 2b\n"
#define REFUSED	    "lock addl $0, (%rsp)\n"
#endif

#define LABEL(name)	       ".globl " name "\n .hidden " name "\n" name ":\n"
#define CODE(name, body, last) ".balign 16\n" LABEL(#name) body LABEL(#name "_end") last "\n"
#define LEAF(name, first)      CODE(name, first WORK PLAIN, "ret")

/* clang-format off */
__asm__(".pushsection .text\n"
	LEAF(leaf_plain, PLAIN)
	LEAF(leaf_nop, "nop\n")
	LEAF(leaf_long_nop, LONG_NOP)
	LEAF(leaf_jump, JUMP "1f\n 1:")
	LEAF(leaf_conditional, IF_ZERO "1f\n 1:")
	LEAF(leaf_landing, LANDING)
	CODE(leaf_push, ENTER WORK LEAVE, "ret")
	CODE(only_return, "", "ret")
	CODE(outer, ENTER CALL "leaf_plain\n" CALL "leaf_jump\n" LEAVE, "ret")
	CODE(recurse, ENTER DECREMENT IF_ZERO "1f\n" CALL "recurse\n 1:" LEAVE, "ret")
	CODE(spin, DECREMENT IF_NOT_ZERO "spin\n", "ret")
	CODE(tail, PLAIN, JUMP "leaf_plain")
	CODE(tail_outer, ENTER CALL "tail\n" LEAVE, "ret")
	CODE(through, ENTER CALL_IT LEAVE, "ret")
	CODE(through_too, ENTER CALL_IT LEAVE, "ret")
	CODE(unprobeable, REFUSED, "ret")
	".popsection");
/* clang-format on */

static void check(struct probes probes, int error)
{
	if (error)
		errx(1, "%s; %s", taskpmu_error(probes.handle), taskpmu_error_fix(probes.handle));
}

struct probes probes_open(enum taskpmu_scope scope, pid_t pid)
{
	struct probes probes = { taskpmu_new() };
	struct taskpmu_event events[TASKPMU_MAX_EVENTS] = {};
	size_t count = 0;

	REQUIRE(!taskpmu_events_parse(NULL, EVENTS, events, TASKPMU_MAX_EVENTS, &count, NULL, 0));
	check(probes,
	      taskpmu_start(probes.handle, events, count, NULL, 0, TASKPMU_START_WATCHED_ONLY));
	check(probes, taskpmu_watch(probes.handle, scope, pid));
	check(probes, taskpmu_functions_open(&probes.functions, probes.handle));
	return probes;
}

void probes_close(struct probes probes)
{
	taskpmu_functions_close(probes.functions);
	taskpmu_free(probes.handle);
}

static int to_offset(struct dl_phdr_info *program, size_t size, void *arg)
{
	uint64_t *place = arg;

	for (int i = 0; i < program->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &program->dlpi_phdr[i];
		uint64_t inside = *place - program->dlpi_addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && inside < segment->p_filesz) {
			*place = segment->p_offset + inside;
			return 1;
		}
	}
	return -1;
}

uint64_t probes_offset(const void *address)
{
	uint64_t place = (uintptr_t)address;

	REQUIRE(dl_iterate_phdr(to_offset, &place) == 1);
	return place;
}

struct taskpmu_function probes_describe(const char *name, void (*function)(long),
					unsigned int flags)
{
	static int program;

	if (!program)
		program = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	return (struct taskpmu_function){
		.name = name,
		.fd = program,
		.flags = flags,
		.entry = probes_offset(function),
	};
}

void probes_add(struct probes probes, const char *name, void (*function)(long), const void *end,
		unsigned int flags)
{
	struct taskpmu_function described = probes_describe(name, function, flags);
	uint64_t offset = probes_offset(end);

	described.returns = &offset;
	described.nr_returns = 1;
	check(probes, taskpmu_functions_add(probes.functions, &described));
}

static void add_sample(struct taskpmu_sample *sum, const struct taskpmu_sample *sample)
{
	sum->time_ns += sample->time_ns;
	sum->interrupts += sample->interrupts;
	sum->faults += sample->faults;
	sum->gap |= sample->gap;
	sum->partial |= sample->partial;
	for (int i = 0; i < TASKPMU_MAX_EVENTS; i++)
		sum->count[i] += sample->count[i];
}

static int add_region(const struct taskpmu_region *region, void *arg)
{
	struct taskpmu_region *sum = arg;

	if (strcmp(region->name, sum->name))
		return 0;
	sum->tid++;
	sum->calls += region->calls;
	sum->open_calls += region->open_calls;
	sum->left_out += region->left_out;
	add_sample(&sum->exclusive, &region->exclusive);
	add_sample(&sum->inclusive, &region->inclusive);
	add_sample(&sum->exclusive_error, &region->exclusive_error);
	return 0;
}

struct taskpmu_region probes_sum(struct probes probes, const char *name)
{
	struct taskpmu_region sum = { .name = name };

	check(probes, taskpmu_functions_read(probes.functions, add_region, &sum));
	return sum;
}

const char *probes_text(struct probes probes, const char *name)
{
	struct taskpmu_region sum = probes_sum(probes, name);
	static char text[128];

	snprintf(text, sizeof(text), "calls=%" PRIu64 " own=%" PRIu64 " all=%" PRIu64 "%s%s%s",
		 sum.calls, sum.exclusive.count[1], sum.inclusive.count[1],
		 sum.exclusive.gap ? " gap" : "", sum.exclusive.partial ? " partial" : "",
		 sum.open_calls ? " open" : "");
	return text;
}
