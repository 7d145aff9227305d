#include "job/quality.h"

#include "job/inputs.h"
#include "report/report.h"

static void describe_confusion(const juml_confusion *confusion, json_t *scores)
{
    json_t *names = json_array(), *matrix = json_array(), *per_class = json_array();
    const int64_t classes = juml_confusion_classes(confusion);
    for (int64_t truth = 0; truth < classes; truth++) {
        const char *name = juml_confusion_class_name(confusion, truth);
        const juml_class_scores own = *juml_confusion_class(confusion, truth);
        json_t *row = json_array();
        for (int64_t predicted = 0; predicted < classes; predicted++)
            json_array_append_new(row, json_amount(juml_confusion_at(confusion, truth, predicted)));
        json_array_append_new(names, json_text(name));
        json_array_append_new(matrix, row);
        json_array_append_new(per_class,
                              json_pack("{so so so so so}", "class", json_text(name), "precision",
                                        json_number(own.precision), "recall", json_number(own.recall), "f1",
                                        json_number(own.f1), "support", json_amount(own.support)));
    }
    json_object_set_new(scores, "accuracy", json_number(juml_confusion_accuracy(confusion)));
    json_object_set_new(scores, "kappa", json_number(juml_confusion_kappa(confusion)));
    json_object_set_new(scores, "classes", names);
    json_object_set_new(scores, "confusion", matrix);
    json_object_set_new(scores, "per_class", per_class);
}

static juml_status compare_classes(juml_dataset *truth, juml_dataset *predicted, json_t *scores,
                                   int64_t *rows)
{
    juml_confusion *confusion = NULL;
    JUML_TRY(juml_confusion_create(truth, predicted, &confusion));
    *rows = juml_confusion_rows(confusion);
    if (scores)
        describe_confusion(confusion, scores);
    juml_confusion_destroy(confusion);
    return JUML_OK;
}

static juml_status compare_values(juml_dataset *truth, juml_dataset *predicted, json_t *scores, int64_t *rows)
{
    double rmse = 0, r2 = 0;
    JUML_TRY(juml_regression_scores(truth, predicted, &rmse, &r2, rows));
    json_object_set_new(scores, "rmse", json_number(rmse));
    json_object_set_new(scores, "r2", json_number(r2));
    return JUML_OK;
}

juml_status quality_compare(job *self, juml_dataset *predicted, json_t *scores, int64_t *rows)
{
    if (inputs_dataset(self, ROLE_WEIGHTS)) /* scores take their weights from the labels */
        JUML_TRY(inputs_narrow(self, ROLE_LABELS));
    return (job_kind(self) == JUML_CLASSIFIER ? compare_classes : compare_values)(
        inputs_dataset(self, ROLE_LABELS), predicted, scores, rows);
}
