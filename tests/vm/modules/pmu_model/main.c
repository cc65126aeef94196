// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loading, unloading, CPU hotplug and suspend.
 *
 * arch: x86
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cpuhotplug.h>
#include <linux/module.h>
#include <asm/apic.h>
#include <trace/events/power.h>

#include "model.h"

unsigned int model_nr_general = 4;
module_param_named(general, model_nr_general, uint, 0444);
MODULE_PARM_DESC(general, "The number of general counters");

static bool hybrid;
module_param(hybrid, bool, 0444);
MODULE_PARM_DESC(hybrid, "Even CPUs are cpu_core, odd ones cpu_atom");

static bool narrow;
module_param(narrow, bool, 0444);
MODULE_PARM_DESC(narrow, "Periods have 31 bits, as on Intel without full-width writes");

static struct model_pmu core, atom = { .atom = true };
static enum cpuhp_state hotplug_state;

bool model_is_atom(int cpu)
{
	return hybrid && cpu % 2;
}

s64 model_max_period(void)
{
	return narrow ? S32_MAX : MODEL_MAX_PERIOD;
}

static int cpu_arrives(unsigned int cpu)
{
	local_irq_disable();
	model_modes_hook();
	local_irq_enable();
	return 0;
}

static int cpu_leaves(unsigned int cpu)
{
	local_irq_disable();
	model_modes_unhook();
	local_irq_enable();
	return 0;
}

/* Nothing restores the boot CPU's counters after a suspend. */
static void suspend_phase(void *data, const char *phase, int value, bool start)
{
	if (start && !strcmp(phase, "syscore_resume")) {
		model_power_cut();
		model_modes_resume();
	}
}

static int register_pmus(void)
{
	int err;

	core.hybrid = hybrid;
	atom.hybrid = hybrid;
	err = model_driver_register(&core, hybrid ? "cpu_core" : "cpu", PERF_TYPE_RAW);
	if (err || !hybrid)
		return err;
	err = model_driver_register(&atom, "cpu_atom", -1);
	if (err)
		perf_pmu_unregister(&core.pmu);
	return err;
}

static int __init model_init(void)
{
	int err;

	if (boot_cpu_has(X86_FEATURE_ARCH_PERFMON) || boot_cpu_has(X86_FEATURE_PERFCTR_CORE) ||
	    boot_cpu_has(X86_FEATURE_PTI) || x2apic_enabled()) {
		pr_err("needs an emulated CPU with no PMU, no x2APIC and no page table isolation\n");
		return -ENODEV;
	}
	if (!model_nr_general || model_nr_general > MODEL_MAX_GENERAL) {
		pr_err("general must be from 1 to %d\n", MODEL_MAX_GENERAL);
		return -EINVAL;
	}

	model_events_init();
	err = model_driver_init();
	if (err)
		return err;
	err = model_hardware_init();
	if (err)
		return err;
	err = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, KBUILD_MODNAME, cpu_arrives, cpu_leaves);
	if (err < 0)
		goto exit_hardware;
	hotplug_state = err;
	err = register_trace_suspend_resume(suspend_phase, NULL);
	if (err)
		goto remove_state;
	err = register_pmus();
	if (!err)
		return 0;

	unregister_trace_suspend_resume(suspend_phase, NULL);
	tracepoint_synchronize_unregister();
remove_state:
	cpuhp_remove_state(hotplug_state);
exit_hardware:
	model_hardware_exit();
	return err;
}
module_init(model_init);

static void __exit model_exit(void)
{
	if (hybrid)
		perf_pmu_unregister(&atom.pmu);
	perf_pmu_unregister(&core.pmu);
	unregister_trace_suspend_resume(suspend_phase, NULL);
	tracepoint_synchronize_unregister();
	cpuhp_remove_state(hotplug_state);
	model_hardware_exit();
}
module_exit(model_exit);

MODULE_DESCRIPTION("A model of an x86 PMU, for QEMU");
MODULE_LICENSE("GPL");
