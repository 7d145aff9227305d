/* Finds the classes of a dataset of labels, and turns labels into class numbers and back.
 *
 * Whatever its form, a label is read as a 64-bit key: the number itself, the code of a word, or the hot
 * column. */
#include "blocks/classes.h"

#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"
#include "blocks/arguments.h"

#include <juml/estimator.h>

enum { KEYS_AT_ONCE = 512, TABLE_BITS = 18 };

/* --- A hash table of at most 2^17 keys, numbered as they come --- */

typedef struct key_table {
    int32_t *slots; /* a key's number + 1 */
    int64_t *keys;
    int32_t count;
} key_table;

static juml_status create_table(key_table *table)
{
    JUML_TRY(JUML_NEW(table->slots, 1 << TABLE_BITS));
    return JUML_NEW(table->keys, 1 << (TABLE_BITS - 1));
}

static inline int32_t *slot_of(const key_table *table, int64_t key)
{
    uint64_t slot = (uint64_t)key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - TABLE_BITS);
    while (table->slots[slot] && table->keys[table->slots[slot] - 1] != key)
        slot = (slot + 1) % (1 << TABLE_BITS);
    return &table->slots[slot];
}

static inline void insert(key_table *table, int64_t key)
{
    int32_t *slot = slot_of(table, key);
    if (*slot == 0) {
        table->keys[table->count] = key;
        *slot = ++table->count;
    }
}

/* --- Reading keys --- */

typedef struct reader {
    juml_dataset *labels; /* screened */
    juml_label_form form;
    double *row;
    key_table table;
} reader;

static juml_status open_reader(reader *self, juml_dataset *labels)
{
    const int64_t columns = juml_dataset_columns(labels);
    self->form = labels->source->schema.is_text ? JUML_LABELS_TEXT
                 : columns > 1                  ? JUML_LABELS_ONE_HOT
                                                : JUML_LABELS_NUMBERS;
    if (columns > JUML_MAX_CLASSES)
        return juml_fail(JUML_ERROR_DATA, "%s has too many columns to be labels", juml_dataset_name(labels));
    JUML_TRY(juml_dataset_screen(labels, &self->labels));
    JUML_TRY(JUML_NEW(self->row, columns));
    return create_table(&self->table);
}

static void close_reader(reader *self)
{
    juml_dataset_destroy(self->labels);
    free(self->row);
    free(self->table.slots);
    free(self->table.keys);
}

static juml_status read_one_hot(const reader *self, int64_t columns, int64_t row, int64_t *key)
{
    int64_t zeros = 0;
    *key = -1;
    for (int64_t c = 0; c < columns; c++) {
        zeros += self->row[c] == 0;
        *key = self->row[c] == 1 ? c : *key;
    }
    if (zeros == columns - 1 && *key >= 0)
        return JUML_OK;
    return juml_fail(JUML_ERROR_DATA,
                     "%s has %" PRId64 " columns, but row %" PRId64
                     " is not one 1 among 0s; labels are one column, or "
                     "one-hot",
                     juml_dataset_name(self->labels), columns, row);
}

static juml_status read_whole_number(const reader *self, int64_t row, int64_t *key)
{
    const double value = self->row[0];
    *key = fabs(value) < 0x1p63 ? (int64_t)value : 0;
    if ((double)*key == value)
        return JUML_OK;
    return juml_fail(JUML_ERROR_DATA, "%s has %s in row %" PRId64 " (counting from 0); %s",
                     juml_dataset_name(self->labels),
                     isnan(value) ? "NaN or an empty cell" : juml_spell_real(value).text, row,
                     isfinite(value) ? "class labels are whole numbers or text" : JUML_ADVICE_ON_NAN);
}

static juml_status read_keys(const reader *self, const juml_tile *tile, int64_t *keys)
{
    if (self->form != JUML_LABELS_ONE_HOT && !juml_type_is_float(juml_dataset_type(self->labels))) {
        juml_convert((const char *)tile->values->host + tile->first * juml_type_size(tile->type), tile->type,
                     keys, JUML_INT64, tile->rows);
        return JUML_OK;
    }
    for (int64_t i = 0; i < tile->rows; i++) {
        if (!juml_tile_keeps(tile, tile->first + i))
            continue;
        juml_tile_read(tile, tile->first + i, 1, self->row);
        const int64_t row = juml_source_first(self->labels->source) + tile->first + i;
        JUML_TRY(self->form == JUML_LABELS_ONE_HOT ? read_one_hot(self, tile->columns, row, &keys[i])
                                                   : read_whole_number(self, row, &keys[i]));
    }
    return JUML_OK;
}

/* --- Finding --- */

static juml_status too_many(const reader *self)
{
    return juml_fail(JUML_ERROR_DATA, "%s has more than %d different labels; are they classes?",
                     juml_dataset_name(self->labels), JUML_MAX_CLASSES);
}

static juml_status collect_keys(reader *self)
{
    for (int64_t c = 0; self->form == JUML_LABELS_ONE_HOT && c < juml_dataset_columns(self->labels); c++)
        insert(&self->table, c); /* a column is a class even if no row has it */
    int64_t keys[KEYS_AT_ONCE] = {0};
    JUML_EACH_TILE (tile, self->labels) {
        tile.rows = juml_min(tile.rows, KEYS_AT_ONCE);
        JUML_TRY(read_keys(self, &tile, keys));
        for (int64_t i = 0; i < tile.rows; i++)
            if (juml_tile_keeps(&tile, tile.first + i))
                insert(&self->table, keys[i]);
        if (self->table.count > JUML_MAX_CLASSES)
            return too_many(self);
    }

    void *all = NULL;
    int64_t size = 0;
    const juml_status status =
        juml_comm_concatenate(&self->labels->context->comm, self->table.keys,
                              self->table.count * (int64_t)sizeof(int64_t), &all, &size);
    for (int64_t i = 0;
         status == JUML_OK && i * (int64_t)sizeof(int64_t) < size && self->table.count <= JUML_MAX_CLASSES;
         i++)
        insert(&self->table, ((const int64_t *)all)[i]);
    free(all);
    JUML_TRY(status);
    return self->table.count > JUML_MAX_CLASSES ? too_many(self) : JUML_OK;
}

static juml_status find(reader *self, juml_dataset *labels, juml_classes **classes)
{
    JUML_TRY(open_reader(self, labels));
    JUML_TRY(collect_keys(self));
    JUML_TRY(juml_classes_create(self->form, juml_dataset_type(labels), classes));
    if (self->form != JUML_LABELS_TEXT) {
        int64_t *values = NULL;
        JUML_TRY(JUML_COPY(values, self->table.keys, self->table.count));
        return juml_classes_take_numbers(*classes, values, self->table.count);
    }
    for (int64_t code = 0; juml_dataset_word(labels, code); code++)
        if (*slot_of(&self->table, code))
            JUML_TRY(juml_names_add(&(*classes)->names, juml_dataset_word(labels, code)));
    return JUML_OK;
}

juml_status juml_classes_find(juml_dataset *labels, juml_classes **classes)
{
    if (!labels || !classes)
        return juml_context_agree(juml_dataset_context(labels), juml_null_argument(__func__));
    *classes = NULL;
    reader self = {0};
    const juml_status status = juml_context_agree(labels->context, find(&self, labels, classes));
    close_reader(&self);
    if (status != JUML_OK) {
        juml_classes_destroy(*classes);
        *classes = NULL;
    }
    return status;
}

/* --- Encoding --- */

/* Enters the classes in order, so that a key's number is its class's. A word that the labels lack gets an
 * unused key. */
static juml_status enter_classes(reader *self, const juml_classes *classes)
{
    if ((self->form == JUML_LABELS_TEXT) != (classes->form == JUML_LABELS_TEXT))
        return juml_fail(JUML_ERROR_DATA, "%s holds %s, but the classes are %s",
                         juml_dataset_name(self->labels), self->form == JUML_LABELS_TEXT ? "text" : "numbers",
                         juml_names_list(&classes->names).text);
    for (int64_t i = 0; i < classes->names.count; i++) {
        const int64_t code =
            classes->values ? 0
                            : juml_names_search(&self->labels->source->schema.words, classes->names.items[i]);
        insert(&self->table, classes->values ? classes->values[i] : code >= 0 ? code : INT64_MIN + i);
    }
    return JUML_OK;
}

static juml_status unknown_label(const reader *self, const juml_classes *classes, int64_t key, int64_t row)
{
    const juml_spelling number = juml_spell_value(&key, JUML_INT64, 0);
    return juml_fail(JUML_ERROR_DATA, "%s has '%s' in row %" PRId64 ", which is none of the classes %s",
                     juml_dataset_name(self->labels),
                     self->form == JUML_LABELS_TEXT ? juml_dataset_word(self->labels, key) : number.text,
                     juml_source_first(self->labels->source) + row, juml_names_list(&classes->names).text);
}

static juml_status encode(reader *self, const juml_classes *classes, juml_dataset *labels,
                          juml_source **results)
{
    JUML_TRY(open_reader(self, labels));
    JUML_TRY(enter_classes(self, classes));
    JUML_TRY(juml_results_create(self->labels, "the class numbers", JUML_INT32, 1, results));
    int64_t keys[KEYS_AT_ONCE] = {0};
    JUML_EACH_TILE (tile, self->labels) {
        tile.rows = juml_min(tile.rows, KEYS_AT_ONCE);
        JUML_TRY(read_keys(self, &tile, keys));
        int32_t *numbers = (int32_t *)(*results)->values.host + tile.first;
        for (int64_t i = 0; i < tile.rows; i++) {
            numbers[i] = *slot_of(&self->table, keys[i]) - 1;
            if (numbers[i] < 0 && juml_tile_keeps(&tile, tile.first + i))
                return unknown_label(self, classes, keys[i], tile.first + i);
        }
    }
    juml_results_fill(self->labels, *results);
    return JUML_OK;
}

juml_status juml_classes_encode(const juml_classes *classes, juml_dataset *labels, juml_dataset **numbers)
{
    reader self = {0};
    juml_source *results = NULL;
    const juml_status status =
        classes && labels ? encode(&self, classes, labels, &results) : juml_null_argument(__func__);
    close_reader(&self);
    return juml_source_deliver(juml_dataset_context(labels), status, results, numbers);
}

/* --- Decoding --- */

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

static void write_labels(const juml_classes *classes, const juml_tile *tile, juml_source *labels)
{
    const int32_t *numbers = (const int32_t *)tile->values->host + tile->first;
    char *out = (char *)labels->values.host + tile->first * juml_source_row_size(labels);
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
    JUML_EACH_TILE (tile, numbers) {
        tile.rows = juml_min(tile.rows, KEYS_AT_ONCE);
        write_labels(classes, &tile, labels);
    }
    juml_results_fill(numbers, labels);
    return JUML_OK;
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
