/* The flags of the commands. Those of an estimator come from its table of parameters. */
#ifndef JUML_CLI_FLAGS_H
#define JUML_CLI_FLAGS_H

#include "usage/choices.h"

#include <juml/estimator.h>

/* In the order of the help. */
typedef enum flag_id {
    FLAG_LABELS,
    FLAG_IGNORE_LABEL,
    FLAG_WEIGHTS,
    FLAG_GRID,
    FLAG_N_ITER,
    FLAG_SCORING,
    FLAG_FOLDS,
    FLAG_SPLIT,
    FLAG_GROUPS,
    FLAG_BLOCK_SIZE,
    FLAG_SEARCH_SEED,
    FLAG_WARM_START,
    FLAG_TOPOLOGY,
    FLAG_HOSTS,
    FLAG_CORES,
    FLAG_TRAFFIC,
    FLAG_SEED,
    FLAG_EFFORT,
    FLAG_RANKFILE,
    FLAG_HOSTFILE,
    FLAG_LINK_BUDGET,
    FLAG_BANDWIDTH,
    FLAG_LATENCY,
    FLAG_MODEL,
    FLAG_OUTPUT,
    FLAG_PROBABILITIES,
    FLAG_CORE,
    FLAG_SUMMARY,
    FLAG_PICTURE,
    FLAG_REPORT,
    FLAG_CHECKPOINT,
    FLAG_CHECKPOINT_EVERY,
    FLAG_TIME_LIMIT,
    FLAG_LARGEST,
    FLAG_EXPORT_OMPI,
    FLAG_COMMUTATIVE,
    FLAG_BY,
    FLAG_BACKENDS,
    FLAG_PROBE,
    FLAG_STACK,
    FLAG_FEATURE_AXIS,
    FLAG_WHERE,
    FLAG_MISSING,
    FLAG_HEADER,
    FLAG_SEPARATOR,
    FLAG_DECIMAL,
    FLAG_BACKEND,
    FLAG_RANK_WEIGHTS,
    FLAG_THREADS,
    FLAG_MEMORY,
    FLAG_TUNING,
    FLAG_PLUGIN,
    FLAG_PROFILE,
    FLAG_TRAFFIC_OUT,
    FLAG_FORCE,
    FLAG_QUIET,
    FLAG_JSON,
    FLAG_COUNT
} flag_id;

/* A list of flags, in any order. FLAG_COUNT ends it. */
#define FLAG_LIST(...) ((const flag_id[]){__VA_ARGS__, FLAG_COUNT})

bool flag_is_in(const flag_id *list, flag_id id);

/* Those of every command that reads DATA, and those of every command. */
extern const flag_id *const data_flags, *const common_flags;

typedef struct flag {
    const char *name;
    const char *value; /* a placeholder, or all its words, as in "yes|no"; NULL for a switch */
    bool repeats;
    const char *help;
} flag;

extern const flag flags[FLAG_COUNT];

/* Returned by value, so that a call can stand among printf's arguments. */
typedef struct flag_name {
    char text[LONGEST_CHOICE];
} flag_name;

/* "--n-clusters" for n_clusters. */
flag_name parameter_flag(const juml_parameter *parameter);

/* "-k" for n_clusters; NULL for most. */
const char *parameter_alias(const juml_parameter *parameter);

/* The index of the parameter with that flag or alias; -1 if there is none, or no algorithm. */
int parameter_of_flag(const juml_algorithm *algorithm, const char *name);

#endif
