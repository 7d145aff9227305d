/* What a cell holds, and its value. */
#ifndef JUML_FORMATS_TABLE_NUMBERS_H
#define JUML_FORMATS_TABLE_NUMBERS_H

#include <juml/types.h>

typedef enum juml_form {
    JUML_FORM_EMPTY,
    JUML_FORM_MISSING,            /* NA */
    JUML_FORM_NATURAL,            /* 12 */
    JUML_FORM_NEGATIVE,           /* -12 */
    JUML_FORM_UNSIGNED,           /* an integer that only uint64 holds */
    JUML_FORM_REAL,               /* 1e5, inf: no decimal mark */
    JUML_FORM_POINT,              /* 1.5 */
    JUML_FORM_POINT_OR_THOUSANDS, /* 1.234 */
    JUML_FORM_COMMA,              /* 1,5 */
    JUML_FORM_COMMA_OR_THOUSANDS, /* 1,234 */
    JUML_FORM_DECORATED,          /* 1,234.5 or (12) or 12%: meant as a number, but not read as one */
    JUML_FORM_WORD,
    JUML_FORM_COUNT
} juml_form;

/* Sets of forms, with a bit for each. */
enum {
    JUML_ABSENT = 1 << JUML_FORM_EMPTY | 1 << JUML_FORM_MISSING,
    JUML_INTEGERS = 1 << JUML_FORM_NATURAL | 1 << JUML_FORM_NEGATIVE | 1 << JUML_FORM_UNSIGNED,
    JUML_POINTS = 1 << JUML_FORM_POINT | 1 << JUML_FORM_POINT_OR_THOUSANDS,
    JUML_COMMAS = 1 << JUML_FORM_COMMA | 1 << JUML_FORM_COMMA_OR_THOUSANDS,
    JUML_NUMBERS = JUML_INTEGERS | 1 << JUML_FORM_REAL | JUML_POINTS | JUML_COMMAS,
    JUML_NUMERALS = JUML_NUMBERS | 1 << JUML_FORM_DECORATED,
    JUML_WORDS = 1 << JUML_FORM_WORD,
    JUML_ANY_FORM = (1 << JUML_FORM_COUNT) - 1
};

static inline bool juml_form_in(juml_form form, int forms)
{
    return forms >> form & 1;
}

typedef struct juml_number {
    double real;      /* correctly rounded; NaN unless the form is among JUML_NUMBERS */
    uint64_t integer; /* in two's complement, if it is among JUML_INTEGERS */
} juml_number;

/* Takes either decimal mark. The cell is changed only during the call. */
juml_form juml_number_read(char *cell, juml_number *number);

/* How many cells of a column have each form. */
typedef struct juml_tally {
    int64_t cells[JUML_FORM_COUNT];
} juml_tally;

int64_t juml_tally_count(const juml_tally *tally, int forms);

/* Whether the words in the column, if any, are strays. */
bool juml_tally_is_numeric(const juml_tally *tally);

#endif
