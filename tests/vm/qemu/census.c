// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A QEMU plugin that counts the executed instructions which are dear on silicon. The totals
 * are in a file that is also a device's memory, so the guest reads them as it would a clock.
 */
#include <endian.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "census.h"

/* Version 4 of QEMU's interface, for which Debian has no header. */
struct qemu_plugin_tb;
struct qemu_plugin_insn;

struct qemu_info {
	const char *target_name;
};

const int qemu_plugin_version = 4;

int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
					   void (*call)(uint64_t id, struct qemu_plugin_tb *tb));
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *insn,
					    void (*call)(unsigned int cpu, void *data), int flags,
					    void *data);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);
size_t qemu_plugin_insn_data(const struct qemu_plugin_insn *insn, void *bytes, size_t size);

#define READ	(1U << CENSUS_READS)
#define BARRIER (1U << CENSUS_BARRIERS)
#define SYSCALL (1U << CENSUS_SYSCALLS)
#define CLOCK	(1U << CENSUS_CLOCKS)
#define CONTROL (1U << CENSUS_CONTROLS)

/* An instruction's first bytes, as a little-endian number. The first match counts. */
struct pattern {
	unsigned int kinds;
	uint64_t value;
	uint64_t mask;
};

#define MRS(op1, crn, crm, op2) (0xd5380000 | (op1) << 16 | (crn) << 12 | (crm) << 8 | (op2) << 5)
#define ONE_REGISTER		0xffffffe0
#define ANY_OF_32		0xfffffc00
#define ANY_OF_64		0xfffff800
#define OR_MSR(mask)		((mask) & ~0x200000U)

static const struct pattern arm64[] = {
	{ READ, MRS(3, 14, 8, 0), ANY_OF_32 },		    /* PMEVCNTRn */
	{ READ, MRS(3, 9, 13, 0), ONE_REGISTER },	    /* PMCCNTR */
	{ READ, MRS(3, 9, 13, 2), ONE_REGISTER },	    /* PMXEVCNTR */
	{ READ, MRS(3, 9, 4, 0), ONE_REGISTER },	    /* PMICNTR */
	{ CONTROL, MRS(3, 9, 12, 0), OR_MSR(ANY_OF_32) },   /* PMCR to PMOVSSET */
	{ CONTROL, MRS(0, 9, 12, 0), OR_MSR(ANY_OF_32) },   /* PMINTENSET and PMINTENCLR */
	{ CONTROL, MRS(3, 14, 8, 0), OR_MSR(ANY_OF_64) },   /* PMEVCNTRn and PMEVTYPERn */
	{ CLOCK, MRS(3, 14, 0, 1), ONE_REGISTER & ~0x80U }, /* CNTPCT and CNTPCTSS */
	{ CLOCK, MRS(3, 14, 0, 2), ONE_REGISTER & ~0x80U }, /* CNTVCT and CNTVCTSS */
	{ BARRIER, 0xd503309f, 0xfffff09f },		    /* dsb, dmb, isb and sb */
	{ SYSCALL, 0xd4000001, 0xffe0001f },		    /* svc */
	{},
};

#define BYTES(n) ((1ULL << 8 * (n)) - 1)

static const struct pattern x86[] = {
	{ READ, 0x330f, BYTES(2) },		 /* rdpmc */
	{ CONTROL, 0x320f, BYTES(2) },		 /* rdmsr */
	{ CONTROL, 0x300f, BYTES(2) },		 /* wrmsr */
	{ CONTROL, 0x300f3e, BYTES(3) },	 /* ds wrmsr, which Linux may patch to the next */
	{ CONTROL, 0xc6010f, BYTES(3) },	 /* wrmsrns */
	{ CLOCK, 0x310f, BYTES(2) },		 /* rdtsc */
	{ CLOCK | BARRIER, 0xf9010f, BYTES(3) }, /* rdtscp */
	{ BARRIER, 0xe8ae0f, BYTES(3) },	 /* lfence */
	{ BARRIER, 0xf0ae0f, BYTES(3) },	 /* mfence */
	{ BARRIER, 0xf8ae0f, BYTES(3) },	 /* sfence */
	{ BARRIER, 0xe8010f, BYTES(3) },	 /* serialize */
	{ BARRIER, 0xa20f, BYTES(2) },		 /* cpuid */
	{ BARRIER, 0x00fc244483f0, BYTES(6) },	 /* lock addl $0, -4(%rsp): smp_mb() */
	{ SYSCALL, 0x050f, BYTES(2) },		 /* syscall */
	{},
};

static const struct pattern *patterns;
static uint64_t *totals;

static void on_execute(unsigned int cpu, void *data)
{
	const struct pattern *pattern = data;

	for (int kind = 0; kind < NR_CENSUS; kind++)
		if (pattern->kinds & 1U << kind)
			__atomic_fetch_add(&totals[kind], 1, __ATOMIC_RELAXED);
}

static void on_translate(uint64_t id, struct qemu_plugin_tb *tb)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		const struct pattern *pattern = patterns;
		uint64_t bytes = 0;

		qemu_plugin_insn_data(insn, &bytes, sizeof(bytes));
		while (pattern->kinds && (le64toh(bytes) ^ pattern->value) & pattern->mask)
			pattern++;
		if (pattern->kinds)
			qemu_plugin_register_vcpu_insn_exec_cb(insn, on_execute, 0,
							       (void *)pattern);
	}
}

int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv)
{
	static const char key[] = "totals=";
	int fd;

	if (argc != 1 || strncmp(argv[0], key, strlen(key)) != 0) {
		fprintf(stderr, "census: the one argument is %sFILE\n", key);
		return -1;
	}
	fd = open(argv[0] + strlen(key), O_RDWR | O_CLOEXEC);
	if (fd < 0) {
		perror(argv[0]);
		return -1;
	}
	totals = mmap(NULL, CENSUS_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (totals == MAP_FAILED) {
		perror(argv[0]);
		return -1;
	}
	patterns = strcmp(info->target_name, "aarch64") ? x86 : arm64;
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
	return 0;
}
