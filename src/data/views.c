/* The views that users ask for: filtered, weighted and rescaled. */
#include "data/dataset.h"

#include "backend/tile.h"
#include "base/hash.h"
#include "base/integers.h"
#include "base/memory.h"
#include "context/threads.h"
#include "data/scan.h"

#include <juml/blocks.h>

#include <float.h>
#include <inttypes.h>

/* --- Conditions --- */

enum { BELOW = 1, EQUAL = 2, ABOVE = 4, ROWS_AT_A_TIME = 1024 };

typedef struct comparison {
    int accepted;        /* BELOW, EQUAL and ABOVE, or-ed */
    long double operand; /* wide enough for any 64-bit integer */
} comparison;

static juml_status parse_operand(const juml_source *source, const char *text, comparison *test)
{
    if (source->schema.is_text) {
        if (test->accepted != EQUAL && test->accepted != (BELOW | ABOVE))
            return juml_fail(JUML_ERROR_ARGUMENT, "%s holds text, which only == and != can compare",
                             source->name);
        test->operand = juml_names_search(&source->schema.words, text);
        if (test->operand < 0)
            juml_warn(source->context, "%s never holds '%s'; %s", source->name, text,
                      juml_names_suggest(&source->schema.words, text).text);
        return JUML_OK;
    }
    double real = 0;
    if (!juml_parse_real(text, &real) || isnan(real))
        return juml_fail(JUML_ERROR_ARGUMENT, "%s holds numbers, and '%s' is not one", source->name, text);
    const bool is_whole = !text[strspn(text, "+-0123456789 ")];
    if (source->schema.type == JUML_FLOAT32)
        test->operand = (float)real; /* so that "==0.1" finds the 0.1 that was stored */
    else
        test->operand = is_whole && source->schema.type != JUML_FLOAT64 ? strtold(text, NULL) : real;
    return JUML_OK;
}

static juml_status parse_condition(const juml_source *source, const char *text, comparison *test)
{
    static const struct {
        const char *sign;
        int accepted;
    } signs[] = {{"==", EQUAL}, {"!=", BELOW | ABOVE}, {"<=", BELOW | EQUAL}, {">=", EQUAL | ABOVE},
                 {"<", BELOW},  {">", ABOVE},          {"=", EQUAL}};
    text += strspn(text, " ");
    for (int i = 0; i < JUML_LENGTH(signs); i++) {
        const size_t length = strlen(signs[i].sign);
        if (strncmp(text, signs[i].sign, length) == 0) {
            test->accepted = signs[i].accepted;
            return parse_operand(source, text + length + strspn(text + length, " "), test);
        }
    }
    return juml_fail(JUML_ERROR_ARGUMENT, "the condition '%s' must start with one of == != < <= > >=", text);
}

#define MEETS(value, operand, accepted)                                              \
    (((accepted) & (((value) < (operand)) * BELOW | ((value) == (operand)) * EQUAL | \
                    ((value) > (operand)) * ABOVE)) != 0)

/* Only 64-bit integers need more than a double. */
static void keep_those_that_meet(const juml_tile *tile, int64_t first, int64_t rows, comparison test,
                                 uint8_t *restrict kept)
{
    if (tile->shift || (tile->type != JUML_INT64 && tile->type != JUML_UINT64)) {
        const double operand = (double)test.operand;
        double values[ROWS_AT_A_TIME];
        juml_tile_read(tile, first, rows, values);
        for (int64_t i = 0; i < rows; i++)
            kept[first + i] &= MEETS(values[i], operand, test.accepted);
        return;
    }
    for (int64_t row = first; row < first + rows; row++) {
        const long double value = tile->type == JUML_INT64
                                      ? (long double)((const int64_t *)tile->values->host)[row]
                                      : (long double)((const uint64_t *)tile->values->host)[row];
        kept[row] &= MEETS(value, test.operand, test.accepted);
    }
}

/* Starts a view of `dataset` that depends on a value for each row. */
static juml_status derive_with_column(juml_dataset *dataset, juml_dataset *values, juml_dataset **view,
                                      juml_dataset **column)
{
    if (juml_dataset_columns(values) != 1)
        return juml_fail(JUML_ERROR_DATA, "%s has %" PRId64 " columns where one value for each row is needed",
                         juml_dataset_name(values), juml_dataset_columns(values));
    juml_dataset *paired = NULL;
    juml_status status = juml_dataset_pair(dataset, values, &paired, column);
    if (status == JUML_OK)
        status = juml_dataset_derive(paired, view);
    juml_dataset_destroy(paired);
    return status;
}

static juml_status filter(juml_dataset *dataset, juml_dataset *values, const char *text, juml_dataset **view,
                          juml_dataset **column)
{
    comparison test = {0};
    JUML_TRY(parse_condition(values->source, text, &test));
    JUML_TRY(juml_comm_require_same(&dataset->context->comm, juml_hash_text(JUML_HASH_START, text),
                                    "the condition"));
    JUML_TRY(derive_with_column(dataset, values, view, column));
    JUML_TRY(juml_dataset_make_mask(*view));
    juml_array *kept = &(*view)->kept;
    JUML_SCAN(scan, *column);
    juml_scan_with(&scan, &kept, 1, JUML_TO_WRITE);
    JUML_EACH_TILE (scan) {
        const int64_t end = scan.tile.first + scan.tile.rows;
#pragma omp parallel for num_threads(dataset->context->threads) if (scan.tile.rows > JUML_FEW_ROWS)
        for (int64_t row = scan.tile.first; row < end; row += ROWS_AT_A_TIME)
            keep_those_that_meet(&scan.tile, row, juml_min(ROWS_AT_A_TIME, end - row), test, kept->host);
    }
    return juml_dataset_recount(*view);
}

juml_status juml_dataset_where(juml_dataset *dataset, juml_dataset *values, const char *condition,
                               juml_dataset **view)
{
    juml_dataset *made = NULL;
    juml_dataset *column = NULL;
    const juml_status status = dataset && values && condition
                                   ? filter(dataset, values, condition, &made, &column)
                                   : juml_null_argument(__func__);
    juml_dataset_destroy(column);
    return juml_dataset_deliver(juml_dataset_context(dataset), status, made, view);
}

juml_status juml_dataset_skip_missing(juml_dataset *dataset, juml_dataset **view)
{
    juml_dataset *made = NULL;
    const juml_status status = dataset ? juml_dataset_derive(dataset, &made) : juml_null_argument(__func__);
    if (made) {
        made->skips_nonfinite = true;
        made->screened = false;
    }
    return juml_dataset_deliver(juml_dataset_context(dataset), status, made, view);
}

/* --- Weights --- */

/* Whole weights, the usual kind, then add few bits to the sums. */
static juml_bits bits_of(double weight)
{
    int high = 0;
    const uint64_t mantissa = (uint64_t)(frexp(weight, &high) * 0x1p53);
    return (juml_bits){high - DBL_MANT_DIG + __builtin_ctzll(mantissa), high};
}

static juml_status take_weights(juml_dataset *view, juml_dataset *column)
{
    if (view->weights || column->source->schema.is_text)
        return juml_fail(JUML_ERROR_DATA, "%s cannot be the weights: %s", juml_dataset_name(column),
                         view->weights ? "the rows have weights already" : "it holds text");
    JUML_TRY(juml_results_create(view, "the weights", JUML_FLOAT64, 1, &view->weights));
    int64_t least[2] = {INT64_MAX, INT64_MAX}; /* of the low bits, and of minus the high ones */
    juml_array *out = NULL;
    JUML_SCAN(scan, column);
    juml_scan_with_source(&scan, &out, view->weights, JUML_TO_WRITE);
    JUML_EACH_TILE (scan) {
        double *weights = out->host;
        for (int64_t row = scan.tile.first; row < scan.tile.first + scan.tile.rows; row++) {
            if (juml_tile_keeps(&scan.tile, row))
                juml_tile_read(&scan.tile, row, 1, &weights[row]);
            if (!isfinite(weights[row]) || weights[row] < 0)
                return juml_fail(
                    JUML_ERROR_DATA, "%s has %s in row %" PRId64 "; a weight must be finite and not negative",
                    juml_dataset_name(column), juml_spell_real(weights[row]).text, scan.first_row + row);
            if (weights[row] > 0) {
                const juml_bits bits = bits_of(weights[row]);
                least[0] = juml_min(least[0], bits.low);
                least[1] = juml_min(least[1], -bits.high);
            }
        }
    }
    JUML_TRY(juml_comm_allreduce(&view->context->comm, least, 2, MPI_INT64_T, MPI_MIN));
    if (least[0] == INT64_MAX)
        return juml_fail(JUML_ERROR_DATA, "%s gives every row a weight of zero", juml_dataset_name(column));
    view->weight_bits = (juml_bits){(int)least[0], (int)-least[1]};
    return JUML_OK;
}

juml_status juml_dataset_weigh(juml_dataset *dataset, juml_dataset *weights, juml_dataset **view)
{
    juml_dataset *made = NULL;
    juml_dataset *column = NULL;
    juml_status status = dataset && weights ? derive_with_column(dataset, weights, &made, &column)
                                            : juml_null_argument(__func__);
    if (status == JUML_OK)
        status = take_weights(made, column);
    juml_dataset_destroy(column);
    return juml_dataset_deliver(juml_dataset_context(dataset), status, made, view);
}

/* --- Rescaling --- */

static juml_status rescale(juml_dataset *samples, const double *shift, const double *factor,
                           juml_dataset **made)
{
    if (samples->source->schema.is_text)
        return juml_fail(JUML_ERROR_DATA, "%s holds text, which cannot be rescaled",
                         juml_dataset_name(samples));
    JUML_TRY(juml_dataset_derive(samples, made));
    juml_dataset *view = *made;
    if (samples->shift) { /* two steps merged into one would round differently */
        juml_source_release(view->source);
        JUML_TRY(juml_dataset_flatten(samples, &view->source));
        JUML_TRY(juml_source_prepare(view->source));
        free(view->shift);
        free(view->factor);
        view->shift = view->factor = NULL;
    }
    JUML_TRY(JUML_COPY(view->shift, shift, juml_dataset_columns(samples)));
    return JUML_COPY(view->factor, factor, juml_dataset_columns(samples));
}

juml_status juml_dataset_rescale(juml_dataset *samples, const double *shift, const double *factor,
                                 juml_dataset **view)
{
    juml_dataset *made = NULL;
    const juml_status status =
        samples && shift && factor ? rescale(samples, shift, factor, &made) : juml_null_argument(__func__);
    return juml_dataset_deliver(juml_dataset_context(samples), status, made, view);
}
