/* The table of commands. Each is defined in commands/, in the file of its name. */
#ifndef JUML_CLI_COMMANDS_H
#define JUML_CLI_COMMANDS_H

#include "usage/flags.h"

#include <jansson.h>

struct job;

/* What stands before the DATA. A command about the machine takes no DATA. */
typedef enum subject { SUBJECT_NONE, SUBJECT_ESTIMATOR, SUBJECT_MODEL, SUBJECT_MACHINE } subject;

typedef struct command {
    const char *name;
    const char *usage; /* what follows the name */
    const char *summary;
    subject subject;
    const flag_id *flags; /* besides the common ones */
    const flag *reworded; /* NULL, or FLAG_COUNT flags; those with a name stand in for the usual ones */

    /* COLLECTIVE; the caller agrees on the outcome and prints the report. */
    juml_status (*run)(struct job *job);
    void (*summarise)(json_t *report); /* NULL for summary_print() */
} command;

extern const command fit_command, predict_command, score_command, search_command, sort_command,
    convert_command, info_command, tune_command, doctor_command, map_command;

/* NULL past the end, and for an unknown name. */
const command *command_at(int index);
const command *command_find(const char *name);

bool command_takes(const command *self, flag_id id);

/* A flag as the command words it. */
const flag *command_flag(const command *self, flag_id id);

void choices_add_commands(choices *list);

#endif
