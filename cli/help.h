/* The help, made from the tables of commands, flags and parameters. */
#ifndef JUML_CLI_HELP_H
#define JUML_CLI_HELP_H

#include "arguments.h"

void help_print(const arguments *parsed);

#endif
