/* Finds the classes of a dataset of labels, and turns labels into class numbers.
 *
 * Whatever its form, a label is read as a 64-bit key: the number itself, the code of a word, or the hot
 * column. */
#include "blocks/classes/classes.h"

#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"
#include "blocks/arguments.h"
#include "context/threads.h"

enum { KEYS_AT_ONCE = 512, ROWS_PER_THREAD = 1 << 15, TABLE_BITS = 18 };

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

typedef struct reader reader;

/* Takes the keys of a few rows; those of rows left out hold anything. */
typedef juml_status key_function(const reader *self, int thread, const juml_tile *rows, const int64_t *keys);

struct reader {
    juml_dataset *labels; /* screened */
    juml_label_form form;
    double *rows;      /* one for each thread */
    key_table *tables; /* the first is the rank's; other threads have theirs only while finding */
    key_function *take;
    const juml_classes *classes;
    juml_source *numbers;
    juml_array *lane;  /* of the numbers */
    int64_t first_row; /* of the tile's arrays */
};

static juml_status open_reader(reader *self, juml_dataset *labels)
{
    const int64_t columns = juml_dataset_columns(labels);
    self->form = labels->source->schema.is_text ? JUML_LABELS_TEXT
                 : columns > 1                  ? JUML_LABELS_ONE_HOT
                                                : JUML_LABELS_NUMBERS;
    if (columns > JUML_MAX_CLASSES)
        return juml_fail(JUML_ERROR_DATA, "%s has too many columns to be labels", juml_dataset_name(labels));
    JUML_TRY(juml_dataset_screen(labels, &self->labels));
    JUML_TRY(JUML_NEW(self->rows, labels->context->threads * columns));
    JUML_TRY(JUML_NEW(self->tables, labels->context->threads));
    return create_table(self->tables);
}

static void close_reader(reader *self)
{
    for (int thread = 0; self->tables && thread < self->labels->context->threads; thread++) {
        free(self->tables[thread].slots);
        free(self->tables[thread].keys);
    }
    free(self->tables);
    free(self->rows);
    juml_dataset_destroy(self->labels);
}

static juml_status read_one_hot(const reader *self, const double *values, int64_t columns, int64_t row,
                                int64_t *key)
{
    int64_t zeros = 0;
    *key = -1;
    for (int64_t c = 0; c < columns; c++) {
        zeros += values[c] == 0;
        *key = values[c] == 1 ? c : *key;
    }
    if (zeros == columns - 1 && *key >= 0)
        return JUML_OK;
    return juml_fail(JUML_ERROR_DATA,
                     "%s has %" PRId64 " columns, but row %" PRId64
                     " is not one 1 among 0s; labels are one column, or "
                     "one-hot",
                     juml_dataset_name(self->labels), columns, row);
}

static juml_status read_whole_number(const reader *self, double value, int64_t row, int64_t *key)
{
    *key = fabs(value) < 0x1p63 ? (int64_t)value : 0;
    if ((double)*key == value)
        return JUML_OK;
    return juml_fail(JUML_ERROR_DATA, "%s has %s in row %" PRId64 " (counting from 0); %s",
                     juml_dataset_name(self->labels),
                     isnan(value) ? "NaN or an empty cell" : juml_spell_real(value).text, row,
                     isfinite(value)
                         ? "class labels are whole numbers or text; to predict a number, use a regressor"
                         : JUML_ADVICE_ON_NAN);
}

static juml_status read_keys(const reader *self, double *values, const juml_tile *tile, int64_t *keys)
{
    if (self->form != JUML_LABELS_ONE_HOT && !juml_type_is_float(juml_dataset_type(self->labels))) {
        juml_convert((const char *)tile->values->host + tile->first * juml_type_size(tile->type), tile->type,
                     keys, JUML_INT64, tile->rows);
        return JUML_OK;
    }
    for (int64_t i = 0; i < tile->rows; i++) {
        if (!juml_tile_keeps(tile, tile->first + i))
            continue;
        juml_tile_read(tile, tile->first + i, 1, values);
        const int64_t row = self->first_row + tile->first + i;
        JUML_TRY(self->form == JUML_LABELS_ONE_HOT ? read_one_hot(self, values, tile->columns, row, &keys[i])
                                                   : read_whole_number(self, *values, row, &keys[i]));
    }
    return JUML_OK;
}

static juml_status read_part(void *user, int thread, const juml_tile *part)
{
    const reader *self = user;
    int64_t keys[KEYS_AT_ONCE] = {0};
    for (juml_tile rows = *part; rows.first < part->first + part->rows; rows.first += KEYS_AT_ONCE) {
        rows.rows = juml_min(part->first + part->rows - rows.first, KEYS_AT_ONCE);
        JUML_TRY(read_keys(self, self->rows + thread * part->columns, &rows, keys));
        JUML_TRY(self->take(self, thread, &rows, keys));
    }
    return JUML_OK;
}

static juml_status read_all(reader *self, key_function *take)
{
    self->take = take;
    JUML_SCAN(scan, self->labels);
    if (self->numbers)
        juml_scan_with_source(&scan, &self->lane, self->numbers, JUML_TO_WRITE);
    JUML_EACH_TILE (scan) {
        self->first_row = scan.first_row;
        JUML_TRY(juml_share_tile(self->labels->context, &scan.tile, ROWS_PER_THREAD, read_part, self));
    }
    return JUML_OK;
}

/* --- Finding --- */

static juml_status note_key(const reader *self, key_table *table, int64_t key)
{
    insert(table, key);
    if (table->count <= JUML_MAX_CLASSES)
        return JUML_OK;
    return juml_fail(JUML_ERROR_DATA, "%s has more than %d different labels; are they classes?",
                     juml_dataset_name(self->labels), JUML_MAX_CLASSES);
}

static juml_status note_rows(const reader *self, int thread, const juml_tile *rows, const int64_t *keys)
{
    key_table *table = &self->tables[thread];
    if (!table->keys)
        JUML_TRY(create_table(table));
    for (int64_t i = 0; i < rows->rows; i++)
        if (!*slot_of(table, keys[i]) && juml_tile_keeps(rows, rows->first + i))
            JUML_TRY(note_key(self, table, keys[i]));
    return JUML_OK;
}

static juml_status merge_keys(const reader *self, const int64_t *keys, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        JUML_TRY(note_key(self, self->tables, keys[i]));
    return JUML_OK;
}

static juml_status collect_keys(reader *self)
{
    juml_context *context = self->labels->context;
    for (int64_t c = 0; self->form == JUML_LABELS_ONE_HOT && c < juml_dataset_columns(self->labels); c++)
        insert(self->tables, c); /* a column is a class even if no row has it */
    JUML_TRY(read_all(self, note_rows));
    for (int thread = 1; thread < context->threads; thread++)
        JUML_TRY(merge_keys(self, self->tables[thread].keys, self->tables[thread].count));

    void *all = NULL;
    int64_t size = 0;
    const int64_t key_size = sizeof(int64_t);
    juml_status status = juml_comm_concatenate(&context->comm, self->tables->keys,
                                               self->tables->count * key_size, &all, &size);
    if (status == JUML_OK)
        status = merge_keys(self, all, size / key_size);
    free(all);
    return status;
}

static juml_status find(reader *self, juml_dataset *labels, juml_classes **classes)
{
    JUML_TRY(open_reader(self, labels));
    JUML_TRY(collect_keys(self));
    JUML_TRY(juml_classes_create(self->form, juml_dataset_type(labels), classes));
    if (self->form != JUML_LABELS_TEXT) {
        int64_t *values = NULL;
        JUML_TRY(JUML_COPY(values, self->tables->keys, self->tables->count));
        return juml_classes_take_numbers(*classes, values, self->tables->count);
    }
    for (int64_t code = 0; juml_dataset_word(labels, code); code++)
        if (*slot_of(self->tables, code))
            JUML_TRY(juml_names_add(&(*classes)->names, juml_dataset_word(labels, code)));
    return JUML_OK;
}

juml_status juml_classes_find(juml_dataset *labels, juml_classes **classes)
{
    reader self = {0};
    juml_classes *made = NULL;
    const juml_status status =
        juml_context_agree(juml_dataset_context(labels),
                           labels && classes ? find(&self, labels, &made) : juml_null_argument(__func__));
    close_reader(&self);
    JUML_HAND_OUT(status, made, juml_classes_destroy, classes);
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
        insert(self->tables, classes->values ? classes->values[i] : code >= 0 ? code : INT64_MIN + i);
    }
    return JUML_OK;
}

static juml_status unknown_label(const reader *self, int64_t key, int64_t row)
{
    const juml_spelling number = juml_spell_value(&key, JUML_INT64, 0);
    return juml_fail(JUML_ERROR_DATA, "%s has '%s' in row %" PRId64 ", which is none of the classes %s",
                     juml_dataset_name(self->labels),
                     self->form == JUML_LABELS_TEXT ? juml_dataset_word(self->labels, key) : number.text,
                     self->first_row + row, juml_names_list(&self->classes->names).text);
}

static juml_status number_rows(const reader *self, int thread, const juml_tile *rows, const int64_t *keys)
{
    (void)thread;
    const key_table table = *self->tables;
    int32_t *numbers = (int32_t *)self->lane->host + rows->first;
    for (int64_t i = 0; i < rows->rows; i++) {
        numbers[i] = *slot_of(&table, keys[i]) - 1;
        if (numbers[i] < 0 && juml_tile_keeps(rows, rows->first + i))
            return unknown_label(self, keys[i], rows->first + i);
    }
    return JUML_OK;
}

static juml_status encode(reader *self, juml_dataset *labels)
{
    JUML_TRY(open_reader(self, labels));
    JUML_TRY(enter_classes(self, self->classes));
    JUML_TRY(juml_results_create(self->labels, "the class numbers", JUML_INT32, 1, &self->numbers));
    JUML_TRY(read_all(self, number_rows));
    return juml_results_fill(self->labels, self->numbers);
}

juml_status juml_classes_encode(const juml_classes *classes, juml_dataset *labels, juml_dataset **numbers)
{
    reader self = {.classes = classes};
    const juml_status status = classes && labels ? encode(&self, labels) : juml_null_argument(__func__);
    close_reader(&self);
    return juml_source_deliver(juml_dataset_context(labels), status, self.numbers, numbers);
}
