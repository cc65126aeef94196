// SPDX-License-Identifier: GPL-2.0-only
/* Attaching and detaching probes. */
#include "probe.h"

#include <linux/string.h>

struct search {
	const char *name;
	struct tracepoint *found;
};

static void match(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

static int attach(struct taskpmu_probes *probes, const char *name, void *fn)
{
	struct search search = { name };
	int err;

	if (WARN_ON_ONCE(probes->nr == TASKPMU_MAX_PROBES))
		return -ENOSPC;
	for_each_kernel_tracepoint(match, &search);
	if (!search.found) {
		pr_err_once("taskpmu: this kernel has no tracepoint %s\n", name);
		return -EOPNOTSUPP;
	}
	err = tracepoint_probe_register(search.found, fn, probes->data);
	if (err)
		return err;

	probes->at[probes->nr].tracepoint = search.found;
	probes->at[probes->nr++].fn = fn;
	return 0;
}

void __taskpmu_probe_attach(struct taskpmu_probes *probes, const char *name, void *fn)
{
	if (!probes->err)
		probes->err = attach(probes, name, fn);
}

void taskpmu_probe_detach_all(struct taskpmu_probes *probes)
{
	while (probes->nr) {
		probes->nr--;
		tracepoint_probe_unregister(probes->at[probes->nr].tracepoint,
					    probes->at[probes->nr].fn, probes->data);
	}
	tracepoint_synchronize_unregister();
}
