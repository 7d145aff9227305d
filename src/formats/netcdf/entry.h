/* The parts of juml_netcdf_format; formats/format.h says what its functions do. */
#ifndef JUML_FORMATS_NETCDF_ENTRY_H
#define JUML_FORMATS_NETCDF_ENTRY_H

#include "formats/format.h"
#include "formats/layout.h"
#include "formats/netcdf/library.h"

#include <stdio.h>

/* The attribute with which a save tells a later read which dimension has the columns. */
#define JUML_NETCDF_FEATURE_AXIS "juml_feature_axis"

/* The words of a class map, since flag_meanings cannot have their spaces. */
#define JUML_NETCDF_WORDS "juml_words"

typedef struct juml_netcdf_opening {
    juml_context *context;
    int file;
    const char *path;
    const char *feature_axis;
    bool as_labels;
    bool has_feature_axes; /* some variable has all that it names; one that lacks them is then a single column
                            */
} juml_netcdf_opening;

/* variable.c: a juml_part_opener, whose user is a juml_netcdf_opening. */
juml_status juml_netcdf_open_variable(void *opening, const char *name, juml_source **source);

/* catalogue.c: adds each variable and, unless `data` is NULL, there those that do not just describe others.
 */
juml_status juml_netcdf_list(int file, const char *path, juml_contents *contents, juml_names *data);
juml_status juml_netcdf_refuse_name(int file, const char *path, const char *name);

/* classic.c: refuses a file in a classic format whose header is absurd, which the library would believe, or
 * that is truncated, for which it would make up zeros. The second takes an open stream. */
juml_status juml_netcdf_check_header(const char *path);
juml_status juml_netcdf_check_stream(FILE *stream, int64_t size, const char *path);

/* frame.c: where the cells lie, along the axes of a variable that are not features. */
juml_status juml_netcdf_find_frame(const juml_netcdf_variable *variable, const juml_layout *layout,
                                   const char *path, const char *name, juml_source *source);

typedef enum juml_direction {
    JUML_NOWHERE,
    JUML_EAST,
    JUML_NORTH,
    JUML_LONGITUDE,
    JUML_LATITUDE
} juml_direction;

juml_direction juml_netcdf_direction(const juml_netcdf_variable *coordinate);

/* columns.c */
juml_status juml_netcdf_name_columns(const juml_netcdf_variable *variable, const juml_layout *layout,
                                     const char *name, juml_schema *schema);

/* times.c: how numbers in the units of one variable become those of another. Where that is not known, the
 * result is false and the conversion changes nothing. */
typedef struct juml_netcdf_conversion {
    double factor, shift, divisor;
} juml_netcdf_conversion;

static inline double juml_netcdf_convert(juml_netcdf_conversion how, double value)
{
    return (value * how.factor + how.shift) / how.divisor;
}

bool juml_netcdf_is_time(const juml_netcdf_variable *variable);
bool juml_netcdf_relate(const juml_netcdf_variable *from, const juml_netcdf_variable *to,
                        juml_netcdf_conversion *conversion);

/* compare.c: both give JUML_ERROR_DATA, with the cause, for coordinates that differ. The second is a frame's
 * compare_coordinates(). */
juml_status juml_netcdf_compare_values(const juml_netcdf_variable *a, const juml_netcdf_variable *b);
juml_status juml_netcdf_compare_frames(const juml_frame *a, const juml_frame *b, int axes);

/* coordinates.c: writes to `file`, whose dimensions are those of the frame, what says where its cells lie. */
typedef struct juml_netcdf_placing {
    juml_names coordinates; /* that a variable should name as its own */
    juml_netcdf_name mapping;
    juml_listing dropped; /* the coordinates that the joined files do not have alike */
} juml_netcdf_placing;

juml_status juml_netcdf_write_coordinates(const juml_frame *frame, int file, const char *path,
                                          juml_netcdf_placing *placing);

/* save.c */
juml_status juml_netcdf_put_text(int file, int variable, const char *attribute, const char *text,
                                 const char *path);
juml_status juml_netcdf_admit(const juml_source *source, const char *path, const char *name);
juml_status juml_netcdf_save(juml_source *source, const char *path, const char *name);

#endif
