/* SPDX-License-Identifier: GPL-2.0-only */
/* Probes on tracepoints, which modules can find only by name. */
#ifndef TASKPMU_PROBE_H
#define TASKPMU_PROBE_H

#include <linux/tracepoint.h>

#define TASKPMU_MAX_PROBES 40

/* Set @data, attach each probe, and then look at @err. */
struct taskpmu_probes {
	void *data; /* the first argument of every probe */
	int err;    /* of the first that failed; later ones are not tried */
	unsigned int nr;
	struct {
		struct tracepoint *tracepoint;
		void *fn;
	} at[TASKPMU_MAX_PROBES];
};

void __taskpmu_probe_attach(struct taskpmu_probes *probes, const char *name, void *fn);

/* Probes are registered as void *, so let the compiler check the prototype. */
#define taskpmu_probe_attach(probes, name, fn)			\
	do {							\
		check_trace_callback_type_##name(fn);		\
		__taskpmu_probe_attach(probes, #name, fn);	\
	} while (0)

/* No probe runs any more when this returns. */
void taskpmu_probe_detach_all(struct taskpmu_probes *probes);

#endif
