// SPDX-License-Identifier: GPL-2.0-only
/* What a result must say about the machine that it came from. */
#include <stdlib.h>
#include <sys/utsname.h>

#include "lib/sysfile.h"
#include "table/machine.h"

#define CPUINFO "/proc/cpuinfo"

static const char *take(struct table *table, char *text)
{
	const char *interned = table_intern(table, text);

	free(text);
	return interned;
}

static char *describe_cpu(void)
{
	g_autofree char *implementer = sysfile_field("CPU implementer", CPUINFO);
	g_autofree char *part = sysfile_field("CPU part", CPUINFO);
	g_autofree char *variant = sysfile_field("CPU variant", CPUINFO);
	g_autofree char *revision = sysfile_field("CPU revision", CPUINFO);

	if (!implementer || !part || !variant || !revision)
		return sysfile_field("model name", CPUINFO);
	/* Arm CPUs have no name: the main ID register says which core and revision it is. */
	return g_strdup_printf("Arm implementer %s part %s r%lup%s", implementer, part,
			       strtoul(variant, NULL, 0), revision);
}

void table_describe_machine(struct table *table)
{
	struct table_meta *meta = &table->meta;
	struct utsname names;

	meta->source = OWN_SOURCE;
	meta->started = time(NULL);
	if (!uname(&names)) {
		meta->arch = table_intern(table, names.machine);
		meta->kernel = table_intern(table, names.release);
	}
	meta->cpu_model = take(table, describe_cpu());
	meta->microcode = take(table, sysfile_field("microcode", CPUINFO));
	meta->governor = take(table, sysfile_line(SYS_CPUS "/cpu0/cpufreq/scaling_governor"));
	meta->smt = take(table, sysfile_line(SYS_CPUS "/smt/control"));
}
