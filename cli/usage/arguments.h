/* A command line, sorted into its parts. Nothing here looks at a file or needs MPI. */
#ifndef JUML_CLI_ARGUMENTS_H
#define JUML_CLI_ARGUMENTS_H

#include "usage/commands.h"
#include "usage/flags.h"

typedef enum request { REQUEST_RUN, REQUEST_HELP, REQUEST_VERSION } request;

typedef struct word_list {
    const char **items;
    int count;
} word_list;

typedef struct arguments {
    request request;
    const command *command;          /* what to run, or to explain; NULL for the general help */
    const juml_algorithm *algorithm; /* the subject, if that is an estimator */
    const char *model;               /* the subject, if that is a model */
    word_list data;
    word_list values[FLAG_COUNT]; /* a switch has one empty value */
    const char **parameters;      /* in the order of the algorithm's table; NULL where none was given */
} arguments;

/* Any failure but a lack of memory is JUML_ERROR_ARGUMENT. */
juml_status arguments_parse(int count, char *const *words, arguments *parsed);

/* NULL if the flag was not given. */
const char *argument(const arguments *parsed, flag_id id);

#endif
