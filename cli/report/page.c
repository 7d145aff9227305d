#include "report/page.h"

#include "formats/colours.h"
#include "job/documents.h"
#include "job/inputs.h"
#include "report/html.h"
#include "report/report.h"
#include "report/scores.h"
#include "report/table.h"

#include <juml/blocks.h>

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_CLASSES = 64, MOST_CANDIDATES = 1000, MOST_FEATURES = 20, LONGEST_PARAMETER = 200 };

typedef struct page {
    const job *job;
    FILE *out;
    json_t *facts; /* the job's report, and what the model says of itself */
    void *png;
    int64_t png_size;
    double least, greatest; /* of a regressor's map */
} page;

bool page_has_map(const job *self)
{
    const juml_dataset *samples = inputs_dataset(self, ROLE_SAMPLES),
                       *labels = inputs_dataset(self, ROLE_LABELS);
    if (!argument(&self->arguments, FLAG_REPORT) || job_kind(self) == JUML_TRANSFORMER)
        return false;
    if (job_kind(self) == JUML_REGRESSOR)
        return juml_dataset_axis(samples, 1) > 0 && juml_dataset_columns(labels) == 1;
    const bool is_one_hot = job_kind(self) == JUML_CLASSIFIER && juml_dataset_columns(labels) > 1;
    return juml_dataset_axis(samples, 1) > 0 || (juml_dataset_columns(samples) > 1 && !is_one_hot);
}

juml_status page_check_save(juml_context *context, const char *path, bool *replaces)
{
    if (!has_ending(path, ".html") && !has_ending(path, ".htm"))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "a report is an HTML page, so its name must end in .html, unlike %s", path);
    return juml_bytes_check_save(context, path, replaces);
}

static json_t *fact(const page *self, const char *key)
{
    return json_object_get(self->facts, key);
}

/* --- Scores --- */

static void write_figure(const page *self, const char *name, const json_t *value)
{
    if (json_is_real(value))
        html(self->out, "<div><b>%.4g</b>%s</div>", json_real_value(value), name);
}

static void write_confusion(const page *self, const json_t *scores)
{
    const json_t *classes = json_object_get(scores, "classes"),
                 *matrix = json_object_get(scores, "confusion");
    html(self->out, "<p>A row for each true class, and a column for each predicted one. The shade is the "
                    "share of the row.</p>\n<div class=\"wide\"><table><tr><th></th>");
    for (size_t i = 0; i < json_array_size(classes); i++) {
        html(self->out, "<th>");
        html_value(self->out, json_array_get(classes, i));
        html(self->out, "</th>");
    }
    for (size_t i = 0; i < json_array_size(classes); i++) {
        const double support = json_number_value(
            json_object_get(json_array_get(json_object_get(scores, "per_class"), i), "support"));
        html(self->out, "</tr>\n<tr><th>");
        html_value(self->out, json_array_get(classes, i));
        html(self->out, "</th>");
        for (size_t j = 0; j < json_array_size(classes); j++) {
            const json_t *cell = json_array_get(json_array_get(matrix, i), j);
            html(self->out, "<td style=\"background:rgba(%s,%.2f)\">%s</td>",
                 i == j ? "43,108,176" : "214,69,48",
                 support > 0 ? 0.55 * sqrt(json_number_value(cell) / support) : 0, spell_value(cell).text);
        }
    }
    html(self->out, "</tr></table></div>\n");
}

static void write_per_class(const page *self, const json_t *per_class)
{
    json_t *rows = json_pack("[[sssss]]", "class", "precision", "recall", "F1", "rows");
    for (size_t i = 0; i < json_array_size(per_class); i++) {
        const json_t *own = json_array_get(per_class, i);
        json_t *row = json_pack("[O]", json_object_get(own, "class"));
        for (const char *const *key = (const char *const[]){"precision", "recall", "f1", NULL}; *key; key++)
            json_array_append_new(row, json_sprintf("%.3f", json_number_value(json_object_get(own, *key))));
        json_array_append(row, json_object_get(own, "support"));
        json_array_append_new(rows, row);
    }
    html_table(self->out, rows, 0);
    json_decref(rows);
}

static void write_scores(const page *self, const json_t *scores, const char *heading, const char *caveat)
{
    if (!scores)
        return;
    html(self->out, "<h2>%s</h2>\n<p>%s</p>\n<div class=\"figures\">", heading, caveat);
    for (const char *const *name = score_names; *name; name++)
        write_figure(self, *name, json_object_get(scores, *name));
    html(self->out, "</div>\n");
    const size_t classes = json_array_size(json_object_get(scores, "confusion"));
    if (classes > 0 && classes <= MOST_CLASSES)
        write_confusion(self, scores);
    if (classes > 0)
        write_per_class(self, json_object_get(scores, "per_class"));
}

static void write_search(const page *self)
{
    const json_t *results = fact(self, "results");
    if (!results)
        return;
    html(self->out, "<h2>Search</h2>\n<p>The best candidate, marked *, was fitted again to all rows.");
    if (json_integer_value(fact(self, "folds")) > 1)
        html(self->out, " Scores are means over %s folds (%s).", spell_value(fact(self, "folds")).text,
             json_string_value(fact(self, "split")));
    if (json_array_size(results) > MOST_CANDIDATES)
        html(self->out, " The first %d of %zu are shown.", MOST_CANDIDATES, json_array_size(results));
    html(self->out, "</p>\n");
    json_t *rows = search_table(self->facts, MOST_CANDIDATES);
    html_table(self->out, rows,
               1 + (size_t)fmin((double)json_integer_value(fact(self, "best_index")), MOST_CANDIDATES));
    json_decref(rows);
    for (size_t i = 0; i < json_array_size(results) && i < MOST_CANDIDATES; i++)
        if (json_is_string(json_object_get(json_array_get(results, i), "error"))) {
            html(self->out, "<p>%zu failed: ", i + 1);
            html_value(self->out, json_object_get(json_array_get(results, i), "error"));
            html(self->out, "</p>\n");
        }
}

/* --- The map --- */

/* As in the picture, a class that is a number has that number's colour. */
static void write_class_key(const page *self)
{
    const juml_dataset *result = self->job->outputs[OUTPUT_RESULT].dataset;
    const json_t *classes = fact(self, "model_classes");
    for (size_t i = 0; i < json_array_size(classes) && i < MOST_CLASSES; i++) {
        const int64_t number = juml_dataset_word(result, 0)
                                   ? (int64_t)i
                                   : strtoll(json_string_value(json_array_get(classes, i)), NULL, 10);
        html(self->out, "<span><i style=\"background:#%06" PRIx64 "\"></i>",
             number < 0 ? JUML_GREY : juml_colour_of((uint64_t)number));
        html_value(self->out, json_array_get(classes, i));
        html(self->out, "</span>");
    }
}

static void write_map(const page *self)
{
    if (!self->png)
        return;
    const bool is_grid = fact(self, "grid") && json_array_size(fact(self, "grid")) > 1;
    html(self->out,
         is_grid || self->job->cloud
             ? "<h2>Map</h2>\n"
             : "<h2>Predictions</h2>\n<p>The first feature runs to the right, and the second upwards.</p>\n");
    html_picture(self->out, self->png, self->png_size, "The prediction for each row");
    html(self->out, "<p class=\"key\">");
    if (job_kind(self->job) == JUML_REGRESSOR)
        html(self->out,
             "%.4g <i style=\"width:12em;background:linear-gradient(to right,#%06" PRIx64 ",#%06" PRIx64
             ",#%06" PRIx64 ")\"></i>%.4g",
             self->least, juml_colour_at(0), juml_colour_at(0.5), juml_colour_at(1), self->greatest);
    write_class_key(self);
    html(self->out, "</p>\n");
}

/* --- The model --- */

static void write_curve(const page *self, const char *key, const char *heading, const char *y_name)
{
    if (!fact(self, key))
        return;
    html(self->out, "<h2>%s</h2>\n", heading);
    html_curve(self->out, fact(self, key), "epoch", y_name);
}

static void write_importances(const page *self)
{
    const juml_state *state = juml_estimator_state(self->job->estimator, "feature_importances");
    if (!state)
        return;
    const double *shares = state->values;
    const bool are_components = juml_estimator_stage_state_at(self->job->estimator, "pca", 0) != NULL;
    html(self->out, "<h2>The most important features</h2>\n<div class=\"wide\"><table class=\"facts\">\n");
    for (int64_t shown = 0, first = -1, last = -1; shown < MOST_FEATURES && shown < state->shape[0];
         shown++) {
        int64_t next = -1;
        for (int64_t f = 0; f < state->shape[0]; f++)
            if ((last < 0 || shares[f] < shares[last] || (shares[f] == shares[last] && f > last)) &&
                (next < 0 || shares[f] > shares[next]))
                next = f;
        first = first < 0 ? next : first;
        last = next;
        const json_t *name = json_array_get(fact(self, "model_features"), (size_t)next);
        html(self->out, "<tr><td>");
        if (name && !are_components)
            html_value(self->out, name);
        else
            html(self->out, "%s %" PRId64, are_components ? "component" : "column", next);
        html(self->out, "</td><td>%.3f</td><td><i style=\"width:%.1fem\"></i></td></tr>\n", shares[next],
             shares[first] > 0 ? 12 * shares[next] / shares[first] : 0);
    }
    html(self->out, "</table></div>\n");
}

static void write_pairs(const page *self, const char *heading, json_t *pairs)
{
    const char *name = NULL;
    json_t *value = NULL;
    html(self->out, "<h2>%s</h2>\n<div class=\"wide\"><table class=\"facts\">\n", heading);
    json_object_foreach (pairs, name, value) {
        if (json_is_null(value))
            continue;
        html(self->out, "<tr><td>");
        html_text(self->out, name);
        html(self->out, "</td><td>");
        if (json_string_length(value) > LONGEST_PARAMETER)
            html(self->out, "many numbers");
        else
            html_value(self->out, value);
        html(self->out, "</td></tr>\n");
    }
    html(self->out, "</table></div>\n");
}

/* --- The whole --- */

static void write_all(const page *self)
{
    const bool scores = self->job->arguments.command == &score_command;
    char title[128];
    (void)snprintf(title, sizeof title, "juml %s: %s", self->job->arguments.command->name,
                   json_string_value(fact(self, "estimator")));
    html_begin(self->out, title);
    html(self->out, "<p>%s x %s values (rows x features) from ", spell_value(fact(self, "rows")).text,
         spell_value(fact(self, "features")).text);
    html_value(self->out, fact(self, "data"));
    if (json_integer_value(fact(self, "rows_skipped")) > 0)
        html(self->out, "; %s more rows were left out", spell_value(fact(self, "rows_skipped")).text);
    html(self->out, ".</p>\n");
    write_search(self);
    write_scores(self, fact(self, "validation"), "Validation",
                 "Each fold, as predicted by the best candidate after a fit to the other folds. The rows of "
                 "all folds are pooled, so these may differ from the means above.");
    write_scores(self, fact(self, "training"), "On the training rows",
                 "The model has seen these rows, so it will do worse on new ones. Use juml score or juml "
                 "search to learn how much.");
    write_scores(self, scores ? self->facts : NULL, "Scores", "");
    write_map(self);
    write_curve(self, "loss_curve", "Loss", "loss");
    write_curve(self, "validation_scores", "Score on the rows held out", "score");
    write_importances(self);
    json_object_set(fact(self, "model"), "digest", fact(self, "digest"));
    write_pairs(self, "Model", fact(self, "model"));
    write_pairs(self, "Parameters", fact(self, "parameters"));
    html(self->out, "<p>Made by juml %s.</p>\n</body></html>\n", juml_version());
}

/* The model is described in a report of its own, which leaves what the command prints as it is. */
static json_t *collect_facts(const job *self)
{
    job about_model = {.estimator = self->estimator, .report = json_object()};
    report_model(&about_model);
    report_parameters(&about_model);
    report_feature_names(&about_model);
    json_t *facts = about_model.report;
    json_object_set(facts, "model_classes", json_object_get(facts, "classes"));
    json_object_set(facts, "model_features", json_object_get(facts, "feature_names"));
    json_object_update_new(facts, json_deep_copy(self->report));
    return facts;
}

static juml_status compose(FILE *out, void *user)
{
    page *self = user;
    self->out = out;
    self->facts = collect_facts(self->job);
    if (report_is_whole())
        write_all(self);
    json_decref(self->facts);
    return JUML_OK;
}

juml_status page_save(job *self, const char *path)
{
    juml_dataset *result = self->outputs[OUTPUT_RESULT].dataset;
    page made = {.job = self};
    if (page_has_map(self) && job_kind(self) == JUML_REGRESSOR)
        JUML_TRY(juml_column_bounds(result, &made.least, &made.greatest));
    if (page_has_map(self))
        JUML_TRY(juml_picture_encode(inputs_dataset(self, ROLE_SAMPLES), result, &made.png, &made.png_size));
    const juml_status status = document_write(self, path, compose, &made);
    free(made.png);
    return status;
}
