// SPDX-License-Identifier: GPL-2.0-only
/* The events that the model has, and their description in sysfs. */
#include "model.h"

#define INSTRUCTIONS 0xc0
#define CYCLES	     0x3c
#define SW_INCR	     0x00

/* The raw code that @attr stands for, or -ENOENT. */
int model_event_code(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_RAW)
		return attr->config & MODEL_CODE;
	if (attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_INSTRUCTIONS)
		return INSTRUCTIONS;
	if (attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_CPU_CYCLES)
		return CYCLES;
	return -ENOENT;
}

/* What an event counts for each instruction. Like silicon, the model takes any code. */
u32 model_event_rate(u32 code)
{
	switch (code) {
	case INSTRUCTIONS:
		return 1;
	case CYCLES:
		return 2;
	case SW_INCR:
		return MODEL_RATE_INCREMENT;
	}
	return code;
}

PMU_FORMAT_ATTR(event, "config:0-7");
PMU_FORMAT_ATTR(umask, "config:8-15");

static struct attribute *format_attrs[] = { &format_attr_event.attr, &format_attr_umask.attr,
					    NULL };

static const struct attribute_group format_group = {
	.name = "format",
	.attrs = format_attrs,
};

PMU_EVENT_ATTR_STRING(sw_incr, event_attr_sw_incr, "event=0x00");

static struct attribute *event_attrs[] = { &event_attr_sw_incr.attr.attr, NULL };

static const struct attribute_group event_group = {
	.name = "events",
	.attrs = event_attrs,
};

const struct attribute_group *model_groups[] = { &event_group, &format_group, NULL };
