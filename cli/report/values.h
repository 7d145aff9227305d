/* The values that a report is made of. A lack of memory for any is remembered, so callers need not check. */
#ifndef JUML_CLI_VALUES_H
#define JUML_CLI_VALUES_H

#include <juml/estimator.h>

#include <jansson.h>

/* Call it before any other use of Jansson. */
json_t *report_create(void);

/* False once any of it could not be allocated. */
bool report_is_whole(void);

/* Any bytes, and any number. NULL and numbers that are not finite become null. */
json_t *json_text(const char *text);
json_t *json_number(double value);

/* A whole number as an integer. */
json_t *json_amount(double value);

/* One number, a list or a list of rows. */
json_t *json_state(const juml_state *state);

#endif
