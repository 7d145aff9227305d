/* Guessing what a mistyped name was meant to be. */
#ifndef JUML_BASE_SPELLING_H
#define JUML_BASE_SPELLING_H

#include <stdint.h>

/* The candidate that `typed` most resembles, whatever the letter case, or NULL if none is close. */
const char *juml_closest_name(const char *typed, const char *const *candidates, int64_t count);

#endif
