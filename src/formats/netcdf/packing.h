/* What a variable's attributes say of its stored numbers, applied in the conventions' order: _Unsigned first;
 * then _FillValue, missing_value and the valid range, all in stored units; and last scale_factor and
 * add_offset. */
#ifndef JUML_FORMATS_NETCDF_PACKING_H
#define JUML_FORMATS_NETCDF_PACKING_H

#include "data/source.h"
#include "formats/netcdf/library.h"

enum { JUML_NETCDF_MAX_FILLS = 64 };

typedef struct juml_packing {
    juml_type stored; /* unsigned if the variable says so */
    int fill_count;
    juml_cell fills[JUML_NETCDF_MAX_FILLS + 1];
    bool has_range;
    juml_cell least, greatest;

    bool is_packed;
    double scale, offset;
    juml_type product; /* the type in which the scale applies */
} juml_packing;

/* Also sets the source's type and fill. */
juml_status juml_packing_find(const juml_netcdf_variable *variable, juml_type stored, juml_source *source,
                              juml_packing *packing);

/* Turns stored numbers into the schema's, in an array that has room for those. */
void juml_unpack(const juml_packing *packing, const juml_schema *schema, void *values, int64_t count);

#endif
