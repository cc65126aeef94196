// SPDX-License-Identifier: GPL-2.0-only
#include "output/chart.h"
#include "output/format.h"

/* The picture, and the margins around its plot. */
#define WIDTH  820
#define HEIGHT 340
#define LEFT   70
#define RIGHT  24
#define TOP    12
#define BOTTOM 46
#define TICKS  6

/* A logarithmic axis holds exponents. */
struct axis {
	double low, high, step;
	bool logarithmic;
	bool has_zero; /* its first tick stands for 0, which has no logarithm */
};

struct range {
	double low, high; /* of the values above 0 */
	bool has_zero;
};

struct chart_item *chart_add(struct chart *chart, char *label)
{
	chart->items = g_renew(struct chart_item, chart->items, chart->count + 1);
	chart->items[chart->count] = (struct chart_item){ .label = label };
	return &chart->items[chart->count++];
}

void chart_point(struct chart *chart, char *label, size_t series, double x, double y)
{
	if (isfinite(x + y) && x >= 0 && y >= 0)
		*chart_add(chart, label) = (struct chart_item){ label, x, y, .series = series,
								.is_point = true };
	else
		g_free(label);
}

static void chart_free(struct chart *chart)
{
	for (size_t i = 0; i < chart->count; i++)
		g_free(chart->items[i].label);
	g_free(chart->items);
}

static size_t count_series(const struct chart *chart)
{
	size_t count = 0;

	while (count < CHART_SERIES && chart->series[count])
		count++;
	return count;
}

static void open_tag(FILE *page, const struct chart *chart, const char *tag, size_t series)
{
	if (chart->grey_last && series + 1 == count_series(chart))
		fprintf(page, "<%s class=\"rest\"", tag);
	else
		fprintf(page, "<%s class=\"s%zu\"", tag, series);
}

static double sum_of(const struct chart_item *item)
{
	double sum = 0;

	for (size_t i = 0; i < CHART_SERIES; i++)
		sum += fmax(item->parts[i], 0);
	return sum;
}

static double largest_sum(const struct chart *chart)
{
	double largest = 0;

	for (size_t i = 0; i < chart->count; i++)
		largest = fmax(largest, sum_of(&chart->items[i]));
	return largest;
}

static bool has_series(const struct chart *chart, size_t series)
{
	for (const struct chart_item *item = chart->items; item < chart->items + chart->count;
	     item++) {
		if (item->is_point ? item->series == series : item->parts[series] > 0)
			return true;
	}
	return false;
}

static void open_figure(FILE *page, const struct chart *chart)
{
	html_text(page, "<figure>\n<figcaption>", chart->title,
		  "</figcaption>\n<p class=\"legend\">");
	for (size_t series = 0; series < count_series(chart); series++) {
		if (!has_series(chart, series))
			continue;
		fputs("<span>", page);
		open_tag(page, chart, "i", series);
		html_text(page, "></i>", chart->series[series], "</span>");
	}
	fputs("</p>\n", page);
}

static void put_tip(FILE *page, const struct chart *chart, const struct chart_item *item,
		    size_t series)
{
	char buffer[NUMBER_SIZE];

	html_text(page, "", item->label, ", ");
	html_text(page, "", chart->series[series], "");
	fprintf(page, ": %s", number_short(buffer, item->parts[series]));
}

static void put_bar(FILE *page, const struct chart *chart, const struct chart_item *item,
		    double largest)
{
	char buffer[NUMBER_SIZE];

	html_text(page, "<div class=\"label\">", item->label, "</div><div class=\"bar\">");
	for (size_t series = 0; series < count_series(chart); series++) {
		if (!(item->parts[series] > 0))
			continue;
		open_tag(page, chart, "i", series);
		fprintf(page, " style=\"width:%.3f%%\" title=\"",
			100 * item->parts[series] / largest);
		put_tip(page, chart, item, series);
		fputs("\"></i>", page);
	}
	fprintf(page, "</div><div class=\"sum\">%s</div>\n", number_short(buffer, sum_of(item)));
}

void chart_bars(FILE *page, struct chart *chart)
{
	double largest = largest_sum(chart);

	if (page && largest > 0) {
		open_figure(page, chart);
		fputs("<div class=\"bars\">\n", page);
		for (size_t i = 0; i < chart->count; i++)
			put_bar(page, chart, &chart->items[i],
				chart->as_shares ? sum_of(&chart->items[i]) : largest);
		fputs("</div>\n</figure>\n", page);
	}
	chart_free(chart);
}

/* From 0 past @high, in steps of 1, 2 or 5 times a power of ten. */
static struct axis linear_axis(double high)
{
	double step = pow(10, floor(log10(high / TICKS))), steps = high / step / TICKS;

	step *= steps > 5 ? 10 : steps > 2 ? 5 : 2;
	return (struct axis){ 0, step * ceil(high / step), step };
}

static struct axis log_axis(const struct range *range)
{
	struct axis axis = { floor(log10(range->low)) - range->has_zero, ceil(log10(range->high)),
			     .logarithmic = true, .has_zero = range->has_zero };

	axis.high = fmax(axis.high, axis.low + 1);
	axis.step = ceil((axis.high - axis.low) / (2 * TICKS));
	return axis;
}

static double along(const struct axis *axis, double value)
{
	if (!value)
		return 0;
	return ((axis->logarithmic ? log10(value) : value) - axis->low) / (axis->high - axis->low);
}

static double x_of(const struct axis *axis, double value)
{
	return LEFT + (WIDTH - LEFT - RIGHT) * along(axis, value);
}

static double y_of(const struct axis *axis, double value)
{
	return HEIGHT - BOTTOM - (HEIGHT - TOP - BOTTOM) * along(axis, value);
}

static void put_ticks(FILE *page, const struct axis *axis, bool is_x)
{
	for (int i = 0; axis->low + i * axis->step <= axis->high + axis->step / 100; i++) {
		double value = axis->low + i * axis->step, at;
		char text[NUMBER_SIZE];

		if (axis->logarithmic)
			value = axis->has_zero && !i ? 0 : pow(10, value);
		at = is_x ? x_of(axis, value) : y_of(axis, value);
		if (value < 1000)
			snprintf(text, sizeof(text), "%g", value);
		else
			number_short(text, value);
		fprintf(page, "<line x1=\"%.1f\" x2=\"%.1f\" y1=\"%.1f\" y2=\"%.1f\"/>",
			is_x ? at : LEFT, is_x ? at : WIDTH - RIGHT, is_x ? TOP : at,
			is_x ? HEIGHT - BOTTOM : at);
		fprintf(page, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>\n",
			is_x ? at : LEFT - 6, is_x ? HEIGHT - BOTTOM + 17 : at + 4,
			is_x ? "middle" : "end", text);
	}
}

static void open_plot(FILE *page, const struct chart *chart, const struct axis *x,
		      const struct axis *y)
{
	open_figure(page, chart);
	fprintf(page, "<svg viewBox=\"0 0 %d %d\" role=\"img\">\n", WIDTH, HEIGHT);
	put_ticks(page, x, true);
	put_ticks(page, y, false);
	fprintf(page, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">", (LEFT + WIDTH - RIGHT) / 2,
		HEIGHT - 8);
	html_text(page, "", chart->x_title, "</text>");
	fprintf(page, "<text transform=\"translate(12 %d) rotate(-90)\" text-anchor=\"middle\">",
		(TOP + HEIGHT - BOTTOM) / 2);
	html_text(page, "", chart->y_title, "</text>\n");
}

static void put_column(FILE *page, const struct chart *chart, const struct chart_item *item,
		       const struct axis *x, const struct axis *y)
{
	double base = 0, width = x_of(x, item->y) - x_of(x, item->x);

	for (size_t series = 0; series < count_series(chart); series++) {
		double top = base + item->parts[series];

		if (!(top > base))
			continue;
		open_tag(page, chart, "rect", series);
		fprintf(page, " x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"><title>",
			x_of(x, item->x), y_of(y, top), width - (width > 5),
			y_of(y, base) - y_of(y, top));
		put_tip(page, chart, item, series);
		fputs("</title></rect>\n", page);
		base = top;
	}
}

void chart_timeline(FILE *page, struct chart *chart)
{
	double largest = largest_sum(chart);

	if (page && largest > 0) {
		struct axis x = linear_axis(chart->items[chart->count - 1].y);
		struct axis y = linear_axis(largest);

		open_plot(page, chart, &x, &y);
		for (size_t i = 0; i < chart->count; i++)
			put_column(page, chart, &chart->items[i], &x, &y);
		fputs("</svg>\n</figure>\n", page);
	}
	chart_free(chart);
}

static void put_series(FILE *page, const struct chart *chart, size_t series, const struct axis *x,
		       const struct axis *y, bool joined)
{
	g_autoptr(GString) points = g_string_new(NULL);

	for (const struct chart_item *item = chart->items; item < chart->items + chart->count;
	     item++) {
		double left = x_of(x, item->x), top = y_of(y, item->y);

		if (item->series != series)
			continue;
		open_tag(page, chart, "circle", series);
		fprintf(page, " cx=\"%.1f\" cy=\"%.1f\" r=\"4.5\">", left, top);
		html_text(page, "<title>", item->label, "</title>\n</circle>");
		if (joined)
			g_string_append_printf(points, "%s%.1f,%.1f", points->len ? " " : "", left,
					       top);
	}
	if (points->len) {
		open_tag(page, chart, "polyline", series);
		fprintf(page, " points=\"%s\"/>\n", points->str);
	}
}

static void widen(struct range *range, double value)
{
	range->has_zero |= !value;
	range->high = fmax(range->high, value);
	if (value)
		range->low = fmin(range->low, value);
}

void chart_points(FILE *page, struct chart *chart, bool diagonal)
{
	struct range xs = { INFINITY }, own_ys = { INFINITY }, *ys = diagonal ? &xs : &own_ys;

	for (size_t i = 0; i < chart->count; i++) {
		widen(&xs, chart->items[i].x);
		widen(ys, chart->items[i].y);
	}
	if (page && xs.high > 0 && ys->high > 0) {
		struct axis x = log_axis(&xs), y = log_axis(ys);

		open_plot(page, chart, &x, &y);
		if (diagonal)
			fprintf(page,
				"<line class=\"diagonal\" x1=\"%d\" y1=\"%d\" x2=\"%d\" y2=\"%d\"/>\n",
				LEFT, HEIGHT - BOTTOM, WIDTH - RIGHT, TOP);
		for (size_t series = 0; series < count_series(chart); series++)
			put_series(page, chart, series, &x, &y, !diagonal);
		fputs("</svg>\n</figure>\n", page);
	}
	chart_free(chart);
}
