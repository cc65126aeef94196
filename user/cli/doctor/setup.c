// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "count/count.h"
#include "count/processes.h"
#include "doctor/doctor.h"
#include "events/probe.h"
#include "table/machine.h"

#define DMI "/sys/class/dmi/id/"

/* With fewer general counters, perf must multiplex all but the shortest lists. */
#define ROOM_FOR_OTHERS 3

static void check_kernel(struct doctor *doctor)
{
	const struct table_meta *meta = &doctor->description->meta;

	if (strverscmp(meta->kernel, "6.1") < 0)
		doctor_add(doctor, "kernel", STATUS_FAIL, "boot Linux 6.1 or later",
			   "Linux %s is too old for the module", meta->kernel);
	else if (!access("/proc/sys/kernel", F_OK) &&
		 access("/proc/sys/kernel/perf_event_paranoid", F_OK))
		doctor_add(doctor, "kernel", STATUS_FAIL, "boot a kernel with CONFIG_PERF_EVENTS",
			   "Linux %s has no perf events", meta->kernel);
	else
		doctor_add(doctor, "kernel", STATUS_OK, NULL, "Linux %s on %s", meta->kernel,
			   meta->arch);
}

static void check_module(struct doctor *doctor)
{
	const struct taskpmu_info *module;

	doctor->handle = count_connect();
	if (taskpmu_status(doctor->handle, &module)) {
		doctor_add_error(doctor, "module", doctor->handle);
		return;
	}
	if (access(DEVICE_PATH, R_OK)) {
		doctor_add(doctor, "module", STATUS_FAIL,
			   "mount devtmpfs on /dev, or pass the device into the container",
			   "version %s, but " DEVICE_PATH " cannot be read: %s", module->version,
			   strerror(errno));
		return;
	}
	doctor->module = module;
	if (strcmp(module->version, TASKPMU_VERSION) != 0)
		doctor_add(doctor, "module", STATUS_WARN,
			   "after an upgrade, 'sudo modprobe -r taskpmu' lets the new one load",
			   "version %s, and this command is " TASKPMU_VERSION
			   "; they work together",
			   module->version);
	else
		doctor_add(doctor, "module", STATUS_OK, NULL, "version %s%s%s", module->version,
			   *module->untraced ? "; these stay in tasks' counts: " : "",
			   module->untraced);
}

static bool has_capability(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {};

	syscall(SYS_capget, &header, data);
	return data[CAP_TO_INDEX(CAP_PERFMON)].effective & CAP_TO_MASK(CAP_PERFMON) ||
	       data[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN);
}

static void check_permission(struct doctor *doctor)
{
	const struct taskpmu_info *module = doctor->module;

	doctor->permitted = module ? module->privileged || module->shared : has_capability();
	if (doctor->permitted && (!module || module->privileged))
		doctor_add(doctor, "permission", STATUS_OK, NULL, "may count every task");
	else if (doctor->permitted)
		doctor_add(doctor, "permission", STATUS_WARN, "'sudo taskpmu doctor' tests more",
			   "may count own tasks, with the shared set's user-mode events");
	else if (has_capability())
		doctor_add(doctor, "permission", STATUS_FAIL,
			   "run on the host, or have 'taskpmu start --share' run there",
			   "capabilities inside a user namespace do not count");
	else
		doctor_add(
			doctor, "permission", STATUS_FAIL,
			"run 'sudo taskpmu doctor'; 'sudo taskpmu start --share' lets users count their own tasks",
			"counting needs root or CAP_PERFMON");
}

static void check_pmu(struct doctor *doctor, const struct taskpmu_core *core)
{
	if (!strcmp(core->model, "any") || !core->counters)
		doctor_add(
			doctor, "pmu", STATUS_WARN,
			"generic events work; for more, describe it in /etc/taskpmu/cpus.d, see taskpmu-list(1)",
			"%s on CPUs %s, ID %s, has no CPU table of its own", core->pmu, core->cpus,
			core->cpuid);
	else
		doctor_add(doctor, "pmu", STATUS_OK, NULL, "%s on CPUs %s, ID %s, has the table %s",
			   core->pmu, core->cpus, core->cpuid, core->model);
}

static void report_held_counters(struct doctor *doctor, const struct taskpmu_core *core,
				 unsigned int count)
{
	g_autofree char *holders = processes_with_perf_events();

	doctor_add(
		doctor, "counters", count ? STATUS_WARN : STATUS_FAIL,
		"end what holds them: perf, virtual machines or the NMI watchdog; a hypervisor may keep some",
		"%s has only %u general counters free%s%s", core->pmu, count,
		holders ? "; these processes have perf events open: " : "", holders ? holders : "");
}

static void check_counters(struct doctor *doctor, const struct taskpmu_core *core)
{
	unsigned int count;

	if (!trial_allowed(doctor->machine)) {
		doctor_add(doctor, "counters", STATUS_SKIP, NULL,
			   "a trial of %s needs root or CAP_PERFMON", core->pmu);
		return;
	}
	if (doctor->held->reserved) {
		doctor_add(doctor, "counters", STATUS_SKIP, NULL,
			   "a trial of %s would take counters that are reserved", core->pmu);
		return;
	}
	count = trial_general(doctor->machine, core, core_cpu(core, NULL));
	if (doctor->held->events->len)
		doctor_add(doctor, "counters", STATUS_OK, NULL,
			   "%s has %u general counters free beside the running set", core->pmu,
			   count);
	else if (!count || (int)count < trial_left(doctor->machine, core, NULL, 0))
		report_held_counters(doctor, core, count);
	else
		doctor_add(doctor, "counters", STATUS_OK, NULL, "%s has %u general counters free",
			   core->pmu, count);
}

/* What the running events leave on the busiest CPU, or else what the default set would. */
static void check_room(struct doctor *doctor, const struct taskpmu_core *core)
{
	struct taskpmu_event events[HELD_MAX];
	size_t count = held_on_busiest(doctor->held, core, NULL, events), lasting;
	bool running = count;
	int left;

	if (!running)
		taskpmu_events_default(doctor->machine, events, TASKPMU_MAX_EVENTS, &count, NULL,
				       0);
	lasting = running ? (size_t)__builtin_popcount(doctor->held->main->kept_events) : count;
	left = trial_left(doctor->machine, core, events, count);
	if (left >= 0)
		doctor_add(
			doctor, "counters",
			left < ROOM_FOR_OTHERS && lasting > 2 ? STATUS_WARN : STATUS_OK,
			FIX_SMALL_SERVICE,
			"with the %s set, %s has %d general counter%s left for perf and KVM guests",
			running ? "running" : "default", core->pmu, left, left == 1 ? "" : "s");
}

static void check_cores(struct doctor *doctor)
{
	size_t count = 0;

	for_each_core(core, doctor->machine) {
		count++;
		if (core_cpu(core, NULL) < 0) {
			doctor_add(doctor, "pmu", STATUS_SKIP, NULL, "the CPUs of %s are offline",
				   core->pmu);
			continue;
		}
		check_pmu(doctor, core);
		check_counters(doctor, core);
		check_room(doctor, core);
	}
	if (count == 1)
		doctor_add(doctor, "core types", STATUS_OK, NULL, "all CPUs are alike");
	else
		doctor_add(
			doctor, "core types", STATUS_WARN,
			"for counts that can be compared, keep a workload on one type with taskset",
			"%zu types, whose cycles and events differ", count);
}

static void check_machine(struct doctor *doctor)
{
	char why[TASKPMU_EVENT_ERROR_SIZE], *fix;

	if (taskpmu_machine_open(&doctor->machine, NULL, why, sizeof(why))) {
		doctor_add(doctor, "pmu", STATUS_FAIL, "correct or remove that CPU table", "%s",
			   why);
		return;
	}
	doctor->held = held_read(doctor->machine);
	if (taskpmu_machine_has_pmu(doctor->machine, why, sizeof(why))) {
		check_cores(doctor);
	} else {
		/* The library's sentence is "CAUSE; FIX". */
		fix = strchrnul(why, ';');
		doctor_add(doctor, "pmu", STATUS_WARN, fix + strspn(fix, "; "),
			   "%.*s, so only time, switches, interrupts and faults are counted",
			   (int)(fix - why), why);
	}
}

static void check_watchdog(struct doctor *doctor)
{
	if (nmi_watchdog_on())
		doctor_add(doctor, "watchdog", STATUS_WARN, "sudo sysctl kernel.nmi_watchdog=0",
			   "the NMI watchdog is on: it takes a counter and adds NMIs");
	else
		doctor_add(doctor, "watchdog", STATUS_OK, NULL, "the NMI watchdog is off");
}

/* arm64 has no CPU flag for it, so the firmware's description has to do. */
static bool is_guest(void)
{
	if (sysfile_has("metal", DMI "product_name"))
		return false;
	return sysfile_has(" hypervisor", "/proc/cpuinfo") ||
	       sysfile_has("", "/sys/hypervisor/type") ||
	       sysfile_has("virt", "/proc/device-tree/compatible") ||
	       sysfile_has("virtual", DMI "product_name") ||
	       sysfile_has("Compute Engine", DMI "product_name") ||
	       sysfile_has("QEMU", DMI "sys_vendor") || sysfile_has("Amazon EC2", DMI "sys_vendor");
}

static void check_hypervisor(struct doctor *doctor)
{
	g_autofree char *vendor = sysfile_line(DMI "sys_vendor");

	if (is_guest())
		doctor_add(doctor, "hypervisor", STATUS_WARN,
			   "use bare metal for figures that stand for the hardware",
			   "a virtual machine%s%s: its PMU may lack events, and reads may be slow",
			   vendor ? " of " : "", vendor ? vendor : "");
	else
		doctor_add(doctor, "hypervisor", STATUS_OK, NULL, "none found");
}

void doctor_check_setup(struct doctor *doctor)
{
	doctor->description = table_new();
	table_describe_machine(doctor->description);
	check_kernel(doctor);
	check_module(doctor);
	check_permission(doctor);
	check_machine(doctor);
	check_watchdog(doctor);
	check_hypervisor(doctor);
	doctor->nr_setup_checks = doctor->nr_checks;
}
