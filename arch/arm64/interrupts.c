// SPDX-License-Identifier: GPL-2.0-only
/*
 * On arm64 every interrupt is a line, and so has the generic tracepoints. That
 * goes for IPIs and pseudo-NMIs too.
 */
#include "arch.h"

#include <trace/events/ipi.h>

struct taskpmu_hook taskpmu_arch_hooks[] = { TASKPMU_HOOK(ipi_entry, taskpmu_hooks_ipi), {} };

int taskpmu_arch_attach(void *data)
{
	return 0;
}

void taskpmu_arch_detach(void)
{
}

const char *taskpmu_arch_untraced(void)
{
	return "";
}

const char *taskpmu_arch_vector(unsigned int vector, bool *ipi)
{
	*ipi = false;
	return "";
}
