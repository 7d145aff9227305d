/* A set of class labels by itself. encode.c and decode.c work on datasets of them. */
#include "blocks/classes/classes.h"

#include "base/memory.h"
#include "base/types.h"

#include <string.h>

void juml_classes_destroy(juml_classes *classes)
{
    if (!classes)
        return;
    juml_names_clear(&classes->names);
    free(classes->values);
    free(classes);
}

int64_t juml_classes_count(const juml_classes *classes)
{
    return classes->names.count;
}

const char *juml_classes_name(const juml_classes *classes, int64_t index)
{
    return juml_names_at(&classes->names, index);
}

static int compare_signed(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static int compare_unsigned(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

juml_status juml_classes_create(juml_label_form form, juml_type type, juml_classes **classes)
{
    JUML_TRY(JUML_NEW(*classes, 1));
    **classes = (juml_classes){.form = form, .type = type};
    return JUML_OK;
}

juml_status juml_classes_take_numbers(juml_classes *classes, int64_t *values, int64_t count)
{
    const bool is_unsigned = classes->type == JUML_UINT64;
    classes->values = values;
    qsort(values, (size_t)count, sizeof *values, is_unsigned ? compare_unsigned : compare_signed);
    for (int64_t i = 0; i < count; i++) {
        const int64_t distinct = classes->names.count;
        if (distinct > 0 && values[i] == values[distinct - 1])
            continue;
        values[distinct] = values[i];
        JUML_TRY(juml_names_add(&classes->names,
                                juml_spell_value(values, is_unsigned ? JUML_UINT64 : JUML_INT64, i).text));
    }
    return JUML_OK;
}

static bool type_holds(juml_type type, int64_t value)
{
    juml_cell stored;
    juml_convert(&value, JUML_INT64, &stored, type, 1);
    if (juml_type_is_float(type))
        return (long double)juml_value_at(&stored, type, 0) == (long double)value;
    int64_t back = 0;
    juml_convert(&stored, type, &back, JUML_INT64, 1);
    return back == value;
}

static juml_status restore(juml_classes *classes, const int64_t *values, int64_t count,
                           const juml_names *words, bool *valid)
{
    if (classes->form == JUML_LABELS_TEXT) {
        *valid = classes->type == JUML_INT32;
        for (int64_t i = 0; i < count && *valid; i++)
            *valid = strcmp(i ? words->items[i - 1] : "", words->items[i]) < 0;
        return juml_names_add_all(&classes->names, words);
    }
    int64_t *copy = NULL;
    JUML_TRY(JUML_COPY(copy, values, count));
    JUML_TRY(juml_classes_take_numbers(classes, copy, count));
    *valid = classes->names.count == count && memcmp(copy, values, (size_t)count * sizeof *copy) == 0;
    for (int64_t i = 0; i < count && *valid; i++)
        *valid = classes->form == JUML_LABELS_ONE_HOT ? values[i] == i : type_holds(classes->type, values[i]);
    return JUML_OK;
}

juml_status juml_classes_restore(juml_label_form form, juml_type type, const int64_t *values, int64_t count,
                                 const juml_names *words, juml_classes **classes)
{
    count = form == JUML_LABELS_TEXT ? words->count : count;
    bool valid = (unsigned)form <= JUML_LABELS_ONE_HOT && juml_type_name(type) && count >= 1 &&
                 count <= JUML_MAX_CLASSES;
    JUML_TRY(juml_classes_create(form, type, classes));
    if (valid)
        JUML_TRY(restore(*classes, values, count, words, &valid));
    return valid ? JUML_OK
                 : juml_fail(JUML_ERROR_FILE, "its classes are not a list of different labels in order");
}

juml_status juml_classes_unite(const juml_classes *a, const juml_classes *b, juml_classes **both)
{
    if (a->form == JUML_LABELS_TEXT) {
        JUML_TRY(juml_classes_create(JUML_LABELS_TEXT, JUML_INT32, both));
        JUML_TRY(juml_names_add_all(&(*both)->names, &a->names));
        for (int64_t i = 0; i < b->names.count; i++)
            JUML_TRY(juml_names_insert(&(*both)->names, b->names.items[i]));
        return JUML_OK;
    }
    const bool is_unsigned = juml_type_is_unsigned(a->type) && juml_type_is_unsigned(b->type);
    JUML_TRY(juml_classes_create(JUML_LABELS_NUMBERS, is_unsigned ? JUML_UINT64 : JUML_INT64, both));
    int64_t *values = NULL;
    JUML_TRY(JUML_NEW(values, a->names.count + b->names.count));
    memcpy(values, a->values, (size_t)a->names.count * sizeof *values);
    memcpy(values + a->names.count, b->values, (size_t)b->names.count * sizeof *values);
    return juml_classes_take_numbers(*both, values, a->names.count + b->names.count);
}
