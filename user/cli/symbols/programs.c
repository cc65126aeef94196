// SPDX-License-Identifier: GPL-2.0-only
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/programs.h"

#define SCRIPT_BYTES	 65536
#define MAX_SCRIPTS	 16
#define SHELL_SEPARATORS " \t\r;|&()<>{}'\"`="
#define DELETED		 " (deleted)"

struct programs *programs_new(void)
{
	struct programs *programs = g_new0(struct programs, 1);

	programs->opened = g_ptr_array_new_with_free_func((GDestroyNotify)binary_free);
	programs->list = g_ptr_array_new();
	programs->libraries = g_ptr_array_new();
	programs->roots = g_ptr_array_new_with_free_func(g_free);
	programs->scripts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return programs;
}

void programs_free(struct programs *programs)
{
	g_hash_table_unref(programs->scripts);
	g_ptr_array_unref(programs->roots);
	g_ptr_array_unref(programs->libraries);
	g_ptr_array_unref(programs->list);
	g_ptr_array_unref(programs->opened);
	g_free(programs);
}

/* Merely opening a pipe or a device has effects. */
static int open_regular(const char *path)
{
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static void add_once(GPtrArray *list, struct binary *binary)
{
	if (!g_ptr_array_find(list, binary, NULL))
		g_ptr_array_add(list, binary);
}

/* Adds the file at @source, which is @path below @root, if it is a program or library. */
static bool add_from(struct programs *programs, GPtrArray *list, const char *source,
		     const char *root, const char *path)
{
	struct binary *binary = NULL;
	struct stat file;

	if (stat(source, &file))
		return false;
	for (size_t i = 0; !binary && i < programs->opened->len; i++) {
		struct binary *known = programs->opened->pdata[i];

		if (known->device == file.st_dev && known->inode == file.st_ino)
			binary = known;
	}
	if (!binary)
		binary = binary_open(open_regular(source), root, path);
	if (!binary)
		return false;
	add_once(programs->opened, binary);
	add_once(list, binary);
	return true;
}

static bool add_path(struct programs *programs, GPtrArray *list, const char *path)
{
	g_autofree char *real = path ? realpath(path, NULL) : NULL;

	return real && add_from(programs, list, real, "", real);
}

static void add_word(struct programs *programs, const char *word);

/* A script often finds its program beside itself, by a path that only the shell can expand. */
static void add_words(struct programs *programs, const char *line, const char *folder)
{
	g_auto(GStrv) words = g_strsplit_set(line, SHELL_SEPARATORS "\n", 0);

	for (char **word = words; *word; word++) {
		g_autofree char *beside = folder && strchr(*word, '/') ?
						  g_build_filename(folder, basename(*word), NULL) :
						  NULL;

		add_word(programs, *word);
		if (beside && !g_file_test(*word, G_FILE_TEST_EXISTS))
			add_word(programs, beside);
	}
}

/* Of a script in another language, only the interpreter is known. */
static void add_script(struct programs *programs, const char *path)
{
	g_autofree char *text = g_malloc0(SCRIPT_BYTES + 1), *folder = g_path_get_dirname(path);
	int fd = open_regular(path);
	g_auto(GStrv) lines = NULL;
	bool is_shell;

	if (fd < 0)
		return;
	if (read(fd, text, SCRIPT_BYTES) > 0 &&
	    (g_str_has_prefix(text, "#!") || g_str_has_suffix(path, ".sh")))
		lines = g_strsplit(text, "\n", 0);
	close(fd);
	if (!lines || !*lines || g_hash_table_size(programs->scripts) == MAX_SCRIPTS ||
	    !g_hash_table_add(programs->scripts, g_strdup(path)))
		return;
	is_shell = g_str_has_suffix(path, ".sh") || g_regex_match_simple("sh\\b", *lines, 0, 0);
	if (g_str_has_prefix(text, "#!"))
		add_words(programs, *lines + 2, NULL);
	for (char **line = lines; is_shell && *line; line++) {
		if (*g_strchug(*line) != '#')
			add_words(programs, *line, folder);
	}
}

static void add_word(struct programs *programs, const char *word)
{
	g_autofree char *found = *word && !strchr(word, '/') ? g_find_program_in_path(word) : NULL;

	if (*word && !add_path(programs, programs->list, found ?: word))
		add_script(programs, found ?: word);
}

bool programs_add_command(struct programs *programs, char *const *command)
{
	g_autofree char *path = g_find_program_in_path(*command);

	if (!path)
		return false;
	if (add_path(programs, programs->list, path))
		programs->command = programs->list->pdata[0];
	else
		add_script(programs, path);
	while (*++command) {
		add_word(programs, *command);
		if (strpbrk(*command, SHELL_SEPARATORS "\n"))
			add_words(programs, *command, NULL);
	}
	return true;
}

static bool is_same_file(const char *one, const char *other)
{
	struct stat a, b;

	return !stat(one, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static char *without_deleted(const char *path)
{
	return g_strndup(path,
			 strlen(path) - (g_str_has_suffix(path, DELETED) ? strlen(DELETED) : 0));
}

/* map_files reaches a file that was replaced meanwhile, but is for the privileged. */
static void add_mapping(struct programs *programs, pid_t pid, const char *root, const char *line)
{
	g_autofree char *link = NULL, *path = NULL, *rooted = NULL;
	const char *name = strchr(line, '/');
	g_auto(GStrv) fields = g_strsplit(line, " ", 3);
	char *end;
	uint64_t first = strtoull(line, &end, 16), last = strtoull(end + !!*end, NULL, 16);

	if (!name || g_strv_length(fields) < 3 || !strchr(fields[1], 'x'))
		return;
	link = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, first, last);
	path = without_deleted(name);
	rooted = g_strconcat(root, name, NULL);
	if (!add_from(programs, programs->libraries, link, root, path))
		add_from(programs, programs->libraries, rooted, root, path);
}

int programs_add_process(struct programs *programs, pid_t pid)
{
	g_autofree char *exe = g_strdup_printf("/proc/%d/exe", pid);
	g_autofree char *maps = g_strdup_printf("/proc/%d/maps", pid);
	g_autofree char *name = NULL, *path = NULL, *text = NULL;
	char *root = g_strdup_printf("/proc/%d/root", pid);
	g_auto(GStrv) lines = NULL;

	g_ptr_array_add(programs->roots, root);
	programs->has_libraries = true;
	if (access(exe, R_OK))
		return -errno;
	name = g_file_read_link(exe, NULL);
	if (!name || !g_file_get_contents(maps, &text, NULL, NULL))
		return -ESRCH;
	if (is_same_file(root, "/"))
		*root = '\0';
	path = without_deleted(name);
	if (!add_from(programs, programs->list, exe, root, path))
		return -ENOEXEC;
	lines = g_strsplit(text, "\n", 0);
	for (char **line = lines; *line; line++)
		add_mapping(programs, pid, root, *line);
	return 0;
}

/* The paths in lines such as "libm.so.6 => /lib/libm.so.6 (0x7f00)", which @argv prints. */
static GStrv listed_paths(const char *const *argv)
{
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
	g_autofree char *output = NULL;
	g_auto(GStrv) lines = NULL;

	g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output,
		     NULL, NULL, NULL);
	lines = g_strsplit(output ?: "", "\n", 0);
	for (char **line = lines; *line; line++) {
		char *arrow = strstr(*line, " => "), *address = g_strrstr(*line, " (0x");

		if (address)
			*address = '\0';
		if (**line == '\t' && strchr(*line, '/'))
			g_strv_builder_add(paths, arrow ? arrow + strlen(" => ") : *line + 1);
	}
	return g_strv_builder_end(paths);
}

/* A file that an argument names may be mere data, and must not get to run any code. */
static bool may_ask_loader(const struct programs *programs, const struct binary *binary)
{
	Dl_info own;

	if (!binary->interpreter || !binary->is_native)
		return false;
	return binary == programs->command ||
	       (!binary->has_auditor && !access(binary->path, X_OK) &&
		dladdr((void *)getauxval(AT_BASE), &own) &&
		is_same_file(own.dli_fname, binary->interpreter));
}

const GPtrArray *programs_libraries(struct programs *programs)
{
	for (size_t i = 0; !programs->has_libraries && i < programs->list->len; i++) {
		const struct binary *binary = programs->list->pdata[i];
		const char *const argv[] = { binary->interpreter, "--list", binary->path, NULL };
		g_auto(GStrv) paths = may_ask_loader(programs, binary) ? listed_paths(argv) : NULL;

		for (char **path = paths; path && *path; path++)
			add_path(programs, programs->libraries, *path);
	}
	programs->has_libraries = true;
	for (size_t i = 0; i < programs->list->len; i++)
		g_ptr_array_remove(programs->libraries, programs->list->pdata[i]);
	return programs->libraries;
}

/* What follows the name may be ".so", or a version. */
static bool is_called(const char *file, const char *name)
{
	for (int tries = 0; file && tries < 2; tries++) {
		const char *rest = g_str_has_prefix(file, name) ? file + strlen(name) : NULL;

		if (rest && (!*rest || g_str_has_prefix(rest, ".so") ||
			     (strchr(".-", *rest) && g_ascii_isdigit(rest[1]))))
			return true;
		file = g_str_has_prefix(file, "lib") ? file + strlen("lib") : NULL;
	}
	return false;
}

static void find_among(GPtrArray *found, const GPtrArray *list, const char *name)
{
	g_autofree char *path = g_canonicalize_filename(name, NULL);

	for (size_t i = 0; i < list->len; i++) {
		struct binary *binary = list->pdata[i];

		if (strchr(name, '/') ? !strcmp(binary->path, path) :
					is_called(basename(binary->path), name) ||
						is_called(binary->soname, name))
			add_once(found, binary);
	}
}

static void find_in_folder(struct programs *programs, GPtrArray *found, const char *folder,
			   const char *name)
{
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
	const char *entry;

	while (entries && (entry = g_dir_read_name(entries))) {
		g_autofree char *path = is_called(entry, name) ?
						g_build_filename(folder, entry, NULL) :
						NULL;

		add_path(programs, found, path);
	}
}

static void find_near(struct programs *programs, GPtrArray *found, const struct binary *binary,
		      const char *name)
{
	g_autofree char *origin = g_path_get_dirname(binary->path);
	g_autoptr(GString) runpath = g_string_new(binary->runpath);
	g_auto(GStrv) folders = NULL;

	g_string_replace(runpath, "${ORIGIN}", origin, 0);
	g_string_replace(runpath, "$ORIGIN", origin, 0);
	folders = g_strsplit(runpath->str, ":", 0);
	for (char **folder = folders; *folder; folder++)
		find_in_folder(programs, found, *folder, name);
	find_in_folder(programs, found, origin, name);
}

/* Our own search path is LD_LIBRARY_PATH and the system's folders, but not the cache. */
static void find_installed(struct programs *programs, GPtrArray *found, const char *name)
{
	g_auto(GStrv) cached = listed_paths((const char *[]){ "/sbin/ldconfig", "-p", NULL });
	void *self = dlopen(NULL, RTLD_LAZY);
	g_autofree Dl_serinfo *search = NULL;
	Dl_serinfo size;

	for (char **path = cached; *path; path++) {
		if (is_called(basename(*path), name))
			add_path(programs, found, *path);
	}
	if (dlinfo(self, RTLD_DI_SERINFOSIZE, &size))
		return;
	search = g_malloc0(MAX(size.dls_size, sizeof(size)));
	*search = size;
	if (dlinfo(self, RTLD_DI_SERINFO, search))
		return;
	for (unsigned int i = 0; i < search->dls_cnt; i++)
		find_in_folder(programs, found, search->dls_serpath[i].dls_name, name);
}

static void find_by_path(struct programs *programs, GPtrArray *found, const char *path)
{
	for (size_t i = 0; *path == '/' && i < programs->roots->len; i++) {
		const char *root = programs->roots->pdata[i];
		g_autofree char *rooted = g_strconcat(root, path, NULL);

		if (*root)
			add_from(programs, found, rooted, root, path);
	}
	if (!found->len)
		add_path(programs, found, path);
}

GPtrArray *programs_find(struct programs *programs, const char *name)
{
	GPtrArray *found = g_ptr_array_new();
	g_autofree char *program = NULL;

	find_among(found, programs->list, name);
	if (!strchr(name, '/') || programs->roots->len)
		find_among(found, programs_libraries(programs), name);
	if (found->len)
		return found;
	if (strchr(name, '/')) {
		find_by_path(programs, found, name);
		return found;
	}
	/* Nothing tells which one the program will load, and a probe in another does no harm. */
	for (size_t i = 0; i < programs->list->len; i++)
		find_near(programs, found, programs->list->pdata[i], name);
	find_in_folder(programs, found, ".", name);
	find_installed(programs, found, name);
	program = g_find_program_in_path(name);
	add_path(programs, found, program);
	return found;
}
