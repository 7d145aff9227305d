/* The table of commands. Each is defined in the file of its name. */
#ifndef JUML_CLI_COMMANDS_H
#define JUML_CLI_COMMANDS_H

#include "choices.h"

struct job;

/* What stands before the DATA. */
typedef enum subject { SUBJECT_NONE, SUBJECT_ESTIMATOR, SUBJECT_MODEL } subject;

typedef struct command {
    const char *name;
    const char *usage; /* what follows the name */
    const char *summary;
    subject subject;
    uint64_t flags; /* besides the common ones */

    /* COLLECTIVE; the caller agrees on the outcome and prints the report. */
    juml_status (*run)(struct job *job);
} command;

extern const command fit_command, predict_command, score_command, search_command, sort_command,
    convert_command, info_command;

/* NULL past the end, and for an unknown name. */
const command *command_at(int index);
const command *command_find(const char *name);

void choices_add_commands(choices *list);

#endif
