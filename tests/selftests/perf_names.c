// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every core event that perf lists gets the encoding that perf opens, or a refusal with its reason.
 *
 * arch: x86
 * ci: --arch x86 --pmu alderlake --smp 4
 * stress: --arch x86 --pmu all --smp 4 --kernel all
 * stress: --arch x86 --pmu alderlake --smp 2 --kernel latest --extra perf-latest
 * stress: --arch x86 --pmu zen4 --smp 2 --kernel 6.12 --extra perf-6.12
 * timeout: 600
 */
#include <errno.h>
#include <linux/perf_event.h>
#include <signal.h>

#include "kselftest_harness.h"

#include "lib/rig.h"

struct census {
	struct taskpmu_machine *machine;
	char error[TASKPMU_EVENT_ERROR_SIZE];
	/* perf's tables have a name once for each type of core that has the event. */
	unsigned int names, names_resolved, equal, refused;
	unsigned int faults;
};

#define fault(census, format, ...) ((census)->faults++, printf("# " format "\n", __VA_ARGS__))

static int parse(struct census *census, const char *name, struct taskpmu_event *event)
{
	return taskpmu_events_parse(census->machine, name, event, 1, &(size_t){ 0 }, census->error,
				    sizeof(census->error));
}

static void check_refusal(struct census *census, int ret)
{
	static const char *const reasons[] = { "PEBS",	    "fraction", "slots counter",
					       "scales it", "sibling",	"transaction" };
	bool given = false;

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		given = given || strstr(census->error, reasons[i]);
	if (ret != -EOPNOTSUPP || !given)
		fault(census, "no reason: %s", census->error);
	census->refused++;
}

/* Write those of perf's names that we resolve to @file, as flags, each with a dummy after it. */
static void sort_names(struct census *census, FILE *file)
{
	FILE *perf = popen("perf list --raw-dump pmu | tr ' ' '\\n' | sort -u", "r");
	char name[256];

	while (fscanf(perf, "%255s", name) == 1) {
		bool from_sysfs = strchr(name, '/');
		struct taskpmu_event event;
		int ret = parse(census, name, &event);

		if (ret && strstr(census->error, "only core PMUs"))
			continue;
		/* A newer perf lists the generic events too, whose codes only the kernel knows. */
		if (!from_sysfs && !strpbrk(name, "._"))
			continue;
		if (ret)
			check_refusal(census, ret);
		else
			fprintf(file, "-e %s -e dummy\n", name);
		census->names += !from_sysfs;
		census->names_resolved += !from_sysfs && !ret;
	}
	pclose(perf);
}

/* perf leaves out a field that is 0. */
static uint64_t field(const char *attr, const char *label)
{
	const char *found = strstr(attr, label);

	return found ? strtoull(found + strlen(label), NULL, 0) : 0;
}

/* @line is an attribute that perf opened for @typed, which is NAME or PMU/NAME/. */
static void compare(struct census *census, const char *typed, const char *line)
{
	const struct taskpmu_core *core;
	struct taskpmu_event_encoding opened = {
		.type = field(line, " type: "),
		.config = field(line, " config: "),
		.config1 = field(line, "config1 }: "),
		.config2 = field(line, "config2 }: "),
	};
	const char *name = strchr(typed, '/') ? strchr(typed, '/') + 1 : typed;
	char spec[300];
	struct taskpmu_event event;
	int ret;

	for (size_t i = 0; (core = taskpmu_machine_core(census->machine, i)); i++) {
		if (core->type == opened.type)
			break;
	}
	if (!core) {
		fault(census, "perf opens %s with the type %u", name, opened.type);
		return;
	}
	snprintf(spec, sizeof(spec), "%s/%.*s/", core->pmu, (int)strcspn(name, "/"), name);
	ret = parse(census, spec, &event);
	if (ret)
		check_refusal(census, ret);
	else if (memcmp(&event.encodings[0], &opened, sizeof(opened)))
		fault(census, "%s is %#lx, %#lx, and for perf %#lx, %#lx", spec,
		      event.encodings[0].config, event.encodings[0].config1, opened.config,
		      opened.config1);
	else
		census->equal++;
}

TEST(every_event_of_perf)
{
	struct census census = {};
	FILE *file = fopen("flags", "w+"), *perf;
	char name[256], line[2048];

	ASSERT_EQ(0, taskpmu_machine_open(&census.machine, NULL, NULL, 0));
	sort_names(&census, file);
	fflush(file);
	rewind(file);
	/* perf 7.3 cannot read its own file, and a pipe has no names: the dummies part them. */
	perf = popen(
		"ulimit -n 8192; perf stat record -o - $(cat flags) true | perf evlist -v -i -",
		"r");
	while (fscanf(file, " -e %255s -e dummy", name) == 1) {
		while (fgets(line, sizeof(line), perf) &&
		       field(line, " type: ") != PERF_TYPE_SOFTWARE)
			compare(&census, name, line);
	}
	fclose(file);
	EXPECT_EQ(0, pclose(perf));

	printf("# %u of %u names in perf's tables resolve (%.1f%%); %u encodings equal, %u refusals\n",
	       census.names_resolved, census.names, 100.0 * census.names_resolved / census.names,
	       census.equal, census.refused);
	fflush(stdout);
	EXPECT_EQ(0, census.faults);
	EXPECT_GT(census.names, 150);
	EXPECT_GE(census.equal, census.names_resolved);
	EXPECT_GE(100 * census.names_resolved, 95 * census.names);
	taskpmu_machine_close(census.machine);
}

/* perf is our child for a moment, also where the program has its children reaped for it. */
TEST(a_name_of_perf_counts)
{
	static const unsigned int rate[] = { 1 };

	signal(SIGCHLD, SIG_IGN);
	EXPECT_EQ(0, taskpmu_events_parse(NULL,
					  rig_has_pmu("zen*") ? "ex_ret_cond" : "uops_issued.any",
					  &(struct taskpmu_event){}, 1, &(size_t){ 0 }, NULL, 0));
	signal(SIGCHLD, SIG_DFL);
	EXPECT_TRUE(rig_loops_exact(rig_has_pmu("zen*") ? "ex_ret_instr" : "inst_retired.any", rate,
				    2, 10000));
}

/* Debian denies users every event, and perf 6.1 has the code's high bits only for one it opens. */
TEST(a_user_gets_the_whole_code)
{
	static const struct {
		const char *pmus, *name;
		uint64_t config, config1;
	} known[] = {
		{ "skylake", "offcore_response.demand_rfo.l3_miss.any_snoop", 0x1b7, 0x3fbc000002 },
		{ "icelake", "ocr.demand_rfo.l3_hit", 0x1b7, 0x3f803c0002 },
		{ "alderlake", "cpu_atom/ocr.demand_rfo.l3_miss/", 0x1b7, 0x3f84400002 },
		{ "alderlake", "cpu_core/uops_retired.ms/", 0x4c2, 8 },
		{ "sapphirerapids", "uops_retired.ms", 0x4c2, 8 },
		{ "zen*", "ex_ret_cond", 0xd1, 0 },
	};
	struct taskpmu_event event;

	ASSERT_EQ(0, setuid(1000));
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!rig_has_pmu(known[i].pmus))
			continue;
		ASSERT_EQ(0, taskpmu_events_parse(NULL, known[i].name, &event, 1, &(size_t){ 0 },
						  NULL, 0));
		EXPECT_EQ(known[i].config, event.encodings[0].config);
		EXPECT_EQ(known[i].config1, event.encodings[0].config1);
	}
}

TEST_HARNESS_MAIN
