/* The attributes of a file's points, standard and extra, under laspy's names. */
#ifndef JUML_FORMATS_LAS_ATTRIBUTES_H
#define JUML_FORMATS_LAS_ATTRIBUTES_H

#include "base/names.h"
#include "base/types.h"
#include "formats/las/file.h"

enum { LAS_NAME_SIZE = 32, LAS_BATCH = 1024 };

/* The name of extra bytes that have no descriptor. */
#define LAS_UNDESCRIBED "ExtraBytes"

/* One number of each point. An extra dimension with several has an attribute for each, such as "normal[2]".
 */
typedef struct juml_las_attribute {
    char name[LAS_NAME_SIZE + 16];
    int stem; /* the length of the name less any index */
    juml_type type;
    int place;       /* in the point */
    int shift, bits; /* of a field inside a byte; no bits for the others */
    uint32_t layer;
    int64_t descriptor; /* of an extra dimension; -1 for the standard ones and for undescribed bytes */
    bool is_scaled;
    double scale, offset;
    bool has_no_data;
    juml_cell no_data; /* in `type`, before scaling */
} juml_las_attribute;

typedef struct juml_las_attributes {
    juml_las_attribute *items;
    int64_t count, capacity;
    int described_end; /* the bytes of a point from here on have no descriptor */
} juml_las_attributes;

/* The caller frees the items, also after a failure. */
juml_status juml_las_list_attributes(const juml_las_file *file, juml_las_attributes *all);

/* Adds to `chosen` what each of `names` stands for. Letter case only decides between names that differ in
 * nothing else. */
juml_status juml_las_choose_attributes(const juml_las_file *file, const juml_names *names,
                                       juml_las_attributes *chosen);

/* Whether some point format has a field of this name. */
bool juml_las_is_standard(const char *name);

/* The type of an attribute's values once they are scaled. */
static inline juml_type juml_las_value_type(const juml_las_attribute *attribute)
{
    return attribute->is_scaled ? JUML_FLOAT64 : attribute->type;
}

/* A column of a matrix. */
typedef struct juml_las_column {
    void *first;
    int64_t stride; /* in bytes */
    juml_type type;
    juml_cell fill; /* what an attribute's no-data value becomes */
} juml_las_column;

/* Copies an attribute of at most LAS_BATCH points, which are `size` bytes each. */
void juml_las_extract(const juml_las_attribute *attribute, const uint8_t *points, int64_t size, int64_t count,
                      juml_las_column column);

/* Make the descriptor of an extra dimension, whose `no_data` may be NULL, and of up to 255 bytes of no known
 * type. */
void juml_las_describe(const char *name, juml_type type, const juml_cell *no_data, uint8_t *descriptor);
void juml_las_describe_bytes(const char *name, int size, uint8_t *descriptor);

#endif
