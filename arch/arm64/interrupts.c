// SPDX-License-Identifier: GPL-2.0-only
/*
 * On arm64 every interrupt is a line, and so has the generic tracepoints. That
 * goes for IPIs and pseudo-NMIs too.
 */
#include "arch.h"

#include <trace/events/ipi.h>

int taskpmu_arch_attach(struct taskpmu_probes *probes, const struct taskpmu_arch_hooks *hooks)
{
	taskpmu_probe_attach(probes, ipi_entry, hooks->ipi);
	return probes->err;
}

void taskpmu_arch_detach(struct taskpmu_probes *probes)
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
