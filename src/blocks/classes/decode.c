/* Turns class numbers back into labels. */
#include "blocks/classes/classes.h"

#include "backend/tile.h"
#include "base/integers.h"

#include "blocks/arguments.h"
#include "context/threads.h"

#include <juml/estimator.h>

enum { KEYS_AT_ONCE = 512, ROWS_PER_THREAD = 1 << 15 };

/* The fill of whole numbers is the first that is no class, from JUML_LEFT_OUT or an unsigned type's greatest
 * down. */
static juml_status choose_fill(const juml_classes *classes, juml_source *labels)
{
    const int64_t start = juml_type_is_unsigned(classes->type) ? -1 : JUML_LEFT_OUT;
    for (int64_t fill = start; fill >= start - classes->names.count; fill--) {
        juml_convert(&fill, JUML_INT64, &labels->schema.fill, classes->type, 1);
        const juml_spelling name = juml_spell_value(&labels->schema.fill, classes->type, 0);
        labels->schema.has_fill =
            classes->form == JUML_LABELS_ONE_HOT || juml_names_find(&classes->names, name.text) < 0;
        if (labels->schema.has_fill)
            return JUML_OK;
    }
    return juml_fail(JUML_ERROR_DATA,
                     "every %s is a class, so none can mark the rows left out; fit on wider labels",
                     juml_type_name(classes->type));
}

static void write_labels(const juml_classes *classes, const juml_tile *tile, char *out)
{
    const int32_t *numbers = (const int32_t *)tile->values->host + tile->first;
    int64_t keys[KEYS_AT_ONCE];
    for (int64_t i = 0; i < tile->rows; i++) {
        const int32_t number = juml_tile_keeps(tile, tile->first + i) ? numbers[i] : 0;
        keys[i] = classes->values ? classes->values[number] : number;
    }
    if (classes->form != JUML_LABELS_ONE_HOT) {
        juml_convert(keys, JUML_INT64, out, classes->type, tile->rows);
        return;
    }
    for (int64_t i = 0; i < tile->rows; i++)
        juml_convert(&(int64_t){1}, JUML_INT64,
                     out + (i * classes->names.count + keys[i]) * juml_type_size(classes->type),
                     classes->type, 1);
}

typedef struct decoding {
    const juml_classes *classes;
    juml_array *labels;
    int64_t row_size;
} decoding;

static juml_status decode_part(void *user, int thread, const juml_tile *part)
{
    (void)thread;
    const decoding *job = user;
    for (juml_tile rows = *part; rows.first < part->first + part->rows; rows.first += KEYS_AT_ONCE) {
        rows.rows = juml_min(part->first + part->rows - rows.first, KEYS_AT_ONCE);
        write_labels(job->classes, &rows, juml_row_in(job->labels, rows.first, job->row_size));
    }
    return JUML_OK;
}

static juml_status decode(const juml_classes *classes, juml_dataset *numbers, juml_source **results)
{
    const int64_t count = classes->names.count;
    if (juml_dataset_type(numbers) != JUML_INT32 || juml_dataset_columns(numbers) != 1 || count == 0)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "class numbers must be one column of int32, and there must be classes");
    JUML_TRY(juml_check_numbers(numbers, count));
    JUML_TRY(juml_results_create(numbers, "the labels", classes->type,
                                 classes->form == JUML_LABELS_ONE_HOT ? count : 1, results));
    juml_source *labels = *results;
    if (classes->form == JUML_LABELS_TEXT) {
        labels->schema.is_text = true;
        juml_source_declare_fill(labels, -1);
        JUML_TRY(juml_names_add_all(&labels->schema.words, &classes->names));
    } else if (numbers->kept.host && !juml_type_is_float(classes->type)) {
        JUML_TRY(choose_fill(classes, labels));
    }
    decoding job = {.classes = classes, .row_size = juml_source_row_size(labels)};
    JUML_SCAN(scan, numbers);
    juml_scan_with_source(&scan, &job.labels, labels, JUML_TO_WRITE);
    JUML_EACH_TILE (scan)
        JUML_TRY(juml_share_tile(numbers->context, &scan.tile, ROWS_PER_THREAD, decode_part, &job));
    return juml_results_fill(numbers, labels);
}

juml_status juml_classes_decode(const juml_classes *classes, juml_dataset *numbers, juml_dataset **labels)
{
    juml_dataset *screened = NULL;
    juml_source *results = NULL;
    juml_status status =
        classes && numbers ? juml_dataset_screen(numbers, &screened) : juml_null_argument(__func__);
    if (status == JUML_OK)
        status = decode(classes, screened, &results);
    juml_dataset_destroy(screened);
    return juml_source_deliver(juml_dataset_context(numbers), status, results, labels);
}
