/* An estimator is an algorithm, values for its parameters and, once fitted, a model. Estimators of one kind
 * are interchangeable. */
#ifndef JUML_ESTIMATOR_H
#define JUML_ESTIMATOR_H

#include <juml/dataset.h>

typedef struct juml_estimator juml_estimator;
typedef struct juml_algorithm juml_algorithm;

typedef enum juml_kind {
    JUML_CLASSIFIER = 0,
    JUML_CLUSTERER = 1,
    JUML_TRANSFORMER = 2,
    JUML_REGRESSOR = 3
} juml_kind;

/* The cluster label of a row that was left out. */
#define JUML_LEFT_OUT (-2)

/* --- The algorithms and their parameters --- */

typedef enum juml_parameter_type {
    JUML_PARAMETER_WORD = 0, /* nothing but its words */
    JUML_PARAMETER_INT = 1,
    JUML_PARAMETER_REAL = 2,
    JUML_PARAMETER_LIST = 3,  /* numbers; as text, with commas between */
    JUML_PARAMETER_ROWS = 4,  /* points in the units of the samples; as text, lists with semicolons between */
    JUML_PARAMETER_SWITCH = 5 /* true or false; as text also yes, no, 1 or 0, in any letter case */
} juml_parameter_type;

typedef struct juml_parameter {
    const char *name;
    juml_parameter_type type;
    const char *words;  /* what it accepts besides values of its type, such as "k-means++|random"; or NULL */
    const char *preset; /* the default, as text */
    double minimum, maximum; /* of each number, inclusive */
    const char *help;
} juml_parameter;

/* These count from 0 and return NULL past the end, as juml_algorithm_find() does for an unknown name. */
JUML_API const juml_algorithm *juml_algorithm_at(int index);
JUML_API const juml_algorithm *juml_algorithm_find(const char *name);
JUML_API const juml_parameter *juml_algorithm_parameter(const juml_algorithm *algorithm, int index);
JUML_API const char *juml_algorithm_dataset_name(const juml_algorithm *algorithm, int index);

JUML_API const char *juml_algorithm_name(const juml_algorithm *algorithm);
JUML_API const char *juml_algorithm_summary(const juml_algorithm *algorithm);
JUML_API juml_kind juml_algorithm_kind(const juml_algorithm *algorithm);

/* Its names in Python, such as "DBSCAN|HPDBSCAN"; NULL if it leaves them to the binding. */
JUML_API const char *juml_algorithm_class_names(const juml_algorithm *algorithm);

/* Whether it has "predict", "predict_proba", "transform", "inverse_transform", "score" or "fit_further",
 * which are the functions below, or "checkpoints". */
JUML_API bool juml_algorithm_can(const juml_algorithm *algorithm, const char *ability);

/* Adds the algorithms of a shared library, which names them with JUML_PLUGIN() of extension.h. This runs its
 * code. Not thread-safe. */
JUML_API juml_status juml_load_plugin(const char *path);

/* --- Making an estimator --- */

/* COLLECTIVE. */
JUML_API juml_status juml_estimator_create(juml_context *context, const char *algorithm,
                                           juml_estimator **estimator);
JUML_API void juml_estimator_destroy(juml_estimator *estimator);
JUML_API const juml_algorithm *juml_estimator_algorithm(const juml_estimator *estimator);

/* COLLECTIVE. Set a parameter for the next fit; a fitted model keeps the values that it was fitted with. Text
 * suits every parameter, and a dataset suits lists and rows. */
JUML_API juml_status juml_estimator_set(juml_estimator *estimator, const char *name, const char *text);
JUML_API juml_status juml_estimator_set_int(juml_estimator *estimator, const char *name, int64_t value);
JUML_API juml_status juml_estimator_set_real(juml_estimator *estimator, const char *name, double value);
JUML_API juml_status juml_estimator_set_data(juml_estimator *estimator, const char *name,
                                             juml_dataset *values);

/* The parameter as text that sets it again, valid until it is set; NULL for an unknown name. */
JUML_API const char *juml_estimator_get(const juml_estimator *estimator, const char *name);

/* --- Using it. All are COLLECTIVE. A result from samples has a row for each, on the same rank. --- */

/* A classifier's `labels` are whole numbers, text or one-hot rows, and a regressor's are numbers. Other kinds
 * ignore them. A failure keeps the old model. */
JUML_API juml_status juml_fit(juml_estimator *estimator, juml_dataset *samples, juml_dataset *labels);

/* A warm start: the fit begins from the present model, and keeps its classes, scaler and PCA. Not every
 * algorithm can. */
JUML_API juml_status juml_fit_further(juml_estimator *estimator, juml_dataset *samples, juml_dataset *labels);

/* Classes in the form that the fit was given, clusters as JUML_INT32, or a regressor's values as
 * JUML_FLOAT64. */
JUML_API juml_status juml_predict(const juml_estimator *estimator, juml_dataset *samples,
                                  juml_dataset **labels);

/* One JUML_FLOAT64 column for each class. */
JUML_API juml_status juml_predict_proba(const juml_estimator *estimator, juml_dataset *samples,
                                        juml_dataset **probabilities);

/* From a scaler, a view of the samples. From PCA, their components. From k-means, the distance to each
 * centre. */
JUML_API juml_status juml_transform(const juml_estimator *estimator, juml_dataset *samples,
                                    juml_dataset **transformed);

/* From what a scaler or PCA made back to the units of the samples. What PCA dropped stays lost. */
JUML_API juml_status juml_inverse_transform(const juml_estimator *estimator, juml_dataset *transformed,
                                            juml_dataset **samples);

/* Higher is better: a classifier's accuracy, a regressor's R2, or minus the inertia for k-means, which takes
 * no labels. */
JUML_API juml_status juml_score(const juml_estimator *estimator, juml_dataset *samples, juml_dataset *labels,
                                double *score);

/* A fitted dataset, spread over the ranks, by a name from juml_algorithm_dataset_name(). The caller destroys
 * it, and it may outlive the estimator. A loaded model has only those that prediction needs. */
JUML_API juml_status juml_estimator_dataset(const juml_estimator *estimator, const char *name,
                                            juml_dataset **dataset);

/* --- The fitted model, the same on every rank. Pointers are valid until the next fit. Without a model these
 * return 0 or NULL. --- */

/* A fitted array, under scikit-learn's name less the underscore. Axes that it lacks have length 1. The
 * library owns it, and may add fields at the end. */
typedef struct juml_state {
    const char *name;
    juml_type type; /* JUML_FLOAT64 or JUML_INT64 */
    int axes;       /* 0 for a scalar */
    int64_t shape[2];
    void *values;
} juml_state;

JUML_API const juml_state *juml_estimator_state(const juml_estimator *estimator, const char *name);
JUML_API const juml_state *juml_estimator_state_at(const juml_estimator *estimator, int index);

/* The arrays of a transformer that comes first, by the parameter that asked for it: "scale", and then "pca".
 * Those of whatever follows one are in terms of its output. */
JUML_API const juml_state *juml_estimator_stage_state_at(const juml_estimator *estimator, const char *stage,
                                                         int index);

/* The rows that the fit used, or 0 if a loaded model does not say; and their columns, before any PCA. */
JUML_API int64_t juml_estimator_rows(const juml_estimator *estimator);
JUML_API int64_t juml_estimator_features(const juml_estimator *estimator);

/* NULL past the end, and if the columns had no names or the estimator is no classifier. */
JUML_API const char *juml_estimator_feature_name(const juml_estimator *estimator, int64_t feature);
JUML_API const char *juml_estimator_class_name(const juml_estimator *estimator, int64_t index);

/* Whether a classifier's classes are numbers, and if so their type. One-hot columns count as JUML_INT64. */
JUML_API bool juml_estimator_class_type(const juml_estimator *estimator, juml_type *type);

/* A hash of the parameters, the classes, the state and the saved datasets. It detects differences; it is no
 * signature. */
JUML_API uint64_t juml_estimator_digest(const juml_estimator *estimator);

#endif
