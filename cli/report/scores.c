#include "report/scores.h"

#include <math.h>
#include <stdbool.h>

const char *const score_names[] = {"accuracy", "kappa",      "rmse",          "r2",
                                   "inertia",  "silhouette", "adjusted_rand", NULL};

static json_t *rounded(const json_t *number)
{
    const double value = json_real_value(number);
    return json_is_real(number)
               ? json_sprintf(fabs(value) < 1e4 && fabs(value) >= 1e-3 ? "%.4f" : "%.5g", value)
               : json_null();
}

json_t *search_table(const json_t *report, size_t most)
{
    const json_t *results = json_object_get(report, "results");
    const size_t best = (size_t)json_integer_value(json_object_get(report, "best_index"));
    const bool has_folds = json_integer_value(json_object_get(report, "folds")) > 1;
    const char *name = NULL;
    json_t *heading = json_pack("[s]", ""), *rows = json_pack("[o]", heading), *value = NULL;
    json_object_foreach (json_object_get(report, "best_params"), name, value)
        json_array_append_new(heading, json_string(name));
    json_array_append(heading, json_object_get(report, "scoring"));
    if (has_folds)
        json_array_append_new(heading, json_string("std"));
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        if (i >= most && i != best)
            continue;
        json_t *row = json_pack("[o]", json_sprintf("%zu%s", i + 1, i == best ? " *" : ""));
        json_object_foreach (json_object_get(result, "params"), name, value)
            json_array_append(row, value);
        json_array_append_new(row, rounded(json_object_get(result, "mean_score")));
        if (has_folds)
            json_array_append_new(row, rounded(json_object_get(result, "std_score")));
        json_array_append_new(rows, row);
    }
    return rows;
}
