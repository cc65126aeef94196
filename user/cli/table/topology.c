// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <unistd.h>

#include "lib/ranges.h"
#include "lib/sysfile.h"
#include "table/topology.h"

#define TOPOLOGY SYS_CPUS "/cpu%d/topology/%s"
#define CACHE	 SYS_CPUS "/cpu%d/cache/index%d/%s"

/* Frees @text. */
static int id_in(char *text)
{
	return text ? (int)sysfile_number(text, 10) : ID_NA;
}

static char *node_name(int cpu)
{
	g_autofree char *path = g_strdup_printf(SYS_CPUS "/cpu%d", cpu);
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
	const char *entry;
	uint64_t node;

	while (folder && (entry = g_dir_read_name(folder))) {
		if (g_str_has_prefix(entry, "node") && parse_u64(entry + strlen("node"), &node))
			return g_strconcat("N", entry + strlen("node"), NULL);
	}
	return g_strdup("N0");
}

/* A cache goes by the first of its CPUs. A @wanted of 0 is the last level. */
static char *cache_name(int cpu, const char *die, int wanted)
{
	int level, best = 0, first = ID_NA;

	for (int index = 0; (level = id_in(sysfile_line(CACHE, cpu, index, "level"))) > 0;
	     index++) {
		if (level > best && (!wanted || level == wanted)) {
			best = level;
			first = id_in(sysfile_line(CACHE, cpu, index, "shared_cpu_list"));
		}
	}
	return g_strdup_printf("%s-L%d-ID%d", die, wanted ?: best, first);
}

static char *read_name(int cpu, enum topology_unit unit)
{
	int socket = id_in(sysfile_line(TOPOLOGY, cpu, "physical_package_id"));
	int core = id_in(sysfile_line(TOPOLOGY, cpu, "core_id"));
	int die_id = id_in(sysfile_line(TOPOLOGY, cpu, "die_id"));
	g_autofree char *die = g_strdup_printf("S%d-D%d", socket, MAX(die_id, 0));

	if (core == ID_NA)
		return g_strdup_printf("CPU%d", cpu);
	switch (unit) {
	case UNIT_CORE:
		/* A device tree numbers the cores of each cluster from 0. */
		if (!access("/sys/firmware/devicetree/base/cpus/cpu-map", F_OK))
			core = id_in(sysfile_line(TOPOLOGY, cpu, "thread_siblings_list"));
		return g_strdup_printf("%s-C%d", die, core);
	case UNIT_SOCKET:
		return g_strdup_printf("S%d", socket);
	case UNIT_DIE:
		return g_steal_pointer(&die);
	case UNIT_CLUSTER:
		return g_strdup_printf("%s-CLS%d", die,
				       id_in(sysfile_line(TOPOLOGY, cpu, "cluster_id")));
	case UNIT_NODE:
		return node_name(cpu);
	default:
		return cache_name(cpu, die, (int)unit - UNIT_CACHE);
	}
}

/* Read once, since a CPU that goes offline loses its topology. */
static const char *name_of(int cpu, enum topology_unit unit)
{
	static GHashTable *known;
	void *key = GINT_TO_POINTER(cpu * (UNIT_L4 + 1) + unit);

	if (!known)
		known = g_hash_table_new(NULL, NULL);
	if (!g_hash_table_contains(known, key))
		g_hash_table_insert(known, key, read_name(cpu, unit));
	return g_hash_table_lookup(known, key);
}

static int by_keys_and_name(const struct table *table, size_t a, size_t b, const void *arg)
{
	for (int column = 0; column < table->nr_columns; column++) {
		int order = COMPARE(table_get(table, a, column), table_get(table, b, column));

		if (order && table->columns[column].merge == MERGE_KEY)
			return order;
	}
	return strverscmp(table->rows[a].name, table->rows[b].name);
}

/* Turns the sorted rows of one unit, from @first on, into rows of @kind. Returns their end. */
static size_t relabel(struct table *table, size_t first, enum row_kind kind)
{
	int column = table_add_column(table, CPUS_COLUMN, COLUMN_TEXT, MERGE_SAME);
	g_autoptr(GArray) cpus = g_array_new(false, false, sizeof(uint32_t));
	g_autofree char *list = NULL;
	size_t end;

	for (end = first; end < table->nr_rows && !by_keys_and_name(table, first, end, NULL); end++)
		g_array_append_val(cpus, table->rows[end].cpu);
	list = xcheck(ranges_text((uint32_t *)cpus->data, cpus->len));
	for (size_t row = first; row < end; row++) {
		table->rows[row].kind = kind;
		table_set_text(table, row, column, list);
	}
	return end;
}

struct table *topology_group(const struct table *table, enum topology_unit unit)
{
	g_autoptr(table_t) cpus = table_group(table, BY_CPU);
	enum row_kind kind = unit == UNIT_CORE ? ROW_CORE : ROW_NAME;

	for (struct row *row = cpus->rows; row < cpus->rows + cpus->nr_rows; row++)
		row->name = table_intern(cpus, name_of(row->cpu, unit));
	table_sort_by(cpus, by_keys_and_name, NULL);
	for (size_t row = 0; row < cpus->nr_rows;)
		row = relabel(cpus, row, unit == UNIT_SOCKET ? ROW_SOCKET : kind);
	return table_group(cpus, BY_NAME);
}

size_t topology_nr_cpus(const struct table *table, size_t row)
{
	const char *list = table_get_text(table, row, table_find_column(table, CPUS_COLUMN));
	g_autofree unsigned int *cpus = NULL;
	size_t count = 0;

	parse_cpu_list(list ?: "", &cpus, &count);
	return count;
}
