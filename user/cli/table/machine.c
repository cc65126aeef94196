// SPDX-License-Identifier: GPL-2.0-only
/* What a result must say about the machine that it came from. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "table/machine.h"

#define CPUINFO "/proc/cpuinfo"
#define SYS_CPU "/sys/devices/system/cpu/"

/* The value on the first "@key : value" line of a file, or its first line without a key. */
static const char *read_value(struct table *table, const char *path, const char *key)
{
	FILE *file = fopen(path, "re");
	const char *found = NULL;
	char *line = NULL;
	size_t size;

	if (!file)
		return NULL;
	while (!found && getline(&line, &size, file) > 0) {
		char *value = line;

		if (key) {
			if (strncmp(line, key, strlen(key)))
				continue;
			value += strlen(key);
			value += strspn(value, " \t");
			if (*value++ != ':')
				continue;
		}
		value[strcspn(value, "\n")] = '\0';
		found = table_intern(table, value + strspn(value, " \t"));
	}
	free(line);
	fclose(file);
	return found;
}

/* Arm CPUs have no name string: the main ID register says which core and revision it is. */
static const char *describe_arm(struct table *table)
{
	const char *implementer = read_value(table, CPUINFO, "CPU implementer");
	const char *part = read_value(table, CPUINFO, "CPU part");
	const char *variant = read_value(table, CPUINFO, "CPU variant");
	const char *revision = read_value(table, CPUINFO, "CPU revision");
	char model[128];

	if (!implementer || !part || !variant || !revision)
		return NULL;
	snprintf(model, sizeof(model), "Arm implementer %s part %s r%lup%s", implementer, part,
		 strtoul(variant, NULL, 0), revision);
	return table_intern(table, model);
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
	meta->cpu_model = describe_arm(table);
	if (!meta->cpu_model)
		meta->cpu_model = read_value(table, CPUINFO, "model name");
	meta->microcode = read_value(table, CPUINFO, "microcode");
	meta->governor = read_value(table, SYS_CPU "cpu0/cpufreq/scaling_governor", NULL);
	meta->smt = read_value(table, SYS_CPU "smt/control", NULL);
}
