// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/stat.h>

#include "count/cgroups.h"

#define USUAL_MOUNT "/sys/fs/cgroup"
/* The kernel's PROC_CGROUP_INIT_INO. */
#define INITIAL_NAMESPACE 0xeffffffbU

enum { MOUNT_ROOT = 3, MOUNT_POINT };

struct mounts {
	bool has_v1, has_v2;
	/* Where the cgroup @root is mounted. NULL if no mount lies within our namespace. */
	char *point, *root;
};

static void mounts_clear(struct mounts *mounts)
{
	g_free(mounts->point);
	g_free(mounts->root);
}

#define auto_mounts __attribute__((cleanup(mounts_clear))) struct mounts

static void add_mount(struct mounts *mounts, const char *line)
{
	g_auto(GStrv) fields = g_strsplit(line, " ", 0);
	const char *root;

	mounts->has_v1 |= !!strstr(line, " - cgroup ");
	if (!strstr(line, " - cgroup2 ") || g_strv_length(fields) <= MOUNT_POINT)
		return;
	mounts->has_v2 = true;
	root = fields[MOUNT_ROOT];
	if (cgroup_is_within(root, "/..") || (mounts->root && strlen(root) >= strlen(mounts->root)))
		return;
	mounts_clear(mounts);
	mounts->root = g_strcompress(root);
	mounts->point = g_strcompress(fields[MOUNT_POINT]);
}

static struct mounts read_mounts(void)
{
	g_autofree char *text = NULL;
	struct mounts mounts = {};

	g_file_get_contents("/proc/self/mountinfo", &text, NULL, NULL);
	for (char *rest = text; rest;)
		add_mount(&mounts, strsep(&rest, "\n"));
	return mounts;
}

void cgroups_require_v2(void)
{
	auto_mounts mounts = read_mounts();
	g_autofree char *own = NULL;

	if (!g_file_get_contents("/proc/self/cgroup", &own, NULL, NULL) &&
	    g_file_test("/proc/self", G_FILE_TEST_EXISTS))
		die("use a kernel with CONFIG_CGROUPS", "this kernel has no cgroups");
	if (mounts.has_v2)
		return;
	if (mounts.has_v1 ||
	    (own && *own && !g_str_has_prefix(own, "0::") && !strstr(own, "\n0::")))
		die("boot with systemd.unified_cgroup_hierarchy=1, or count by user or name",
		    "this machine uses cgroup v1, and only cgroup v2 can be counted");
}

bool cgroups_are_confined(void)
{
	struct stat namespace;

	return !stat("/proc/self/ns/cgroup", &namespace) && namespace.st_ino != INITIAL_NAMESPACE;
}

bool cgroup_is_within(const char *path, const char *top)
{
	size_t length = strlen(top);

	return !strncmp(path, top, length) && (length == 1 || !path[length] || path[length] == '/');
}

/* Absolute, and without "..", "//" or a final slash. */
static char *normalize(const char *base, const char *rest)
{
	g_autofree char *joined = g_strconcat("/./", base, "/", rest, NULL);

	return g_canonicalize_filename(joined, "/");
}

/* NULL if the mount does not show @path. */
static char *folder_of(const struct mounts *mounts, const char *path)
{
	if (!mounts->root || !cgroup_is_within(path, mounts->root))
		return NULL;
	return normalize(mounts->point, path + strlen(mounts->root));
}

static bool exists(const struct mounts *mounts, const GPtrArray *known, const char *path)
{
	g_autofree char *folder = folder_of(mounts, path);

	for (size_t i = 0; i < known->len; i++) {
		if (cgroup_is_within(known->pdata[i], path))
			return true;
	}
	return !path[1] || (folder && g_file_test(folder, G_FILE_TEST_IS_DIR));
}

/* A search for the unit that is nearest to the root: containers and users have their own. */
struct search {
	const char *word, *service;
	char *best, *rival;
	size_t depth;
};

static void offer(struct search *search, const char *path)
{
	g_auto(GStrv) names = g_strsplit(path, "/", 0);
	size_t depth = 0, length = 0;

	for (; names[depth]; length += strlen(names[depth++]) + 1) {
		if (!strcmp(names[depth], search->word) || !strcmp(names[depth], search->service))
			break;
	}
	if (!names[depth] || (search->best && depth > search->depth))
		return;
	length += strlen(names[depth]);
	if (!search->best || depth < search->depth) {
		g_free(search->best);
		g_clear_pointer(&search->rival, g_free);
		search->best = g_strndup(path, length);
		search->depth = depth;
	} else if (!search->rival && !cgroup_is_within(path, search->best)) {
		search->rival = g_strndup(path, length);
	}
}

static void walk(struct search *search, const struct mounts *mounts, const char *path)
{
	g_autofree char *folder = folder_of(mounts, path);
	g_autoptr(GDir) dir = folder ? g_dir_open(folder, 0, NULL) : NULL;
	const char *name;

	if (dir)
		offer(search, path);
	while (dir && (name = g_dir_read_name(dir))) {
		g_autofree char *child = g_build_filename(path, name, NULL);

		walk(search, mounts, child);
	}
}

static char *find_unit(const struct mounts *mounts, const GPtrArray *known, const char *word)
{
	g_autofree char *service = g_strconcat(word, ".service", NULL);
	struct search search = { word, service };

	if (mounts->root)
		walk(&search, mounts, mounts->root);
	for (size_t i = 0; i < known->len; i++)
		offer(&search, known->pdata[i]);
	if (search.rival)
		die("give -G the whole path", "'%s' may be the cgroup %s or %s", word, search.best,
		    search.rival);
	if (!search.best)
		die("'systemd-cgls' shows the units that run; -G also takes a path",
		    "there is no cgroup or running systemd unit '%s'", word);
	return search.best;
}

static char *path_of(const struct mounts *mounts, const char *word)
{
	g_autofree char *path = normalize("", word);

	if (mounts->point && cgroup_is_within(path, mounts->point))
		return normalize(mounts->root, path + strlen(mounts->point));
	if (!mounts->point && cgroup_is_within(path, USUAL_MOUNT))
		return normalize("", path + strlen(USUAL_MOUNT));
	return g_steal_pointer(&path);
}

char *cgroups_find(const char *word, const GPtrArray *known)
{
	auto_mounts mounts = read_mounts();
	g_autofree char *path = path_of(&mounts, word);

	if (exists(&mounts, known, path))
		return g_steal_pointer(&path);
	if (strchr(word, '/'))
		die("a process's path follows '0::' in /proc/PID/cgroup",
		    "there is no cgroup '%s'%s%s", word,
		    mounts.has_v1 ? " in the v2 hierarchy" : "",
		    cgroups_are_confined() ? " in this cgroup namespace" : "");
	return find_unit(&mounts, known, word);
}
