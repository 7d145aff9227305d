/* Which columns are read, and as what, going by the forms of their cells. */
#ifndef JUML_FORMATS_TABLE_CHOICE_H
#define JUML_FORMATS_TABLE_CHOICE_H

#include "formats/table/columns.h"

typedef enum juml_storage { JUML_AS_REAL, JUML_AS_INTEGER, JUML_AS_TEXT } juml_storage;

typedef struct juml_choice {
    juml_columns columns;
    juml_tally *tallies; /* for each of them, as is `kept` */
    bool *kept;
    int64_t width; /* how many are kept */
    juml_storage storage;
    char decimal; /* 0 if the cells leave it open */
    int accepted; /* the forms that parsing lets pass in a kept column */
} juml_choice;

/* Finds the columns, and keeps none so far. juml_choice_clear() must follow, whatever this returns. */
juml_status juml_choice_begin(const juml_table *table, const juml_names *names, juml_choice *choice);
void juml_choice_clear(juml_choice *choice);

/* Decides from the tallies, and says whether values parsed under the previous decision are now useless. */
bool juml_choice_revise(const juml_table *table, juml_choice *choice);

/* The forms that the decision allows, and whether the tallies show any other. */
int juml_choice_forms(const juml_choice *choice);
bool juml_choice_has_strays(const juml_choice *choice);

/* The failure for a cell of another form in the index-th column. */
juml_status juml_choice_refuse(const juml_table *table, const juml_choice *choice, int64_t index,
                               juml_mark row, const char *cell, juml_form form);

/* Fails if no column is kept, and warns of what might surprise. */
juml_status juml_choice_review(const juml_table *table, const juml_choice *choice);

#endif
