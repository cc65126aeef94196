/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reading the kernel's text files, in sysfs and procfs. Each path is a printf format. A file
 * that cannot be read is like an empty one. The command uses these too; they are not exported.
 */
#ifndef LIB_SYSFILE_H
#define LIB_SYSFILE_H

#include <stdbool.h>

#define SYS_CPUS "/sys/devices/system/cpu"

/* The first line without its newline, to be freed; or NULL. */
char *sysfile_line(const char *path, ...) __attribute__((format(printf, 1, 2)));
/* The value on the first "@key: value" line, as in /proc/cpuinfo, to be freed; or NULL. */
char *sysfile_field(const char *key, const char *path, ...) __attribute__((format(printf, 2, 3)));
/* Whether some line contains @word, in any letter case. */
bool sysfile_has(const char *word, const char *path, ...) __attribute__((format(printf, 2, 3)));
/* The number at the start of @text, which is freed; 0 for NULL. */
unsigned long sysfile_number(char *text, int base);

static inline bool nmi_watchdog_on(void)
{
	return sysfile_has("1", "/proc/sys/kernel/nmi_watchdog");
}

#endif
