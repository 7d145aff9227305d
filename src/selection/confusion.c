/* The confusion matrix, and what follows from it. */
#include <juml/metrics.h>

#include "backend/tile.h"
#include "base/memory.h"
#include "blocks/classes/classes.h"
#include "blocks/grouped.h"
#include "data/scan.h"

#include <inttypes.h>

enum { MAX_CLASSES = 4096 };

struct juml_confusion {
    juml_classes *classes;
    int64_t count, rows;
    juml_limbs cells; /* a group for each true class, and a column for each predicted one */
    double accuracy, kappa;
    juml_class_scores *scores; /* of each class */
};

/* The true labels, or the predicted ones. */
typedef struct side {
    juml_dataset *labels, *numbers;
    juml_classes *classes;
} side;

static juml_status match_classes(juml_confusion *self, side *truth, side *predicted)
{
    JUML_TRY(juml_classes_find(truth->labels, &truth->classes));
    JUML_TRY(juml_classes_find(predicted->labels, &predicted->classes));
    if ((truth->classes->form == JUML_LABELS_TEXT) != (predicted->classes->form == JUML_LABELS_TEXT))
        return juml_fail(JUML_ERROR_DATA,
                         "text cannot be compared with numbers: %s holds %.200s, and the predictions %.200s",
                         juml_dataset_name(truth->labels), juml_names_list(&truth->classes->names).text,
                         juml_names_list(&predicted->classes->names).text);
    JUML_TRY(juml_classes_unite(truth->classes, predicted->classes, &self->classes));
    self->count = juml_classes_count(self->classes);
    if (self->count > MAX_CLASSES)
        return juml_fail(JUML_ERROR_DATA, "there are %" PRId64 " classes; a score takes at most %d",
                         self->count, MAX_CLASSES);
    if (self->count == juml_classes_count(truth->classes) + juml_classes_count(predicted->classes))
        juml_warn(truth->labels->context, "no class of %s is among the predictions, which are %s",
                  juml_dataset_name(truth->labels), juml_names_list(&predicted->classes->names).text);
    JUML_TRY(juml_classes_encode(self->classes, truth->labels, &truth->numbers));
    return juml_classes_encode(self->classes, predicted->labels, &predicted->numbers);
}

static juml_status tally(juml_confusion *self, const side *truth, const side *predicted)
{
    juml_dataset *labels = truth->labels;
    juml_bits bits[MAX_CLASSES];
    for (int64_t c = 0; c < self->count; c++)
        bits[c] = labels->weights ? labels->weight_bits : (juml_bits){0, 1};
    JUML_TRY(juml_limbs_create(self->count, self->count, bits, NULL, false, &self->cells));
    juml_array *truths = NULL, *predictions = NULL;
    JUML_SCAN_ROWS(scan, labels);
    juml_scan_with_source(&scan, &truths, truth->numbers->source, JUML_TO_READ);
    juml_scan_with_source(&scan, &predictions, predicted->numbers->source, JUML_TO_READ);
    JUML_EACH_TILE (scan) {
        const int32_t *rows = truths->host, *columns = predictions->host;
        for (int64_t i = scan.tile.first; i < scan.tile.first + scan.tile.rows; i++)
            if (juml_tile_keeps(&scan.tile, i))
                juml_limbs_add(&self->cells, rows[i], columns[i],
                               juml_tile_weight(&scan.tile, i) * self->cells.scale[0]);
        juml_limbs_carry(&self->cells);
    }
    return juml_grouped_allreduce(labels->context, &self->cells);
}

static juml_class_scores score_class(const juml_confusion *confusion, int64_t index)
{
    const double agreed = juml_confusion_at(confusion, index, index);
    double as_truth = 0, as_prediction = 0;
    for (int64_t other = 0; other < confusion->count; other++) {
        as_truth += juml_confusion_at(confusion, index, other);
        as_prediction += juml_confusion_at(confusion, other, index);
    }
    if (agreed == 0)
        return (juml_class_scores){.support = as_truth};
    return (juml_class_scores){agreed / as_prediction, agreed / as_truth,
                               2 * agreed / (as_truth + as_prediction), as_truth};
}

static void summarise(juml_confusion *self)
{
    long double total = 0;
    long double agreed = 0;
    long double by_chance = 0;
    for (int64_t i = 0; i < self->count; i++) {
        long double as_truth = 0;
        long double as_prediction = 0;
        for (int64_t j = 0; j < self->count; j++) {
            as_truth += juml_limbs_sum(&self->cells, i, j);
            as_prediction += juml_limbs_sum(&self->cells, j, i);
        }
        total += as_truth;
        agreed += juml_limbs_sum(&self->cells, i, i);
        by_chance += as_truth * as_prediction;
        self->scores[i] = score_class(self, i);
    }
    self->accuracy = (double)(agreed / total);
    self->kappa =
        self->count > 1 ? (double)((agreed * total - by_chance) / (total * total - by_chance)) : NAN;
}

static juml_status create(juml_dataset *truth, juml_dataset *predicted, side *sides,
                          juml_confusion **confusion)
{
    JUML_TRY(juml_dataset_pair(predicted, truth, &sides[1].labels, &sides[0].labels));
    if (sides[0].labels->used_rows == 0)
        return juml_fail(JUML_ERROR_DATA, "no row has both a prediction and a label in %s",
                         juml_dataset_name(truth));
    JUML_TRY(JUML_NEW(*confusion, 1));
    (*confusion)->rows = sides[0].labels->used_rows;
    JUML_TRY(match_classes(*confusion, &sides[0], &sides[1]));
    JUML_TRY(tally(*confusion, &sides[0], &sides[1]));
    JUML_TRY(JUML_NEW((*confusion)->scores, (*confusion)->count));
    summarise(*confusion);
    return JUML_OK;
}

juml_status juml_confusion_create(juml_dataset *truth, juml_dataset *predicted, juml_confusion **confusion)
{
    juml_context *context = juml_dataset_context(predicted ? predicted : truth);
    if (confusion)
        *confusion = NULL;
    if (!truth || !predicted || !confusion)
        return juml_context_agree(context, juml_null_argument(__func__));
    const juml_phase previous = juml_context_enter(context, JUML_PHASE_COMPUTE);
    side sides[2] = {{0}};
    const juml_status status = juml_context_agree(context, create(truth, predicted, sides, confusion));
    for (int i = 0; i < 2; i++) {
        juml_dataset_destroy(sides[i].labels);
        juml_dataset_destroy(sides[i].numbers);
        juml_classes_destroy(sides[i].classes);
    }
    if (status != JUML_OK) {
        juml_confusion_destroy(*confusion);
        *confusion = NULL;
    }
    juml_context_enter(context, previous);
    return status;
}

void juml_confusion_destroy(juml_confusion *confusion)
{
    if (!confusion)
        return;
    juml_classes_destroy(confusion->classes);
    juml_limbs_destroy(&confusion->cells);
    free(confusion->scores);
    free(confusion);
}

int64_t juml_confusion_rows(const juml_confusion *confusion)
{
    return confusion->rows;
}

int64_t juml_confusion_classes(const juml_confusion *confusion)
{
    return confusion->count;
}

const char *juml_confusion_class_name(const juml_confusion *confusion, int64_t index)
{
    return juml_classes_name(confusion->classes, index);
}

double juml_confusion_at(const juml_confusion *confusion, int64_t truth, int64_t predicted)
{
    const bool inside =
        truth >= 0 && truth < confusion->count && predicted >= 0 && predicted < confusion->count;
    return inside ? (double)juml_limbs_sum(&confusion->cells, truth, predicted) : NAN;
}

double juml_confusion_accuracy(const juml_confusion *confusion)
{
    return confusion->accuracy;
}

double juml_confusion_kappa(const juml_confusion *confusion)
{
    return confusion->kappa;
}

const juml_class_scores *juml_confusion_class(const juml_confusion *confusion, int64_t index)
{
    return index >= 0 && index < confusion->count ? &confusion->scores[index] : NULL;
}
