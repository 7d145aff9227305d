/* Prints the values of a report for people. */
#ifndef JUML_CLI_TABLE_H
#define JUML_CLI_TABLE_H

#include <jansson.h>

/* A number or a switch as people read it; anything else is a dash. */
typedef struct spelled_value {
    char text[32];
} spelled_value;

spelled_value spell_value(const json_t *value);

/* A string or a number; anything else is a dash. Returns the width. */
int print_value(const json_t *value);

/* A list of rows, each a list of up to MOST_TABLE_COLUMNS values. Text in the first column stands left. */
enum { MOST_TABLE_COLUMNS = 24 };
void print_table(const json_t *rows);

#endif
