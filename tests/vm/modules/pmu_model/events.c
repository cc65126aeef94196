// SPDX-License-Identifier: GPL-2.0-only
/* The events that the model has, and their description in sysfs. */
#include "model.h"

#define ABSENT -1
/* A generic event: its type, and below that its config. */
#define GENERIC(type, config) ((u64)(type) << 32 | (config))
#define NOT_GENERIC	      U64_MAX
#define HARDWARE(name)	      GENERIC(PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name)
#define CACHE(cache, result)                                                   \
	GENERIC(PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache |              \
					    PERF_COUNT_HW_CACHE_OP_READ << 8 | \
					    PERF_COUNT_HW_CACHE_RESULT_##result << 16)
#define ANY	 GENMASK(MODEL_MAX_GENERAL - 1, 0)
#define FIXED(n) BIT(MODEL_MAX_GENERAL + (n))

struct model_event {
	const char *name; /* in sysfs, if any */
	u64 generic;
	int code[2]; /* on cpu or cpu_core, and on cpu_atom */
	u32 rate;    /* per instruction */
	unsigned long counters;
	struct device_attribute attr;
};

static struct model_event events[] = {
	{ "instructions", HARDWARE(INSTRUCTIONS), { 0x00c0, 0x00c0 }, 1, ANY | FIXED(0) },
	{ "cpu-cycles", HARDWARE(CPU_CYCLES), { 0x003c, 0x003c }, 2, ANY | FIXED(1) },
	{ "ref-cycles", HARDWARE(REF_CPU_CYCLES), { 0x0300, 0x0300 }, 3, FIXED(2) },
	{ "bus-cycles", HARDWARE(BUS_CYCLES), { 0x013c, 0x013c }, 4, ANY },
	{ "branch-misses", HARDWARE(BRANCH_MISSES), { 0x00c5, 0x00c5 }, 5, ANY },
	{ "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), { 0x00c4, 0x00c4 }, 6, ANY },
	{ "cache-misses", HARDWARE(CACHE_MISSES), { 0x412e, 0x412e }, 7, ANY },
	{ "cache-references", HARDWARE(CACHE_REFERENCES), { 0x4f2e, 0x4f2e }, 8, ANY },
	{ NULL, CACHE(L1D, MISS), { 0x0151, ABSENT }, 9, BIT(0) | BIT(1) },
	{ NULL, CACHE(L1D, ACCESS), { 0x81d0, 0x81d0 }, 10, ANY },
	{ NULL, CACHE(DTLB, MISS), { 0x0e12, 0x0e08 }, 11, BIT(0) },
	{ NULL, CACHE(DTLB, ACCESS), { 0x83d0, 0x83d0 }, 12, ANY },
	{ NULL, CACHE(LL, MISS), { 0x012b, 0x02b7 }, 13, ANY },
	{ NULL, CACHE(LL, ACCESS), { 0x012a, 0x01b7 }, 14, ANY },
	{ "sw_incr", NOT_GENERIC, { 0x0000, 0x01fe }, MODEL_RATE_INCREMENT, ANY },
	{ "core_incr", NOT_GENERIC, { 0x02fe, ABSENT }, MODEL_RATE_INCREMENT, ANY },
};

#define for_each_event(e) for (e = events; e < events + ARRAY_SIZE(events); e++)

/* The raw code that @attr stands for, or -ENOENT. */
int model_event_code(const struct perf_event_attr *attr, bool atom)
{
	struct model_event *e;

	if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE)
		return attr->config & MODEL_CODE;
	for_each_event(e)
		if (e->generic == GENERIC(attr->type, attr->config) && e->code[atom] != ABSENT)
			return e->code[atom];
	return -ENOENT;
}

/* Like silicon, the model counts something for any code: here, the code itself. */
u32 model_event_rate(u32 code, bool atom)
{
	struct model_event *e;

	for_each_event(e)
		if (e->code[atom] == code)
			return e->rate;
	return code;
}

unsigned long model_event_counters(u32 code)
{
	unsigned long present = GENMASK(model_nr_general - 1, 0) | ~ANY;
	struct model_event *e;

	for_each_event(e)
		if (e->code[0] == code || e->code[1] == code)
			return e->counters & present;
	return ANY & present;
}

static struct model_pmu *pmu_of(struct device *dev)
{
	return to_model_pmu(dev_get_drvdata(dev));
}

static int code_of(struct device *dev, struct attribute *attr)
{
	return container_of(attr, struct model_event, attr.attr)->code[pmu_of(dev)->atom];
}

static ssize_t code_show(struct device *dev, struct device_attribute *attr, char *page)
{
	int code = code_of(dev, &attr->attr);

	if (code >> 8)
		return sysfs_emit(page, "event=0x%02x,umask=0x%02x\n", code & 0xff, code >> 8);
	return sysfs_emit(page, "event=0x%02x\n", code);
}

static umode_t code_visible(struct kobject *kobj, struct attribute *attr, int n)
{
	return code_of(kobj_to_dev(kobj), attr) == ABSENT ? 0 : attr->mode;
}

static struct attribute *event_attrs[ARRAY_SIZE(events) + 1];

static const struct attribute_group event_group = {
	.name = "events",
	.attrs = event_attrs,
	.is_visible = code_visible,
};

PMU_FORMAT_ATTR(event, "config:0-7");
PMU_FORMAT_ATTR(umask, "config:8-15");

static struct attribute *format_attrs[] = { &format_attr_event.attr, &format_attr_umask.attr,
					    NULL };

static const struct attribute_group format_group = {
	.name = "format",
	.attrs = format_attrs,
};

static ssize_t cpus_show(struct device *dev, struct device_attribute *attr, char *page)
{
	cpumask_var_t cpus;
	ssize_t size;
	int cpu;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	for_each_online_cpu(cpu)
		if (model_is_atom(cpu) == pmu_of(dev)->atom)
			cpumask_set_cpu(cpu, cpus);
	size = sysfs_emit(page, "%*pbl\n", cpumask_pr_args(cpus));
	free_cpumask_var(cpus);
	return size;
}
static DEVICE_ATTR_RO(cpus);

static umode_t cpus_visible(struct kobject *kobj, struct attribute *attr, int n)
{
	return pmu_of(kobj_to_dev(kobj))->hybrid ? attr->mode : 0;
}

static struct attribute *cpus_attrs[] = { &dev_attr_cpus.attr, NULL };

static const struct attribute_group cpus_group = {
	.attrs = cpus_attrs,
	.is_visible = cpus_visible,
};

const struct attribute_group *model_groups[] = { &event_group, &format_group, &cpus_group, NULL };

void model_events_init(void)
{
	struct attribute **next = event_attrs;
	struct model_event *e;

	for_each_event(e) {
		if (!e->name)
			continue;
		sysfs_attr_init(&e->attr.attr);
		e->attr.attr.name = e->name;
		e->attr.attr.mode = 0444;
		e->attr.show = code_show;
		*next++ = &e->attr.attr;
	}
}
