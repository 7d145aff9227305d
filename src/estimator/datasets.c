/* The part of a model that is spread over the ranks. */
#include "estimator/model.h"

#include "base/hash.h"
#include "base/integers.h"
#include "base/memory.h"
#include "data/dataset.h"

enum { CELLS_PER_THREAD = 1 << 16 };

void juml_model_keep(juml_model *model, int index, juml_dataset *dataset)
{
    juml_dataset *spare = dataset;
    if (index >= 0 && index < model->dataset_count) {
        spare = model->datasets[index].dataset;
        model->datasets[index].dataset = dataset;
    }
    juml_dataset_destroy(spare);
}

juml_dataset *juml_model_dataset(const juml_model *model, int index)
{
    return index >= 0 && index < model->dataset_count ? model->datasets[index].dataset : NULL;
}

/* --- Hashing. Saved models hold the results, so this never changes. --- */

/* A cell's value is not read as a number, only as bits. */
static inline uint64_t bits_at(const char *cells, size_t size, int64_t index)
{
    union {
        uint8_t one;
        uint16_t two;
        uint32_t four;
        uint64_t eight;
    } cell;
    memcpy(&cell, cells + index * size, size);
    return size == 1 ? cell.one : size == 2 ? cell.two : size == 4 ? cell.four : cell.eight;
}

/* SplitMix64's mixing of each cell with its place. Terms add up in any order, and each is one-to-one in its
 * cell, so a change to one cell always shows. */
static inline uint64_t sum_cells(const char *cells, size_t size, int64_t count, int64_t first)
{
    uint64_t sum = 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t term = bits_at(cells, size, i) + (uint64_t)(first + i + 1) * UINT64_C(0x9e3779b97f4a7c15);
        term = (term ^ term >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
        term = (term ^ term >> 27) * UINT64_C(0x94d049bb133111eb);
        sum += term ^ term >> 31;
    }
    return sum;
}

static juml_status hash_source(const juml_source *source, uint64_t *hash)
{
    const juml_schema *schema = &source->schema;
    const size_t size = juml_type_size(schema->type);
    const int64_t count = juml_source_held(source) * schema->columns;
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(source->context->threads) if (count > CELLS_PER_THREAD)
    for (int64_t done = 0; done < count; done += CELLS_PER_THREAD) {
        const char *cells = (const char *)source->values.host + done * size;
        const int64_t now = juml_min(count - done, CELLS_PER_THREAD);
        const int64_t first = juml_source_first(source) * schema->columns + done;
        sum += size == 8   ? sum_cells(cells, 8, now, first)
               : size == 4 ? sum_cells(cells, 4, now, first)
               : size == 2 ? sum_cells(cells, 2, now, first)
                           : sum_cells(cells, 1, now, first);
    }
    JUML_TRY(juml_comm_allreduce(&source->context->comm, &sum, 1, MPI_UINT64_T, MPI_SUM));
    *hash = juml_hash_integer(
        juml_hash_words(JUML_HASH_START, (const int64_t[]){schema->type, schema->rows, schema->columns}, 3),
        sum);
    return JUML_OK;
}

/* --- Sealing --- */

static juml_status require_plain_numbers(const juml_fitted_dataset *fitted)
{
    juml_dataset *screened = NULL;
    juml_status status = juml_dataset_screen(fitted->dataset, &screened);
    if (status == JUML_OK &&
        (screened->source->schema.is_text || screened->used_rows < juml_dataset_rows(screened)))
        status = juml_fail(JUML_ERROR_ARGUMENT,
                           "the dataset '%s' cannot be saved in a model: it has text or rows left out",
                           fitted->entry->name);
    juml_dataset_destroy(screened);
    return status;
}

/* The model takes the values as they are if nothing else can see them, and else a copy. */
static juml_status make_own(juml_source **source)
{
    juml_source *shared = *source;
    if (shared->references == 1 && !shared->borrowed)
        return JUML_OK;
    juml_status status = juml_source_create_as(shared->context, shared->name, &shared->schema, source);
    if (status == JUML_OK)
        status = juml_source_allocate(*source, shared->offsets);
    if (status == JUML_OK && shared->values.bytes > 0)
        memcpy((*source)->values.host, shared->values.host, (size_t)shared->values.bytes);
    juml_source_release(shared);
    return status;
}

/* Leaves a source for the caller to release. A saved dataset is left with what loading would give. */
static juml_status seal(juml_fitted_dataset *fitted, juml_source **source)
{
    if (fitted->entry->is_saved)
        JUML_TRY(require_plain_numbers(fitted));
    JUML_TRY(juml_dataset_flatten(fitted->dataset, source));
    juml_dataset_destroy(fitted->dataset);
    fitted->dataset = NULL;
    JUML_TRY(make_own(source));
    free((*source)->name);
    (*source)->name = NULL;
    JUML_TRY(juml_format(&(*source)->name, "the model's %s", fitted->entry->name));
    if (fitted->entry->is_saved) {
        juml_schema *schema = &(*source)->schema;
        juml_names_clear(&schema->column_names);
        *schema = (juml_schema){.rows = schema->rows, .columns = schema->columns, .type = schema->type};
        JUML_TRY(hash_source(*source, &fitted->hash));
    }
    return juml_dataset_from_source(*source, &fitted->dataset);
}

juml_status juml_model_seal_datasets(juml_model *model)
{
    juml_status status = JUML_OK;
    for (int i = 0; i < model->dataset_count && status == JUML_OK; i++) {
        juml_source *source = NULL;
        if (model->datasets[i].dataset)
            status = seal(&model->datasets[i], &source);
        juml_source_release(source);
    }
    return status;
}

/* --- Handing them out --- */

static juml_status unknown_dataset(const juml_algorithm *algorithm, const char *name)
{
    juml_names names = {0};
    juml_status status = JUML_OK;
    for (int i = 0; juml_algorithm_dataset_name(algorithm, i) && status == JUML_OK; i++)
        status = juml_names_add(&names, juml_algorithm_dataset_name(algorithm, i));
    if (status == JUML_OK)
        status = juml_fail(JUML_ERROR_ARGUMENT, "%s has no dataset '%s'; %s", algorithm->name, name,
                           names.count ? juml_names_suggest(&names, name).text : "it has none at all");
    juml_names_clear(&names);
    return status;
}

static juml_status find(const juml_estimator *estimator, const char *name, juml_dataset **handle)
{
    JUML_TRY(juml_comm_require_same(&estimator->context->comm, juml_hash_text(JUML_HASH_START, name),
                                    "the dataset's name"));
    JUML_TRY(juml_estimator_require_model(estimator));
    const juml_model *model = estimator->model;
    for (int i = 0; i < model->dataset_count; i++) {
        if (strcmp(model->datasets[i].entry->name, name) != 0)
            continue;
        if (!model->datasets[i].dataset)
            return juml_fail(JUML_ERROR_ARGUMENT,
                             "a loaded %s model has no '%s', which is not saved; only a fit gives it",
                             model->algorithm->name, name);
        return juml_dataset_from_source(model->datasets[i].dataset->source, handle);
    }
    return unknown_dataset(model->algorithm, name);
}

juml_status juml_estimator_dataset(const juml_estimator *estimator, const char *name, juml_dataset **dataset)
{
    juml_dataset *handle = NULL;
    const juml_status status =
        estimator && name ? find(estimator, name, &handle) : juml_null_argument(__func__);
    return juml_dataset_deliver(estimator ? estimator->context : NULL, status, handle, dataset);
}
