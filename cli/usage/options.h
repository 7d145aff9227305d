/* What the common flags ask of the library. */
#ifndef JUML_CLI_OPTIONS_H
#define JUML_CLI_OPTIONS_H

#include "usage/arguments.h"

#include <juml/files.h>

typedef struct options {
    int threads;    /* 0 for the default */
    int64_t memory; /* 0 for the default */
    bool skips_missing;
    juml_open_options tables; /* how every table is read */
} options;

juml_status options_read(const arguments *parsed, options *chosen);

/* A flag's whole number, from `least` up. `count` stays as it is if the flag was not given. */
juml_status options_read_count(const arguments *parsed, flag_id id, int64_t least, int64_t *count);

#endif
