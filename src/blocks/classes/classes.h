/* The inside of a set of class labels. */
#ifndef JUML_BLOCKS_CLASSES_CLASSES_H
#define JUML_BLOCKS_CLASSES_CLASSES_H

#include "base/names.h"

#include <juml/blocks.h>

enum { JUML_MAX_CLASSES = 1 << 16 };

typedef enum juml_label_form {
    JUML_LABELS_NUMBERS = 0,
    JUML_LABELS_TEXT = 1,
    JUML_LABELS_ONE_HOT = 2
} juml_label_form;

struct juml_classes {
    juml_label_form form;
    juml_type type;   /* of the labels */
    juml_names names; /* in class order: the words, or in decimal the numbers or the one-hot columns */
    int64_t *values;  /* unless text, those numbers; a uint64 has the same bits */
};

/* With no classes yet. */
juml_status juml_classes_create(juml_label_form form, juml_type type, juml_classes **classes);

/* Takes over `values`, even if it fails, and makes the different ones the classes. */
juml_status juml_classes_take_numbers(juml_classes *classes, int64_t *values, int64_t count);

/* Rebuilds classes from what a file holds: `words` for text, else `count` values. It refuses, with
 * JUML_ERROR_FILE, a list that juml_classes_find() could not have made. Local; the caller destroys the
 * result, also after a failure. */
juml_status juml_classes_restore(juml_label_form form, juml_type type, const int64_t *values, int64_t count,
                                 const juml_names *words, juml_classes **classes);

/* The classes of either, which must both be text or both not. Local, and destroyed likewise. */
juml_status juml_classes_unite(const juml_classes *a, const juml_classes *b, juml_classes **both);

#endif
