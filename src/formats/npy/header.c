#include "formats/npy/header.h"

#include "base/integers.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAGIC_SIZE = sizeof JUML_NPY_MAGIC - 1, ALIGNMENT = 64, LONGEST_WORD = 32 };

static const char own_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

/* --- The dictionary --- */

typedef struct cursor {
    const char *at, *end;
} cursor;

static bool take(cursor *text, const char *token)
{
    while (text->at < text->end && isspace((unsigned char)*text->at))
        text->at++;
    const size_t length = strlen(token);
    const bool found = (size_t)(text->end - text->at) >= length && memcmp(text->at, token, length) == 0;
    text->at += found ? length : 0;
    return found;
}

static bool take_word(cursor *text, char word[LONGEST_WORD])
{
    if (!take(text, "'") && !take(text, "\""))
        return false;
    const char *end = memchr(text->at, text->at[-1], (size_t)juml_min(text->end - text->at, LONGEST_WORD));
    if (end) {
        *(char *)mempcpy(word, text->at, (size_t)(end - text->at)) = '\0';
        text->at = end + 1;
    }
    return end != NULL;
}

/* A number too large for 64 bits stays too large. */
static bool take_number(cursor *text, int64_t *number)
{
    take(text, "");
    const char *start = text->at;
    for (*number = 0; text->at < text->end && isdigit((unsigned char)*text->at); text->at++)
        *number = *number < INT64_MAX / 10 ? *number * 10 + (*text->at - '0') : INT64_MAX;
    return text->at > start;
}

static bool take_shape(cursor *text, juml_layout *layout)
{
    if (!take(text, "("))
        return false;
    for (layout->axes = 0; !take(text, ")"); layout->axes++) {
        if (layout->axes == JUML_MAX_AXES || !take_number(text, &layout->shape[layout->axes]))
            return false;
        take(text, "L"); /* Python 2 */
        take(text, ",");
    }
    return true;
}

/* It stops at a list of fields, which it calls "[". */
static bool take_dictionary(cursor *text, char type[LONGEST_WORD], juml_layout *layout)
{
    bool has_order = false, has_shape = false;
    if (!take(text, "{"))
        return false;
    while (!take(text, "}")) {
        char key[LONGEST_WORD];
        bool valid = take_word(text, key) && take(text, ":");
        if (valid && strcmp(key, "descr") == 0 && take(text, "["))
            return memcpy(type, "[", 2);
        if (valid && strcmp(key, "descr") == 0)
            valid = take_word(text, type);
        else if (valid && strcmp(key, "fortran_order") == 0)
            valid = has_order = (layout->is_reversed = take(text, "True")) || take(text, "False");
        else
            valid = has_shape = valid && strcmp(key, "shape") == 0 && take_shape(text, layout);
        if (!valid)
            return false;
        take(text, ",");
    }
    return *type && has_order && has_shape;
}

/* --- Types --- */

static bool find_number_type(char kind, int64_t size, juml_type *type)
{
    const char *family = kind == 'f'                  ? "float"
                         : kind == 'i'                ? "int"
                         : kind == 'u' || kind == 'b' ? "uint"
                                                      : NULL;
    char name[LONGEST_WORD];
    if (!family || size > 8 || (kind == 'b' && size != 1))
        return false;
    (void)snprintf(name, sizeof name, "%s%d", family, kind == 'f' && size == 2 ? 32 : 8 * (int)size);
    for (*type = 0; juml_type_name(*type); ++*type)
        if (strcmp(juml_type_name(*type), name) == 0)
            return true;
    return false;
}

static juml_status understand_type(const char *word, const char *path, juml_npy_header *header)
{
    const char *rest = word + (strchr("<>|=", *word) != NULL);
    header->kind = *rest;
    header->is_swapped = (*word == '<' || *word == '>') && *word != own_order;
    cursor digits = {rest + (*rest != '\0'), word + strlen(word)};
    int64_t size = 0;
    const bool has_size = take_number(&digits, &size) && digits.at == digits.end && size > 0;
    const bool is_text = header->kind == 'S' || header->kind == 'U';
    if (has_size &&
        (is_text ? size <= JUML_NPY_LONGEST_TEXT : find_number_type(header->kind, size, &header->type))) {
        header->layout.cell_size = header->kind == 'U' ? 4 * size : size;
        return JUML_OK;
    }
    return juml_fail(
        JUML_ERROR_FILE,
        "%s holds %s (NumPy's type '%s'); only booleans, integers, floats of up to 64 bits and text of up "
        "to %d characters can be read, so save array.astype(float) instead",
        path,
        *rest == '['   ? "records with named fields"
        : *rest == 'O' ? "pickled objects, which juml never runs"
        : *rest == 'c' ? "complex numbers"
                       : "values of another kind",
        word, JUML_NPY_LONGEST_TEXT);
}

/* --- The whole --- */

juml_status juml_npy_parse(const char *bytes, int64_t length, int64_t file_size, const char *path,
                           juml_npy_header *header)
{
    *header = (juml_npy_header){0};
    if (length >= 2 && memcmp(bytes, "PK", 2) == 0)
        return juml_fail(
            JUML_ERROR_FILE,
            "%s is a ZIP archive, as numpy.savez() writes; unzip it and name one of its .npy files", path);
    if (length < MAGIC_SIZE + 6 || memcmp(bytes, JUML_NPY_MAGIC, MAGIC_SIZE) != 0)
        return juml_fail(JUML_ERROR_FILE, "%s is not a NumPy file, or its start is damaged", path);
    const uint8_t *numbers = (const uint8_t *)bytes + MAGIC_SIZE;
    if (numbers[0] < 1 || numbers[0] > 3)
        return juml_fail(JUML_ERROR_FILE, "%s has version %d of NumPy's format, but juml reads 1 to 3", path,
                         numbers[0]);
    const int size_bytes = numbers[0] == 1 ? 2 : 4, start = MAGIC_SIZE + 2 + size_bytes;
    for (int i = size_bytes - 1; i >= 0; i--)
        header->size = header->size << 8 | numbers[2 + i];
    header->size += start;

    char type[LONGEST_WORD] = "";
    if (header->size > length ||
        !take_dictionary(&(cursor){bytes + start, bytes + header->size}, type, &header->layout))
        return juml_fail(JUML_ERROR_FILE,
                         "the header of %s is damaged, or passes the limits of %d bytes and %d axes", path,
                         JUML_NPY_LONGEST_HEADER, JUML_MAX_AXES);
    JUML_TRY(understand_type(type, path, header));
    JUML_TRY(juml_layout_check(&header->layout, path));
    int64_t needed = header->layout.cell_size;
    for (int axis = 0; axis < header->layout.axes; axis++)
        needed *= header->layout.shape[axis];
    if (needed > file_size - header->size)
        return juml_fail(JUML_ERROR_FILE,
                         "%s is truncated: its header claims %s values in %s, but it has only %s", path,
                         juml_layout_spell(&header->layout, NULL).text, juml_spell_bytes((double)needed).text,
                         juml_spell_bytes((double)(file_size - header->size)).text);
    return JUML_OK;
}

void juml_npy_spell(juml_npy_header *header, char bytes[JUML_NPY_LONGEST_HEADER])
{
    const juml_layout *layout = &header->layout;
    const int start = MAGIC_SIZE + 4;
    int used = start;
    used +=
        sprintf(bytes + used, "{'descr': '%c%c%" PRId64 "', 'fortran_order': %s, 'shape': (",
                layout->cell_size == 1 ? '|' : own_order, header->kind,
                layout->cell_size / (header->kind == 'U' ? 4 : 1), layout->is_reversed ? "True" : "False");
    for (int axis = 0; axis < layout->axes; axis++)
        used += sprintf(bytes + used, "%" PRId64 ", ", layout->shape[axis]);
    used += sprintf(bytes + used, "), }");
    header->size = juml_round_up(used + 1, ALIGNMENT);
    memset(bytes + used, ' ', (size_t)(header->size - used));
    bytes[header->size - 1] = '\n';
    const int64_t length = header->size - start;
    memcpy(mempcpy(bytes, JUML_NPY_MAGIC, MAGIC_SIZE), (const uint8_t[]){1, 0, length & 0xff, length >> 8},
           4);
}
