/* All that an algorithm needs; the built-in ones include nothing else.
 *
 * An algorithm is a constant descriptor. Validation, command-line flags, help, scaling, class labels, the
 * digest, saving and loading all come from its tables. Its functions run on every rank and may fail on any
 * one of them.
 *
 * Unless it is a transformer, it also gets the shared parameters `scale` and `pca`, and any that a later
 * library adds. It goes without one whose name its own tables use. */
#ifndef JUML_EXTENSION_H
#define JUML_EXTENSION_H

#include <juml/blocks.h>
#include <juml/density.h>
#include <juml/estimator.h>
#include <juml/memory.h>
#include <juml/network.h>
#include <juml/parallel.h>
#include <juml/sets.h>
#include <juml/trees.h>

/* Says how the descriptor and its tables are laid out. Later libraries read earlier layouts. */
#define JUML_EXTENSION_VERSION 1

/* --- Tables --- */

/* A parameter's value, within the bounds of its table entry. The library owns it, and may add fields at the
 * end. */
typedef struct juml_value {
    int word;        /* which of its words it is, or JUML_NO_WORD if it is a value of its type */
    int64_t integer; /* a switch is 0 or 1 */
    double real;
    int64_t rows, columns; /* a list is one row */
    double *numbers;
} juml_value;

#define JUML_NO_WORD (-1)

/* Declares a fitted array. An axis is "features", "classes" or the name of a whole-number parameter. The
 * first may also be "any": it starts with length 0, and the fit resizes it. */
typedef struct juml_state_entry {
    const char *name;
    juml_type type; /* JUML_FLOAT64 or JUML_INT64 */
    const char *axes[2];
} juml_state_entry;

/* NULL past the end. */
JUML_API const juml_state_entry *juml_algorithm_state(const juml_algorithm *algorithm, int index);

/* Declares a fitted dataset, for what no rank may hold whole. A saved one is part of the digest and of the
 * model's file, and is plain numbers: it has no text or missing values, and loses its column names and grid.
 * The others are by-products of a fit, which a loaded model lacks. */
typedef struct juml_dataset_entry {
    const char *name;
    bool is_saved;
} juml_dataset_entry;

/* --- The model --- */

typedef struct juml_model juml_model;

/* The columns that the algorithm sees, which the parameter `pca` makes fewer than the user's. */
JUML_API int64_t juml_model_features(const juml_model *model);
JUML_API int64_t juml_model_classes(const juml_model *model);

/* By position in the algorithm's tables. States start as zeros and must end the same on all ranks. */
JUML_API const juml_value *juml_model_parameter(const juml_model *model, int index);
JUML_API void *juml_model_state(const juml_model *model, int index);

/* The same by name; NULL if the algorithm has no such parameter. */
JUML_API const juml_value *juml_model_find_parameter(const juml_model *model, const char *name);

/* The length of a state's first axis, and a new one if that axis is "any". New places are zeros. The values
 * may move. */
JUML_API int64_t juml_model_length(const juml_model *model, int index);
JUML_API juml_status juml_model_resize(juml_model *model, int index, int64_t length);

/* For finish(). Replaces a word such as "auto" with the whole number that the fit took it for. */
JUML_API juml_status juml_model_set_int(juml_model *model, int parameter, int64_t value);

/* A fit must give the model each dataset of its table, in any shares. The model takes it over, and destroys
 * any that it replaces. A wrapped buffer is copied after finish(), and must last until release(). */
JUML_API void juml_model_keep(juml_model *model, int index, juml_dataset *dataset);

/* It stays the model's. NULL if the model lacks it. */
JUML_API juml_dataset *juml_model_dataset(const juml_model *model, int index);

/* --- The fit --- */

/* A fit in progress. The library owns it, and may add fields at the end. */
typedef struct juml_fitting {
    juml_context *context;
    juml_model *model;
    const juml_model *previous; /* for a warm start, of the same features and classes; else NULL */
    void *self;                 /* self_size zeroed bytes for the algorithm */

    juml_dataset *samples; /* checked, and scaled and projected if the user asked */
    juml_dataset *classes; /* a classifier's class number for each row */
    juml_dataset *targets; /* a regressor's values for each row; checked */
    int64_t rows;          /* those not left out; at least 1 */

    int64_t step;      /* the steps taken */
    int64_t max_steps; /* begin() may set it, for the progress handler */
    bool is_resumed;   /* a checkpoint will follow begin(), which may therefore skip a costly start */
} juml_fitting;

/* For begin(). Makes some bytes part of every checkpoint, beside the model's states. They must be the same on
 * all ranks and hold no pointer. They and the name must last until release(). */
JUML_API juml_status juml_fit_keep(juml_fitting *fit, const char *name, void *bytes, size_t size);

/* --- The descriptor --- */

/* Any function but begin() may be NULL. */
struct juml_algorithm {
    int version; /* JUML_EXTENSION_VERSION */
    const char *name;
    const char *summary;
    const char *class_names; /* in Python, with | between; NULL makes "nearest_mean" NearestMean */
    juml_kind kind;
    const juml_parameter *parameters; /* each table ends with an entry without a name */
    const juml_state_entry *states;
    const juml_dataset_entry *datasets;
    size_t self_size;
    int64_t max_features; /* wider samples are refused before they are read; 0 for no limit */
    bool warm_starts;     /* begin() heeds juml_fitting.previous */

    /* Only for an algorithm that cannot stream: the memory that it needs for each row, beside the row itself.
     * Samples that do not fit are then refused before they are read. */
    int64_t (*bytes_per_row)(int64_t features);

    /* A fit is begin(), step() until it is done on all ranks, and finish(); then release(), even after a
     * failure. */
    juml_status (*begin)(juml_fitting *fit);
    juml_status (*step)(juml_fitting *fit, bool *done);
    juml_status (*finish)(juml_fitting *fit);
    void (*release)(void *self);

    /* A fit that goes on from a checkpoint is begin(), which names what to keep; the return of those bytes;
     * resume(), which rebuilds the rest; and the remaining steps. Datasets are not kept, so finish() makes
     * them. An algorithm with steps and a `self` has checkpoints only if it has this function. */
    juml_status (*resume)(juml_fitting *fit);

    /* Refuses a loaded model that no fit could have made. The states' shapes and types are right already, but
     * a dataset may have any. It may make collective calls. */
    juml_status (*check)(const juml_model *model);

    /* predict() gives one JUML_INT32 column of class or cluster numbers, or a regressor's values. Classifiers
     * and regressors need no score(). */
    juml_status (*predict)(const juml_model *model, juml_dataset *samples, juml_dataset **numbers);
    juml_status (*predict_proba)(const juml_model *model, juml_dataset *samples,
                                 juml_dataset **probabilities);
    juml_status (*transform)(const juml_model *model, juml_dataset *samples, juml_dataset **transformed);
    juml_status (*score)(const juml_model *model, juml_dataset *samples, double *score);

    /* Undoes transform(), as far as that can be done. It must check the number of columns itself. */
    juml_status (*inverse_transform)(const juml_model *model, juml_dataset *transformed,
                                     juml_dataset **samples);
};

/* Adds an algorithm to this process. The descriptor must live as long. Not thread-safe. */
JUML_API juml_status juml_algorithm_register(const juml_algorithm *algorithm);

/* A plug-in is a shared library that says JUML_PLUGIN(&my_algorithm, ...) once, outside any function. */
#define JUML_PLUGIN(...)                                                       \
    JUML_API const juml_algorithm *const *juml_plugin_algorithms(void);        \
    const juml_algorithm *const *juml_plugin_algorithms(void)                  \
    {                                                                          \
        static const juml_algorithm *const algorithms[] = {__VA_ARGS__, NULL}; \
        return algorithms;                                                     \
    }

#endif
