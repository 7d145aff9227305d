/* The tuner: it times the methods of comm.h on the ranks of a context, and learns which to use where. */
#ifndef JUML_TUNE_H
#define JUML_TUNE_H

#include <juml/context.h>

typedef struct juml_tune_options {
    size_t size;     /* of this structure */
    double seconds;  /* what is not measured by then is filled in from models */
    int64_t largest; /* vector, in bytes; a rank needs about four times that */
    int least_ranks; /* communicators from this size up to the context's are tuned */

    /* Also time Open MPI's own algorithms, for juml_tune_export(). It must have been started with
     * coll_tuned_use_dynamic_rules set. Its ring allreduces are wrong for operations that do not commute, so
     * they are left out unless `all_commute`. */
    bool open_mpi, all_commute;
} juml_tune_options;

// clang-format off
#define JUML_TUNE_DEFAULTS {sizeof(juml_tune_options), 60, 16 << 20, 2, false, false}
// clang-format on

/* COLLECTIVE, on two ranks or more. The context follows the new profile from then on. The caller frees
 * its text, and may save that for juml_comm_load_tuning(). `options` may be NULL. */
JUML_API juml_status juml_tune(juml_context *context, const juml_tune_options *options, char **profile);

/* The library may add fields at the end. */
typedef struct juml_comparison {
    juml_collective collective;
    int64_t bytes; /* of the vector, or of an all-to-all's block */
    const char *method;
    int64_t segment;
    double mpi_seconds, tuned_seconds;
} juml_comparison;

typedef void juml_comparison_handler(void *user, const juml_comparison *comparison);

/* COLLECTIVE. Times the context's profile against MPI's own calls, on sizes that the tuner never measures. Of
 * the options it takes `seconds` and `largest`. */
JUML_API juml_status juml_tune_check(juml_context *context, const juml_tune_options *options,
                                     juml_comparison_handler *handler, void *user);

/* From the text of a profile that was made with `open_mpi`, that of a file for Open MPI's
 * coll_tuned_dynamic_rules_filename. The caller frees it. */
JUML_API juml_status juml_tune_export(const char *profile, char **rules);

#endif
