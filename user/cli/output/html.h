/* SPDX-License-Identifier: GPL-2.0-only */
/* One page that needs no other file and runs no script. All text is escaped here. */
#ifndef CLI_HTML_H
#define CLI_HTML_H

#include "output/format.h"

void html_text(FILE *page, const char *text);
void html_element(FILE *page, const char *tag, const char *text);

/* As in struct format. The title starts the page. */
void html_say(FILE *page, enum line_role role, const char *text);
void html_show(FILE *page, const struct shown_column *columns, size_t count, size_t rows);
void html_end(FILE *page, char *const *notes);

#endif
