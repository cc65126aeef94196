// SPDX-License-Identifier: GPL-2.0-only
/* System vectors and NMIs, which bypass the generic interrupt tracepoints. */
#include "arch.h"

#include <asm/hypervisor.h>
#include <asm/irq_vectors.h>
#include <asm/nmi.h>
#include <asm/trace/irq_vectors.h>
#include <trace/events/nmi.h>

#define NMI_NAME "taskpmu"

/* An NMI handler has no argument for these. */
static const struct taskpmu_arch_hooks *nmi_hooks;
static void *nmi_data[TASKPMU_MAX_SETS];
static unsigned int nr_attached;
/* The NMI that nmi_open() last saw on this CPU. */
static DEFINE_PER_CPU(unsigned int, open_nmi);

static int nmi_open(unsigned int type, struct pt_regs *regs)
{
	unsigned int i;
	void *data;

	this_cpu_write(open_nmi, taskpmu_compat_nmi_count());
	for (i = 0; i < TASKPMU_MAX_SETS; i++) {
		/* Pairs with replace_data(). */
		data = smp_load_acquire(&nmi_data[i]);
		if (data)
			nmi_hooks->nmi_begin(data);
	}
	return NMI_DONE;
}

/* Fires after every handler, also after one that got ahead of nmi_open(). */
static void nmi_close(void *data, void *handler, s64 delta_ns, int handled)
{
	if (this_cpu_read(open_nmi) == taskpmu_compat_nmi_count())
		nmi_hooks->nmi_end(data);
}

#define attach_vector(probes, name, hooks)						\
	do {										\
		taskpmu_probe_attach(probes, name##_entry, (hooks)->vector_entry);	\
		taskpmu_probe_attach(probes, name##_exit, (hooks)->vector_exit);	\
	} while (0)

static void attach_vectors(struct taskpmu_probes *probes, const struct taskpmu_arch_hooks *hooks)
{
#ifdef CONFIG_X86_LOCAL_APIC
	attach_vector(probes, local_timer, hooks);
	attach_vector(probes, spurious_apic, hooks);
	attach_vector(probes, error_apic, hooks);
	attach_vector(probes, x86_platform_ipi, hooks);
	attach_vector(probes, irq_work, hooks);
#ifdef CONFIG_SMP
	attach_vector(probes, reschedule, hooks);
	attach_vector(probes, call_function, hooks);
	attach_vector(probes, call_function_single, hooks);
#endif
#ifdef CONFIG_X86_MCE_THRESHOLD
	attach_vector(probes, threshold_apic, hooks);
#endif
#ifdef CONFIG_X86_MCE_AMD
	attach_vector(probes, deferred_error_apic, hooks);
#endif
#ifdef CONFIG_X86_THERMAL_VECTOR
	attach_vector(probes, thermal_apic, hooks);
#endif
#endif
}

static const struct {
	u8 vector;
	bool ipi;
	const char *name;
} vectors[] = {
	{ LOCAL_TIMER_VECTOR, false, "local_timer" },
	{ SPURIOUS_APIC_VECTOR, false, "spurious_apic" },
	{ ERROR_APIC_VECTOR, false, "error_apic" },
	{ THRESHOLD_APIC_VECTOR, false, "threshold_apic" },
	{ DEFERRED_ERROR_VECTOR, false, "deferred_error_apic" },
	{ THERMAL_APIC_VECTOR, false, "thermal_apic" },
	{ X86_PLATFORM_IPI_VECTOR, true, "x86_platform_ipi" },
	{ IRQ_WORK_VECTOR, true, "irq_work" },
	{ RESCHEDULE_VECTOR, true, "reschedule" },
	{ CALL_FUNCTION_VECTOR, true, "call_function" },
	{ CALL_FUNCTION_SINGLE_VECTOR, true, "call_function_single" },
};

const char *taskpmu_arch_vector(unsigned int vector, bool *ipi)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(vectors); i++) {
		if (vectors[i].vector == vector) {
			*ipi = vectors[i].ipi;
			return vectors[i].name;
		}
	}
	*ipi = false;
	return "spurious_apic";
}

static void replace_data(void *old, void *new)
{
	unsigned int i;

	for (i = 0; i < TASKPMU_MAX_SETS; i++) {
		if (nmi_data[i] == old) {
			/* Pairs with nmi_open(). */
			smp_store_release(&nmi_data[i], new);
			return;
		}
	}
}

static int register_handler(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(open_nmi, cpu) = UINT_MAX;
	return register_nmi_handler(NMI_LOCAL, nmi_open, NMI_FLAG_FIRST, NMI_NAME);
}

int taskpmu_arch_attach(struct taskpmu_probes *probes, const struct taskpmu_arch_hooks *hooks)
{
	int err;

	nmi_hooks = hooks;
	attach_vectors(probes, hooks);
	taskpmu_probe_attach(probes, nmi_handler, nmi_close);
	err = probes->err;
	if (!err && !nr_attached)
		err = register_handler();
	if (err)
		return err;
	nr_attached++;
	replace_data(NULL, probes->data);
	return 0;
}

void taskpmu_arch_detach(struct taskpmu_probes *probes)
{
	replace_data(probes->data, NULL);
	/* Either way, no NMI has the data afterwards. */
	if (--nr_attached)
		synchronize_rcu();
	else
		unregister_nmi_handler(NMI_LOCAL, NMI_NAME);
}

#define UNTRACED "machine checks, SMIs, IRQ migration and KVM posted interrupts"

const char *taskpmu_arch_untraced(void)
{
	if (hypervisor_is_type(X86_HYPER_MS_HYPERV))
		return "Hyper-V's timer and callback vectors, " UNTRACED;
	if (!hypervisor_is_type(X86_HYPER_NATIVE))
		return "the hypervisor's callback vector, " UNTRACED;
	return UNTRACED;
}
