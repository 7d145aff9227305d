/* The help, made from the tables of commands, flags and parameters. */
#ifndef JUML_CLI_HELP_H
#define JUML_CLI_HELP_H

#include "usage/arguments.h"

enum { LONGEST_ENTRY = 512 };

/* What is typed, and what it means. */
typedef struct help_entry {
    char term[LONGEST_ENTRY];
    char description[LONGEST_ENTRY];
} help_entry;

extern const char help_about_data[];

help_entry help_on_flag(const flag *known);
help_entry help_on_parameter(const juml_parameter *parameter);

void help_print(const arguments *parsed);

#endif
