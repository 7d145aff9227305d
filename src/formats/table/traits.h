/* What a row of the sample looks like beside the rows further down. */
#ifndef JUML_FORMATS_TABLE_TRAITS_H
#define JUML_FORMATS_TABLE_TRAITS_H

#include "formats/table/sample.h"

typedef struct juml_traits {
    bool fits;        /* it has as many cells as the table has columns */
    bool may_name;    /* it has enough cells for a header, which in R is one fewer */
    int64_t filled;   /* cells that are not empty */
    int64_t words;    /* among those */
    int64_t numerals; /* likewise */
    int64_t words_above_numbers, numerals_above_numbers;
} juml_traits;

juml_traits juml_traits_of(const juml_sample *sample, int64_t row);

/* Numbers such as 1, 2, 3, or years, or wavelengths, in a pattern that most rows below lack. */
bool juml_row_is_lone_series(const juml_sample *sample, int64_t row);

/* An empty cell and then 0, 1, 2: what pandas writes for an index and columns without names. */
bool juml_row_is_default_of_pandas(const juml_sample *sample, int64_t row);

/* It has quotes that it does not need and that rows below lack. */
bool juml_row_is_quoted_apart(const juml_sample *sample, int64_t row);

/* One of its cells comes again in the same column. */
bool juml_row_recurs(const juml_sample *sample, int64_t row);

#endif
