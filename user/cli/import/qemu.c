// SPDX-License-Identifier: GPL-2.0-only
/* QEMU's insn plugin: "cpu N insns: X" lines and "total insns: X", or only "insns: X". */
#include "import/format.h"

/* Returns the count's text, or NULL if @line is something else. */
static char *parse_line(const char *line, int *cpu)
{
	const char *rest;

	*cpu = ID_NA;
	line = skip_blanks(line);
	rest = after(line, "cpu ");
	if (rest && scan_id(&rest, cpu))
		line = skip_blanks(rest);
	else if (after(line, "total "))
		line = after(line, "total ");
	rest = after(line, "insns:");
	return rest && is_digit(*skip_blanks(rest)) ? skip_blanks(rest) : NULL;
}

static bool qemu_probe(const char *line)
{
	int cpu;

	return parse_line(line, &cpu);
}

static void qemu_read(struct importer *importer)
{
	bool in_run = false, wanted = false;
	uint64_t sum = 0;
	char *line;

	importer->table->meta.source = "qemu";
	while ((line = import_line(importer))) {
		struct row fields = import_fields(ROW_CPU, NULL);
		char *text = parse_line(line, &fields.cpu);
		uint64_t count;

		if (!text)
			continue;
		count = import_count(importer, trim(text), "insns");
		if (!in_run) {
			wanted = import_next_run(importer);
			sum = 0;
		}
		if (in_run && fields.cpu == ID_NA) {
			if (count != sum)
				import_fail(importer, NULL,
					    "the total is %" PRIu64
					    ", but the CPUs add up to %" PRIu64,
					    count, sum);
		} else if (wanted) {
			if (fields.cpu == ID_NA)
				fields.kind = ROW_TOTAL;
			import_add(importer, import_row(importer, fields, 0), COL_INSTR, count);
		}
		importer->is_whole = in_run && fields.cpu == ID_NA;
		sum += count;
		in_run = fields.cpu != ID_NA;
	}
	if (in_run)
		import_fail(importer, NULL, "the file ends before 'total insns'; it is cut short");
}

const struct import_format qemu_import = { "qemu", qemu_probe, qemu_read };
