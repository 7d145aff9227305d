/* The parts of a page that stands alone: no script, and nothing to fetch. Every value from a report is
 * written as text. */
#ifndef JUML_CLI_HTML_H
#define JUML_CLI_HTML_H

#include <juml/status.h>

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* Markup. A failure stays with the stream, for its owner to find. */
void html(FILE *page, const char *format, ...) JUML_PRINTF(2);

void html_text(FILE *page, const char *text);

/* A string, a number or a list of those. */
void html_value(FILE *page, const json_t *value);

/* Up to and including the opening of the body. */
void html_begin(FILE *page, const char *title);

/* Rows of values, of which the first is the heading. Row `marked` stands out. */
void html_table(FILE *page, const json_t *rows, size_t marked);

/* A list of numbers against their places from 1. */
void html_curve(FILE *page, const json_t *values, const char *x_name, const char *y_name);

void html_picture(FILE *page, const uint8_t *png, int64_t size, const char *description);

#endif
