// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loading and unloading.
 *
 * arch: x86
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cpuhotplug.h>
#include <linux/module.h>
#include <asm/apic.h>

#include "model.h"

static enum cpuhp_state hotplug_state;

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

static int __init model_init(void)
{
	int err;

	if (boot_cpu_has(X86_FEATURE_ARCH_PERFMON) || boot_cpu_has(X86_FEATURE_PERFCTR_CORE) ||
	    boot_cpu_has(X86_FEATURE_PTI) || x2apic_enabled()) {
		pr_err("needs an emulated CPU with no PMU, no x2APIC and no page table isolation\n");
		return -ENODEV;
	}

	err = model_hardware_init();
	if (err)
		return err;
	err = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, KBUILD_MODNAME, cpu_arrives, cpu_leaves);
	if (err < 0)
		goto exit_hardware;
	hotplug_state = err;
	err = perf_pmu_register(&model_pmu, "cpu", PERF_TYPE_RAW);
	if (!err)
		return 0;

	cpuhp_remove_state(hotplug_state);
exit_hardware:
	model_hardware_exit();
	return err;
}
module_init(model_init);

static void __exit model_exit(void)
{
	perf_pmu_unregister(&model_pmu);
	cpuhp_remove_state(hotplug_state);
	model_hardware_exit();
}
module_exit(model_exit);

MODULE_DESCRIPTION("A model of an x86 PMU, for QEMU");
MODULE_LICENSE("GPL");
