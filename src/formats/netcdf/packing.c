#include "formats/netcdf/packing.h"

#include "base/integers.h"

#include <math.h>
#include <strings.h>

enum { STEP = 1024 };

/* --- Attributes --- */

/* long double holds a value of any type. */
typedef struct numbers {
    juml_type type;
    int count;
    long double items[JUML_NETCDF_MAX_FILLS];
} numbers;

typedef struct search {
    const juml_netcdf_variable *variable;
    const char *name;
    juml_type declared; /* the variable's type before _Unsigned */
    juml_packing *packing;
} search;

static long double number_at(const void *values, juml_type type, int index)
{
    return type == JUML_INT64    ? (long double)((const int64_t *)values)[index]
           : type == JUML_UINT64 ? (long double)((const uint64_t *)values)[index]
                                 : (long double)juml_value_at(values, type, index);
}

/* Some programs spell the number. */
static juml_status get_numbers(const search *self, const char *attribute, numbers *found)
{
    const juml_netcdf_variable *variable = self->variable;
    nc_type type = NC_NAT;
    size_t length = 0;
    double spelt = 0;
    *found = (numbers){.type = JUML_FLOAT64};
    if (juml_nc.inq_att(variable->group, variable->id, attribute, &type, &length) != NC_NOERR)
        return JUML_OK;
    if (juml_parse_real(juml_netcdf_attribute(variable, attribute).text, &spelt))
        found->items[found->count++] = spelt;
    if (type == NC_CHAR || type == NC_STRING)
        return JUML_OK;
    if (type > NC_MAX_ATOMIC_TYPE && type == variable->type) /* an enumeration */
        found->type = self->declared;
    else if (!juml_netcdf_type(type, &found->type))
        length = SIZE_MAX;
    if (length > JUML_NETCDF_MAX_FILLS)
        return juml_fail(JUML_ERROR_FILE, "the attribute %s of %s is not a list of at most %d numbers",
                         attribute, self->name, JUML_NETCDF_MAX_FILLS);
    juml_cell stored[JUML_NETCDF_MAX_FILLS];
    JUML_NC_READ(get_att(variable->group, variable->id, attribute, stored), self->name);
    for (; found->count < (int)length; found->count++)
        found->items[found->count] = number_at(stored, found->type, found->count);
    return JUML_OK;
}

/* --- Missing values --- */

static long double span_of(juml_type type)
{
    return ldexpl(1, 8 * (int)juml_type_size(type));
}

static long double least_of(juml_type type)
{
    return juml_type_is_float(type) ? -INFINITY : juml_type_is_unsigned(type) ? 0 : -span_of(type) / 2;
}

static long double greatest_of(juml_type type)
{
    return juml_type_is_float(type) ? INFINITY : least_of(type) + span_of(type) - 1;
}

/* A float is rounded as the cells were. False for a number that no cell could hold. */
static bool as_stored(const search *self, long double number, juml_cell *cell)
{
    const juml_type type = self->packing->stored;
    *cell = (juml_cell){0};
    if (juml_type_is_float(type)) {
        juml_convert(&(double){(double)number}, JUML_FLOAT64, cell, type, 1);
        return !isinf(juml_value_at(cell, type, 0)) || isinf(number);
    }
    number += type != self->declared && number < 0 && number >= least_of(self->declared) ? span_of(type) : 0;
    if (!(number >= least_of(type) && number <= greatest_of(type)) || number != floorl(number))
        return false;
    juml_convert(&(uint64_t){number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number}, JUML_UINT64, cell,
                 type, 1);
    return true;
}

static void add_fill(const search *self, long double number)
{
    juml_packing *packing = self->packing;
    juml_cell cell;
    bool is_new = as_stored(self, number, &cell);
    for (int i = 0; i < packing->fill_count; i++)
        is_new = is_new && memcmp(packing->fills[i].bytes, cell.bytes, sizeof cell) != 0;
    if (is_new)
        packing->fills[packing->fill_count++] = cell;
}

static bool take_bound(const search *self, const numbers *given, int index, juml_cell *bound)
{
    juml_cell cell;
    if (index >= given->count || !as_stored(self, given->items[index], &cell))
        return false;
    *bound = cell;
    return true;
}

static juml_status find_range(const search *self, bool *is_declared)
{
    juml_packing *packing = self->packing;
    const juml_type type = packing->stored;
    numbers both, least, greatest;
    JUML_TRY(get_numbers(self, "valid_range", &both));
    JUML_TRY(get_numbers(self, "valid_min", &least));
    JUML_TRY(get_numbers(self, "valid_max", &greatest));
    as_stored(self, least_of(type), &packing->least);
    as_stored(self, greatest_of(type), &packing->greatest);
    *is_declared = both.count == 2 && as_stored(self, both.items[0], &(juml_cell){0}) &&
                   take_bound(self, &both, 1, &packing->greatest) &&
                   take_bound(self, &both, 0, &packing->least);
    if (!*is_declared) {
        take_bound(self, &least, 0, &packing->least);
        take_bound(self, &greatest, 0, &packing->greatest);
    }
    packing->has_range = number_at(&packing->least, type, 0) > least_of(type) ||
                         number_at(&packing->greatest, type, 0) < greatest_of(type);
    return JUML_OK;
}

/* The library puts a default in the cells that were never written. By the conventions it does not count for
 * bytes, nor does it for what is made unsigned, and a valid_range overrules it. */
static void add_default_fill(const search *self)
{
    const long double defaults[] = {
        [JUML_FLOAT64] = NC_FILL_DOUBLE, [JUML_FLOAT32] = NC_FILL_FLOAT, [JUML_INT16] = NC_FILL_SHORT,
        [JUML_UINT16] = NC_FILL_USHORT,  [JUML_INT32] = NC_FILL_INT,     [JUML_UINT32] = NC_FILL_UINT,
        [JUML_INT64] = NC_FILL_INT64,    [JUML_UINT64] = NC_FILL_UINT64};
    if (self->packing->stored == self->declared && juml_type_size(self->declared) > 1)
        add_fill(self, defaults[self->declared]);
}

static juml_status find_fills(const search *self)
{
    numbers fill, missing;
    bool has_valid_range = false;
    JUML_TRY(find_range(self, &has_valid_range));
    JUML_TRY(get_numbers(self, "_FillValue", &fill));
    JUML_TRY(get_numbers(self, "missing_value", &missing));
    if (fill.count > 0)
        add_fill(self, fill.items[0]);
    for (int i = 0; i < missing.count; i++)
        add_fill(self, missing.items[i]);
    if (fill.count == 0 && !has_valid_range)
        add_default_fill(self);
    return JUML_OK;
}

/* --- Scaling --- */

static juml_status find_term(const search *self, const char *attribute, double neutral, double *term,
                             juml_type *type)
{
    numbers given;
    JUML_TRY(get_numbers(self, attribute, &given));
    *term = given.count > 0 ? (double)given.items[0] : neutral;
    if (given.count > 1 || !isfinite(*term) ||
        (given.count == 0 && *juml_netcdf_attribute(self->variable, attribute).text))
        return juml_fail(JUML_ERROR_FILE, "the attribute %s of %s is not one finite number", attribute,
                         self->name);
    if (given.count > 0)
        *type = juml_type_promote(*type, juml_type_is_float(given.type) ? given.type : JUML_FLOAT64);
    return JUML_OK;
}

/* The types are those that NumPy's arithmetic would give. */
static juml_status find_scaling(const search *self, juml_type *type)
{
    juml_packing *packing = self->packing;
    *type = packing->stored;
    JUML_TRY(find_term(self, "scale_factor", 1, &packing->scale, type));
    packing->product = *type;
    JUML_TRY(find_term(self, "add_offset", 0, &packing->offset, type));
    packing->is_packed = packing->scale != 1 || packing->offset != 0;
    *type = packing->is_packed ? *type : packing->stored;
    return JUML_OK;
}

juml_status juml_packing_find(const juml_netcdf_variable *variable, juml_type stored, juml_source *source,
                              juml_packing *packing)
{
    const search self = {variable, source->name, stored, packing};
    const bool flips = !juml_type_is_float(stored) && !juml_type_is_unsigned(stored) &&
                       strcasecmp(juml_netcdf_attribute(variable, "_Unsigned").text, "true") == 0;
    *packing = (juml_packing){.stored = flips ? stored + (JUML_UINT8 - JUML_INT8) : stored};
    juml_schema *schema = &source->schema;
    JUML_TRY(find_fills(&self));
    JUML_TRY(find_scaling(&self, &schema->type));
    schema->has_fill = packing->fill_count > 0 || packing->has_range;
    schema->fill = packing->fills[0];
    if (schema->has_fill && packing->is_packed) {
        juml_source_declare_fill(source, NAN);
    } else if (packing->has_range && packing->fill_count == 0) { /* any number outside it will do */
        const juml_type type = packing->stored;
        const bool cuts_low = number_at(&packing->least, type, 0) > least_of(type);
        as_stored(&self,
                  juml_type_is_float(type) ? NAN
                  : cuts_low               ? least_of(type)
                                           : greatest_of(type),
                  &schema->fill);
    }
    return JUML_OK;
}

/* --- Applying it --- */

#define MARK(tag, T)                                                                          \
    case tag: {                                                                               \
        const T *cells = stored;                                                              \
        T least, greatest, fill;                                                              \
        memcpy(&least, &packing->least, sizeof least);                                        \
        memcpy(&greatest, &packing->greatest, sizeof greatest);                               \
        for (int i = 0; i < count; i++)                                                       \
            missing[i] = (cells[i] < least) | (cells[i] > greatest);                          \
        for (int f = 0; f < packing->fill_count; f++) {                                       \
            memcpy(&fill, &packing->fills[f], sizeof fill);                                   \
            const bool is_nan = isnan((double)fill);                                          \
            for (int i = 0; i < count; i++)                                                   \
                missing[i] |= (cells[i] == fill) | (is_nan & (isnan((double)cells[i]) != 0)); \
        }                                                                                     \
        break;                                                                                \
    }

static void mark_missing(const juml_packing *packing, const void *stored, int count,
                         uint8_t *restrict missing)
{
    switch (packing->stored) {
        JUML_FOR_TYPES(MARK)
    }
}

static void scale(const juml_packing *packing, const void *stored, int count, juml_type type, void *out)
{
    double values[STEP];
    juml_convert(stored, packing->stored, values, JUML_FLOAT64, count);
    const double factor = packing->scale, offset = packing->offset;
    if (type == JUML_FLOAT32)
        for (int i = 0; i < count; i++)
            ((float *)out)[i] = (float)values[i] * (float)factor + (float)offset;
    else if (packing->product == JUML_FLOAT32)
        for (int i = 0; i < count; i++)
            ((double *)out)[i] = (double)((float)values[i] * (float)factor) + offset;
    else
        for (int i = 0; i < count; i++)
            ((double *)out)[i] = values[i] * factor + offset;
}

/* From the end, so that wider numbers do not run over those still to come. */
void juml_unpack(const juml_packing *packing, const juml_schema *schema, void *values, int64_t count)
{
    const size_t stored_size = juml_type_size(packing->stored), size = juml_type_size(schema->type);
    if (!packing->is_packed && !packing->has_range && packing->fill_count <= 1)
        return;
    for (int64_t end = count; end > 0; end -= STEP) {
        const int64_t first = juml_max(end - STEP, 0);
        const int now = (int)(end - first);
        const char *stored = (char *)values + first * stored_size;
        char *out = (char *)values + first * size;
        uint8_t missing[STEP];
        mark_missing(packing, stored, now, missing);
        if (packing->is_packed)
            scale(packing, stored, now, schema->type, out);
        for (const uint8_t *at = missing; (at = memchr(at, 1, (size_t)(missing + now - at))); at++)
            memcpy(out + (at - missing) * size, &schema->fill, size);
    }
}
