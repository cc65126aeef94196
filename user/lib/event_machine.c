// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds a machine's core PMUs in sysfs, and gives each the lines of its CPU's table. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "event.h"
#include "sysfile.h"

#define PMUS "/sys/bus/event_source/devices"

/* The implementer and the part in MIDR_EL1. */
#define MIDR_MODEL 0xff00fff0UL

/* The first line of one of @machine's files, to be freed, or NULL. */
#define read_line(machine, path, ...) sysfile_line("%s" path, (machine)->root, ##__VA_ARGS__)

static char *read_cpuinfo(const struct taskpmu_machine *machine, const char *key)
{
	return sysfile_field(key, "%s/proc/cpuinfo", machine->root);
}

static unsigned long read_midr(const struct taskpmu_machine *machine, const char *cpu)
{
	return sysfile_number(read_line(machine, SYS_CPUS "/cpu%lu/regs/identification/midr_el1",
					strtoul(cpu, NULL, 10)),
			      16);
}

/* Some firmware describes one PMU for large and small cores. No model and no width fits that. */
static bool read_arm_cpuid(const struct taskpmu_machine *machine, struct event_core *core)
{
	const char *cpus = core->cpus ? core->cpus : "", *last_cpu = strchr(cpus, '\0');
	unsigned long first = read_midr(machine, cpus), last;

	if (!first)
		return false;
	while (last_cpu > cpus && !strchr(",-", last_cpu[-1]))
		last_cpu--;
	last = read_midr(machine, last_cpu);
	if (last && (first ^ last) & MIDR_MODEL) {
		snprintf(core->cpuid, sizeof(core->cpuid), "0x%08lx+0x%08lx", first, last);
		free(core->width);
		core->width = NULL;
	} else {
		snprintf(core->cpuid, sizeof(core->cpuid), "0x%08lx", first);
	}
	return true;
}

/* MIDR_EL1 on arm64; vendor, family, model and stepping on x86, as perf writes them. */
static void read_cpuid(const struct taskpmu_machine *machine, struct event_core *core)
{
	char *vendor;

	if (read_arm_cpuid(machine, core))
		return;
	vendor = read_cpuinfo(machine, "vendor_id");
	if (vendor)
		snprintf(core->cpuid, sizeof(core->cpuid), "%.16s-%u-%X-%X", vendor,
			 (unsigned int)sysfile_number(read_cpuinfo(machine, "cpu family"), 10),
			 (unsigned int)sysfile_number(read_cpuinfo(machine, "model"), 10),
			 (unsigned int)sysfile_number(read_cpuinfo(machine, "stepping"), 10));
	free(vendor);
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static int read_folder(const struct event_core *core, const char *name, struct pmu_folder *folder)
{
	struct dirent **entries;
	char path[PATH_MAX];
	int count, ret;

	snprintf(path, sizeof(path), "%s" PMUS "/%s/%s", core->machine->root, core->pmu, name);
	count = scandir(path, &entries, is_visible, versionsort);
	if (count < 0)
		return errno == ENOENT ? 0 : -errno;

	folder->files = calloc(count + 1, sizeof(*folder->files));
	ret = folder->files ? 0 : -ENOMEM;
	for (int i = 0; i < count; i++) {
		if (!ret) {
			struct pmu_file *file = &folder->files[folder->count++];

			file->name = strdup(entries[i]->d_name);
			file->value = read_line(core->machine, PMUS "/%s/%s/%s", core->pmu, name,
						entries[i]->d_name);
			if (!file->value)
				file->value = strdup("");
			if (!file->name || !file->value)
				ret = -ENOMEM;
		}
		free(entries[i]);
	}
	free(entries);
	return ret;
}

static void free_folder(struct pmu_folder *folder)
{
	for (size_t i = 0; i < folder->count; i++) {
		free(folder->files[i].name);
		free(folder->files[i].value);
	}
	free(folder->files);
}

/* Append the lines of @cpu's ancestors, the oldest first, then its own. */
static void inherit(struct event_core *core, const char *cpu)
{
	const struct cpu_tables *tables = &core->machine->tables;
	size_t free_from = tables->nr_lines;

	for (;;) {
		const struct cpu_line *like = cpu_tables_find(tables, cpu, CPU_LINE_LIKE);

		for (size_t i = tables->nr_lines; i--;) {
			if (!strcasecmp(tables->lines[i].cpu, cpu))
				core->lines[--free_from] = &tables->lines[i];
		}
		if (!strcasecmp(cpu, CPU_ANY))
			break;
		cpu = like ? like->word[0] : CPU_ANY;
	}
	core->nr_lines = tables->nr_lines - free_from;
	for (size_t i = 0; i < core->nr_lines; i++)
		core->lines[i] = core->lines[free_from + i];
}

static int check_terms(const struct event_core *core, const struct cpu_line *line,
		       const struct event_error *err)
{
	char reason[TASKPMU_EVENT_ERROR_SIZE];
	struct event_error inner = { reason, sizeof(reason) };
	struct taskpmu_event_encoding encoding = {};
	int ret = 0;

	switch (line->kind) {
	case CPU_LINE_EVENT:
		ret = event_terms_encode(core, line->word[1], &encoding, &inner);
		break;
	case CPU_LINE_FIXED:
		for (size_t i = 0; !ret && i < CPU_LINE_WORDS && line->word[i]; i++)
			ret = event_terms_encode(core, line->word[i], &encoding, &inner);
		break;
	case CPU_LINE_REGISTER:
		for (size_t i = 2; ret >= 0 && i < CPU_LINE_WORDS && line->word[i]; i++)
			ret = event_terms_match(core, line->word[i], &encoding, &inner);
		break;
	case CPU_LINE_RESTRICT:
	case CPU_LINE_PAIR:
	case CPU_LINE_REFUSE:
		ret = event_terms_match(core, line->word[0], &encoding, &inner);
		break;
	default:
		break;
	}
	return ret < 0 ? cpu_line_fail(line, err, "%s", reason) : 0;
}

static int describe(struct event_core *core, const char *cpu, bool smt,
		    const struct event_error *err)
{
	const struct cpu_line *counters;
	int ret = 0;

	core->lines = calloc(core->machine->tables.nr_lines, sizeof(const struct cpu_line *));
	if (!core->lines)
		return event_fail(err, -ENOMEM, "out of memory");
	inherit(core, cpu);

	core->info.model = cpu;
	core->info.cpuid = core->cpuid;
	core->pmuv3 = event_core_line(core, CPU_LINE_CPU, "pmuv3");
	counters = event_core_line(core, CPU_LINE_COUNTERS, NULL);
	if (counters)
		core->info.counters = strtoul(counters->word[!smt && counters->word[1]], NULL, 10);
	for (size_t i = 0; !ret && i < core->nr_lines; i++)
		ret = check_terms(core, core->lines[i], err);
	return ret;
}

/* The general counters that this CPU says it has, or 0. A hypervisor may offer fewer. */
static unsigned int own_counters(void)
{
#ifdef __x86_64__
	unsigned int eax, ebx, ecx, edx;

	if (__get_cpuid(0x0a, &eax, &ebx, &ecx, &edx) && eax)
		return eax >> 8 & 0xff;
	if (__get_cpuid(0x80000022, &eax, &ebx, &ecx, &edx) && eax & 1)
		return ebx & 0xf;
#endif
	return 0;
}

/*
 * A core PMU is named "cpu" or lists its CPUs in "cpus"; others have a "cpumask". The list is
 * empty while those CPUs are offline, and they may come back during a count.
 */
static int add_pmu(struct taskpmu_machine *machine, const char *name, const struct event_error *err)
{
	char *cpus = read_line(machine, PMUS "/%s/cpus", name);
	struct event_core *core;
	char *smt;
	int ret;

	if (!cpus && strcmp(name, "cpu") != 0)
		return 0;
	if (machine->nr_cores == TASKPMU_EVENT_ENCODINGS) {
		free(cpus);
		return event_fail(err, -E2BIG, "this machine has more than %d types of core",
				  TASKPMU_EVENT_ENCODINGS);
	}

	core = &machine->cores[machine->nr_cores++];
	core->machine = machine;
	core->cpus = cpus ? cpus : read_line(machine, SYS_CPUS "/online");
	core->pmu = strdup(name);
	if (!core->pmu)
		return event_fail(err, -ENOMEM, "out of memory");
	core->width = read_line(machine, PMUS "/%s/caps/slots", name);
	core->info.pmu = core->pmu;
	core->info.cpus = machine->local ? core->cpus : NULL;
	core->info.type = sysfile_number(read_line(machine, PMUS "/%s/type", name), 10);
	ret = read_folder(core, "events", &core->events);
	if (!ret)
		ret = read_folder(core, "format", &core->formats);
	if (ret)
		return event_fail(err, ret, "cannot read " PMUS "/%s: %s", name, strerror(-ret));

	read_cpuid(machine, core);
	smt = read_line(machine, SYS_CPUS "/smt/active");
	ret = describe(core, cpu_tables_match(&machine->tables, core->cpuid, name),
		       !smt || strcmp(smt, "0") != 0, err);
	free(smt);
	if (machine->local && !cpus && core->info.counters && own_counters())
		core->info.counters = own_counters();
	return ret;
}

static int add_pmus(struct taskpmu_machine *machine, const struct event_error *err)
{
	struct dirent **entries;
	char path[PATH_MAX];
	int count, ret = 0;

	snprintf(path, sizeof(path), "%s" PMUS, machine->root);
	count = scandir(path, &entries, is_visible, versionsort);
	if (count < 0)
		return 0;
	for (int i = 0; i < count; i++) {
		if (!ret)
			ret = add_pmu(machine, entries[i]->d_name, err);
		free(entries[i]);
	}
	free(entries);
	return ret;
}

static int add_model(struct taskpmu_machine *machine, const char *model,
		     const struct event_error *err)
{
	const struct cpu_line *cpu = cpu_tables_find(&machine->tables, model, CPU_LINE_CPU);
	const struct cpu_line *cores = cpu_tables_find(&machine->tables, model, CPU_LINE_CORES);
	char nearest[EVENT_SPEC_SIZE];
	int ret = 0;

	if (!cpu && event_nearest(machine, TASKPMU_LIST_CPUS, model, nearest))
		return event_fail(err, -ENOENT, "unknown CPU '%.64s'; did you mean '%s'?", model,
				  nearest);
	if (!cpu)
		return event_fail(err, -ENOENT,
				  "unknown CPU '%.64s'; 'taskpmu list --cpus' shows the known ones",
				  model);

	for (size_t i = 0; !ret && (cores ? cores : cpu)->word[i]; i++) {
		struct event_core *core = &machine->cores[machine->nr_cores++];
		const char *name = (cores ? cores : cpu)->word[i];

		/* Real types are assigned at boot; these only tell the core types apart. */
		core->machine = machine;
		core->info.type = i ? PERF_TYPE_MAX + i : PERF_TYPE_RAW;
		core->info.pmu = "cpu";
		ret = describe(core, name, true, err);
		if (cores) {
			const struct cpu_line *pmu = event_core_line(core, CPU_LINE_PMU, NULL);

			core->info.pmu = pmu ? pmu->word[0] : name;
		}
	}
	return ret;
}

int taskpmu_machine_open(struct taskpmu_machine **machine, const char *model, char *err,
			 size_t size)
{
	const char *root = secure_getenv("TASKPMU_SYSROOT");
	struct taskpmu_machine *new = calloc(1, sizeof(*new));
	struct event_error error = { err, size };
	int ret;

	*machine = NULL;
	if (!new)
		return event_fail(&error, -ENOMEM, "out of memory");
	new->root = strdup(root ? root : "");
	if (!new->root) {
		free(new);
		return event_fail(&error, -ENOMEM, "out of memory");
	}
	new->modelled = model;
	new->local = !model && !*new->root;

	ret = cpu_tables_load(&new->tables, &error);
	if (!ret)
		ret = model ? add_model(new, model, &error) : add_pmus(new, &error);
	if (ret)
		taskpmu_machine_close(new);
	else
		*machine = new;
	return ret;
}

void taskpmu_machine_close(struct taskpmu_machine *machine)
{
	if (!machine)
		return;
	for (size_t i = 0; i < machine->nr_cores; i++) {
		struct event_core *core = &machine->cores[i];

		event_perf_release(core);
		free_folder(&core->events);
		free_folder(&core->formats);
		free(core->lines);
		free(core->width);
		free(core->cpus);
		free(core->pmu);
	}
	cpu_tables_free(&machine->tables);
	free(machine->root);
	free(machine);
}

static const char *why_no_pmu(const struct taskpmu_machine *machine)
{
	char *software = read_line(machine, PMUS "/software/type");
	char *flags = read_cpuinfo(machine, "flags");
	const char *why;

	if (!software)
		why = "no PMU is visible in " PMUS
		      "; mount sysfs, or use a kernel with CONFIG_PERF_EVENTS";
	else if (flags && strstr(flags, " hypervisor"))
		why = "this virtual machine has no PMU; enable the hypervisor's virtual PMU (KVM: -cpu host), or use bare metal";
	else
		why = "the kernel found no PMU; in a virtual machine enable the virtual PMU, otherwise see 'dmesg | grep -i pmu'";
	free(software);
	free(flags);
	return why;
}

bool taskpmu_machine_has_pmu(const struct taskpmu_machine *machine, char *why, size_t size)
{
	struct event_error error = { why, size };
	struct taskpmu_machine *own = NULL;
	bool found;

	if (!machine) {
		taskpmu_machine_open(&own, NULL, why, size);
		if (!own)
			return false;
		machine = own;
	}
	found = machine->nr_cores;
	if (!found)
		event_fail(&error, -ENODEV, "%s", why_no_pmu(machine));
	taskpmu_machine_close(own);
	return found;
}

const struct taskpmu_core *taskpmu_machine_core(const struct taskpmu_machine *machine, size_t index)
{
	return machine && index < machine->nr_cores ? &machine->cores[index].info : NULL;
}

int taskpmu_machine_list(const struct taskpmu_machine *machine, enum taskpmu_list what,
			 int (*visit)(const struct taskpmu_list_item *item, void *data), void *data)
{
	struct taskpmu_machine *own = NULL;
	int ret = what > TASKPMU_LIST_MISSING ? -EINVAL : 0;

	if (!ret && !machine)
		ret = taskpmu_machine_open(&own, NULL, NULL, 0);
	if (!ret)
		ret = event_list(machine ? machine : own, what, visit, data);
	taskpmu_machine_close(own);
	return ret;
}
