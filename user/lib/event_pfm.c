// SPDX-License-Identifier: LGPL-2.1-or-later
/* Vendors' event names, through libpfm4. */
#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <threads.h>

#include "event.h"

static once_flag initialized = ONCE_FLAG_INIT;

/* If this fails, so does every later call into libpfm4, and no name is known. */
static void initialize(void)
{
	pfm_initialize();
}

/*
 * libpfm4 detects one type of core in this machine. Any other core needs its
 * table to name the PMU.
 */
static bool describes(const struct event_core *core, pfm_pmu_t pmu, pfm_pmu_info_t *info)
{
	const struct cpu_line *line = event_core_line(core, CPU_LINE_LIBPFM, NULL);

	call_once(&initialized, initialize);
	*info = (pfm_pmu_info_t){ .size = sizeof(*info) };
	if (pfm_get_pmu_info(pmu, info) != PFM_SUCCESS || info->type != PFM_PMU_TYPE_CORE)
		return false;
	if (core->machine->local && core->machine->nr_cores == 1)
		return info->is_present;
	return line && !strcasecmp(line->word[0], info->name);
}

static int encode_on(const pfm_pmu_info_t *pmu, const char *name, struct perf_event_attr *attr)
{
	pfm_perf_encode_arg_t arg = { .attr = attr, .size = sizeof(arg) };
	const char *qualified = strstr(name, "::");
	char spec[2 * EVENT_SPEC_SIZE];
	size_t len = strlen(pmu->name);

	if (qualified && (name + len != qualified || strncasecmp(name, pmu->name, len)))
		return PFM_ERR_NOTFOUND;
	snprintf(spec, sizeof(spec), "%s::%s", pmu->name, qualified ? qualified + 2 : name);
	memset(attr, 0, sizeof(*attr));
	return pfm_get_os_event_encoding(spec, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &arg);
}

int event_pfm_encode(const struct event_core *core, const char *name,
		     struct taskpmu_event_encoding *encoding, const struct event_error *err)
{
	struct perf_event_attr attr;
	pfm_pmu_info_t info;
	int ret = -ENOENT;

	for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
		int status;

		if (!describes(core, pmu, &info))
			continue;
		status = encode_on(&info, name, &attr);
		if (status == PFM_ERR_NOTFOUND || status == PFM_ERR_ATTR ||
		    status == PFM_ERR_NOINIT || status == PFM_ERR_NOTSUPP)
			continue;
		if (status != PFM_SUCCESS) {
			ret = event_fail(err, -EINVAL, "libpfm4 says: %s; see 'taskpmu list %.*s'",
					 pfm_strerror(status), (int)strcspn(name, ":."), name);
			continue;
		}
		if (attr.exclude_user || attr.exclude_kernel)
			return event_fail(err, -EINVAL, "give its mode last, as :u, :k or :uk");
		encoding->type = core->info.type;
		encoding->config = attr.config;
		encoding->config1 = attr.config1;
		encoding->config2 = attr.config2;
		return 0;
	}
	return ret;
}

/* Visit each unit mask of an event, or the event itself if it has none. */
static int list_event(int index, event_visit_fn visit, void *data)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	char name[EVENT_SPEC_SIZE];
	struct taskpmu_list_item item = { name, "libpfm4", "" };
	bool has_masks = false;
	int ret = 0;

	if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return 0;
	for (int i = 0; !ret && i < event.nattrs; i++) {
		pfm_event_attr_info_t attr = { .size = sizeof(attr) };

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &attr) != PFM_SUCCESS ||
		    attr.type != PFM_ATTR_UMASK)
			continue;
		has_masks = true;
		snprintf(name, sizeof(name), "%s.%s", event.name, attr.name);
		item.description = attr.desc ? attr.desc : "";
		ret = visit(&item, data);
	}
	if (has_masks)
		return ret;
	item.name = event.name;
	item.description = event.desc ? event.desc : "";
	return visit(&item, data);
}

int event_pfm_list(const struct event_core *core, event_visit_fn visit, void *data)
{
	pfm_pmu_info_t info;
	int ret = 0;

	for (pfm_pmu_t pmu = PFM_PMU_NONE; !ret && pmu < PFM_PMU_MAX; pmu++) {
		if (!describes(core, pmu, &info))
			continue;
		for (int i = info.first_event; !ret && i != -1; i = pfm_get_event_next(i))
			ret = list_event(i, visit, data);
	}
	return ret;
}
