#include "report/values.h"

#include "report/escape.h"

#include <juml/memory.h>

#include <math.h>
#include <stdlib.h>

static bool is_incomplete;

static void *allocate(size_t size)
{
    void *bytes = juml_allocate(1, size);
    is_incomplete |= !bytes;
    return bytes;
}

json_t *report_create(void)
{
    json_set_alloc_funcs(allocate, free);
    return json_object();
}

bool report_is_whole(void)
{
    return !is_incomplete;
}

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    char *valid = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&valid, &length);
    if (stream)
        escape_invalid(stream, text);
    json_t *value = stream && fclose(stream) == 0 ? json_stringn(valid, length) : NULL;
    is_incomplete |= !value;
    free(valid);
    return value;
}

json_t *json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_amount(double value)
{
    return value == floor(value) && fabs(value) < 0x1p63 ? json_integer((json_int_t)value)
                                                         : json_number(value);
}

static json_t *json_element(const juml_state *state, int64_t index)
{
    return state->type == JUML_INT64 ? json_integer(((const int64_t *)state->values)[index])
                                     : json_number(((const double *)state->values)[index]);
}

static json_t *json_elements(const juml_state *state, int64_t first, int64_t count)
{
    json_t *list = json_array();
    for (int64_t i = first; i < first + count; i++)
        json_array_append_new(list, json_element(state, i));
    return list;
}

json_t *json_state(const juml_state *state)
{
    if (state->axes < 2)
        return state->axes == 0 ? json_element(state, 0) : json_elements(state, 0, state->shape[0]);
    json_t *rows = json_array();
    for (int64_t row = 0; row < state->shape[0]; row++)
        json_array_append_new(rows, json_elements(state, row * state->shape[1], state->shape[1]));
    return rows;
}
