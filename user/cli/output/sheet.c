// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "output/sheet.h"

static void add_cell(struct sheet *sheet, struct sheet_cell cell)
{
	sheet->cells = xgrow(sheet->cells, &sheet->capacity, sheet->nr_cells, sizeof(cell));
	sheet->cells[sheet->nr_cells++] = cell;
}

void sheet_take(struct sheet *sheet, char *text)
{
	add_cell(sheet, (struct sheet_cell){ SHEET_TEXT, NAN, text });
}

void sheet_text(struct sheet *sheet, const char *text)
{
	sheet_take(sheet, text ? g_strdup(text) : NULL);
}

void sheet_number(struct sheet *sheet, enum sheet_style style, long double number)
{
	add_cell(sheet, (struct sheet_cell){ style, isfinite(number) ? number : NAN });
}

void sheet_id(struct sheet *sheet, int id)
{
	sheet_number(sheet, SHEET_ID, id == ID_NA ? NAN : (long double)id);
}

void sheet_free(struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->nr_cells; i++)
		free(sheet->cells[i].text);
	free(sheet->cells);
}

size_t sheet_rows(const struct sheet *sheet)
{
	return sheet->nr_cells / sheet->nr_columns;
}

const struct sheet_cell *sheet_cell(const struct sheet *sheet, size_t row, size_t column)
{
	return &sheet->cells[row * sheet->nr_columns + column];
}

bool sheet_shows(const struct sheet *sheet, size_t column, size_t rows)
{
	for (size_t row = 0; sheet->columns[column].title && row < rows; row++) {
		const struct sheet_cell *cell = sheet_cell(sheet, row, column);

		if (cell->text ? *cell->text : !isnan(cell->number))
			return true;
	}
	return false;
}

static bool is_whole(enum sheet_style style)
{
	return style == SHEET_ID || style == SHEET_COUNT || style == SHEET_COUNT_CHANGE;
}

const char *sheet_plain(char buffer[NUMBER_SIZE], const struct sheet_cell *cell)
{
	if (isnan(cell->number) || fabsl(cell->number) > 1e30)
		return NULL;
	if (!is_whole(cell->style))
		return number_ratio(buffer, (double)cell->number);
	snprintf(buffer, NUMBER_SIZE, "%.0Lf", roundl(cell->number) + 0);
	return buffer;
}

char *sheet_readable(const struct sheet_cell *cell)
{
	bool is_change = cell->style >= SHEET_COUNT_CHANGE && cell->number > 0;
	const char *sign = cell->number < 0 ? "-" : is_change ? "+" : "";
	long double size = fabsl(cell->number);
	char buffer[NUMBER_SIZE];

	if (cell->style == SHEET_TEXT)
		return g_strdup(cell->text ? cell->text : "");
	if (isnan(size))
		return g_strdup(cell->style == SHEET_ID ? "" : "NA");
	if (cell->style == SHEET_ID)
		return g_strdup_printf("%.0Lf", size);
	if (is_whole(cell->style))
		return g_strdup_printf("%s%s", sign,
				       number_grouped(buffer,
						      (uint64_t)fminl(roundl(size), UINT64_MAX)));
	if (cell->style == SHEET_RATIO || cell->style == SHEET_RATIO_CHANGE)
		return g_strdup_printf("%s%.4Lf", sign, size);
	if (size > 0 && size < 0.005)
		return g_strdup_printf("%s<0.01%%", sign);
	return g_strdup_printf("%s%.*Lf%%", sign, cell->style == SHEET_PERCENT && size >= 1 ? 1 : 2,
			       size);
}
