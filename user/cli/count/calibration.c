// SPDX-License-Identifier: GPL-2.0-only
/* Stored calibrations: one JSON file for each combination of CPU, kernel and counter set. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "count/calibration.h"
#include "lib/sysfile.h"
#include "output/describe.h"
#include "output/sink.h"
#include "table/machine.h"

#define FORMAT_VERSION 1
#define LARGEST_LEAK   1e9

static const struct field {
	const char *name;
	size_t offset;
	bool optional; /* the first release did not store it */
} fields[] = {
	{ "interrupt", offsetof(struct leak, hard) },
	{ "softirq", offsetof(struct leak, soft) },
	{ "fault", offsetof(struct leak, fault) },
	{ "whole", offsetof(struct leak, whole) },
	{ "noise", offsetof(struct leak, noise) },
	{ "preemption", offsetof(struct leak, preemption), true },
};

struct store {
	const struct taskpmu_info *set;
	char *key;  /* all that the figures depend on */
	char *path; /* NULL if there is nowhere to store */
};

/* Mitigations, which the kernel's command line chooses, are a large part of the entry code. */
static uint64_t hash_command_line(void)
{
	g_autofree char *options = sysfile_line("/proc/cmdline");
	/* The keys of stored calibrations were made with the newline. */
	g_autofree char *line = options ? g_strconcat(options, "\n", NULL) : NULL;

	return line ? hash_text(0, line) : 0;
}

/* The hooks read every event of the set in turn, so each one's leak depends on the others. */
static uint64_t hash_events(const struct taskpmu_info *set)
{
	uint64_t hash = hash_u64(set->direct, set->privileged);

	for (uint32_t i = 0; i < set->nr_events; i++) {
		const struct taskpmu_event *event = &set->events[i];

		hash = hash_u64(hash_u64(hash, set->index[i]), event->modes);
		for (uint32_t j = 0; j < event->nr_encodings; j++) {
			const struct taskpmu_event_encoding *encoding = &event->encodings[j];

			hash = hash_u64(hash_u64(hash, encoding->type), encoding->config);
			hash = hash_u64(hash_u64(hash, encoding->config1), encoding->config2);
		}
	}
	return hash;
}

/* Every other set has hooks of its own, which lie outside those of @set. */
static uint64_t hash_hooks(struct taskpmu *handle, const struct taskpmu_info *set)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const struct taskpmu_holder *const *holders;
	uint64_t hash = hash_events(set);
	size_t count;

	taskpmu_holders(handle, &holders, &count);
	for (size_t i = 0; i < count; i++) {
		const struct taskpmu_holder *holder = holders[i];

		if (holder->waiting || holder->set_id == set->set_id)
			continue;
		for (uint32_t j = 0; j <= holder->nr_events; j++) {
			const char *name = j < holder->nr_events ? holder->events[j].name : "";

			if (g_hash_table_add(seen, g_strjoin(" ", holder->cpus, name, NULL)))
				hash += hash_text(hash_text(0, holder->cpus), name);
		}
	}
	return hash;
}

static char *make_key(const struct taskpmu_info *set, uint64_t events)
{
	g_autoptr(table_t) machine = table_new();
	const struct table_meta *meta = &machine->meta;
	struct utsname system;
	g_autofree char *key = NULL;

	table_describe_machine(machine);
	uname(&system);
	key = g_strdup_printf("cpu %s; microcode %s; kernel %s %s; options %016" PRIx64
			      "; module %s; events %016" PRIx64,
			      meta->cpu_model ? meta->cpu_model : "unknown",
			      meta->microcode ? meta->microcode : "unknown", system.release,
			      system.version, hash_command_line(), set->version, events);
	return text_escape(key);
}

static char *make_path(const char *key)
{
	const char *base = getenv("XDG_CACHE_HOME"), *below = "";

	if (!base || *base != '/') {
		/* The root of a user namespace may not write there. */
		bool system = !geteuid() && (!eaccess("/var/cache", W_OK) || errno == ENOENT);

		base = system ? "/var/cache" : getenv("HOME");
		below = system ? "" : "/.cache";
	}
	if (!base || *base != '/')
		return NULL;
	return g_strdup_printf("%s%s/taskpmu/calibration-%016" PRIx64 ".json", base, below,
			       hash_text(0, key));
}

static bool read_leak(struct json_object *object, struct leak *leak)
{
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		double *value = G_STRUCT_MEMBER_P(leak, fields[i].offset);
		struct json_object *member = NULL;

		if (!json_object_object_get_ex(object, fields[i].name, &member) &&
		    !fields[i].optional)
			return false;
		*value = member ? json_object_get_double(member) : NAN;
		if (member && !json_object_is_type(member, json_type_double) &&
		    !json_object_is_type(member, json_type_int))
			return false;
		if (member && !(*value >= 0 && *value <= LARGEST_LEAK))
			return false;
	}
	return true;
}

static bool read_document(const struct store *store, struct json_object *root,
			  struct calibration *calibration)
{
	struct json_object *events = json_object_object_get(root, "events");
	const char *key = json_object_get_string(json_object_object_get(root, "key"));

	if (json_object_get_int(json_object_object_get(root, "version")) != FORMAT_VERSION ||
	    !key || strcmp(key, store->key) != 0 || !json_object_is_type(events, json_type_array) ||
	    json_object_array_length(events) != store->set->nr_events)
		return false;
	for (uint32_t i = 0; i < store->set->nr_events; i++) {
		if (!read_leak(json_object_array_get_idx(events, i),
			       &calibration->events[store->set->index[i]]))
			return false;
	}
	return read_leak(json_object_object_get(root, "time"), &calibration->time);
}

static bool load(const struct store *store, struct calibration *calibration)
{
	struct json_object *root;
	bool valid;

	if (!store->path || access(store->path, F_OK))
		return false;
	root = json_object_from_file(store->path);
	valid = read_document(store, root, calibration);
	json_object_put(root);
	if (!valid)
		diag_warn("'%s' is damaged or of another version, and will be replaced",
			  store->path);
	return valid;
}

static void write_leak(struct json_object *object, const char *name, const struct leak *leak)
{
	json_add_text(object, "name", name);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		double value = G_STRUCT_MEMBER(const double, leak, fields[i].offset);

		json_object_object_add(object, fields[i].name,
				       isnan(value) ? NULL : xcheck(json_object_new_double(value)));
	}
}

static bool save(const struct store *store, const struct calibration *calibration)
{
	struct json_object *root, *events;
	g_autofree char *folder = NULL;
	struct sink *sink;

	if (!store->path) {
		diag_warn("the calibration is not stored: set HOME or XDG_CACHE_HOME");
		return false;
	}
	/* A failure shows when the file is opened. */
	folder = g_path_get_dirname(store->path);
	g_mkdir_with_parents(folder, 0755);
	sink = sink_open(store->path);
	if (!sink) {
		diag_warn("the calibration is not stored; XDG_CACHE_HOME chooses another folder");
		return false;
	}
	root = json_new_object();
	json_add_int(root, "version", FORMAT_VERSION);
	json_object_object_add(root, "key", xcheck(json_object_new_string(store->key)));
	write_leak(json_add_object(root, "time"), "time", &calibration->time);
	events = json_add_array(root, "events");
	for (uint32_t i = 0; i < store->set->nr_events; i++)
		write_leak(json_append_object(events), store->set->events[i].name,
			   &calibration->events[store->set->index[i]]);
	json_print(sink_stream(sink), root);
	json_object_put(root);
	return !sink_close(sink);
}

/* A handle with all events of @whole that we may see, so that its users share a calibration. */
static struct taskpmu *join_all(const struct taskpmu_info *whole)
{
	struct taskpmu_event events[TASKPMU_MAX_EVENTS];
	struct taskpmu *handle = count_connect();
	size_t count = 0;

	for (uint32_t i = 0; i < whole->nr_events; i++) {
		if (whole->privileged || whole->events[i].modes == TASKPMU_COUNT_USER)
			events[count++] = whole->events[i];
	}
	if (taskpmu_start(handle, events, count, whole->cpus, whole->nr_cpus, 0))
		g_clear_pointer(&handle, taskpmu_free);
	return handle;
}

char *calibration_obtain(struct calibration *calibration, struct taskpmu *user, bool renew)
{
	const struct taskpmu_info *whole;
	struct taskpmu *handle;
	struct store store;
	uint64_t hooks;

	if (taskpmu_status(user, &whole))
		count_die(user);
	hooks = hash_hooks(user, whole);
	handle = join_all(whole);
	store.set = taskpmu_joined(handle ?: user);
	store.key = make_key(whole, handle ? hooks : hash_u64(hooks, hash_events(store.set)));
	store.path = make_path(store.key);
	if (renew || !load(&store, calibration)) {
		if (!renew)
			diag_note(
				"calibrating first: nothing is stored for this CPU, kernel and event set");
		leak_measure(handle ?: user, calibration);
		if (!save(&store, calibration))
			g_clear_pointer(&store.path, g_free);
	}
	calibration->hooks = hooks;
	taskpmu_free(handle);
	g_free(store.key);
	return store.path;
}

void calibration_check(const struct calibration *calibration, struct taskpmu *user,
		       struct table *table)
{
	const struct taskpmu_info *whole;

	if (!taskpmu_status(user, &whole) && hash_hooks(user, whole) != calibration->hooks)
		table_note(
			table,
			"others have added or removed events since the calibration, so the correction of time and kernel mode is less accurate");
}
