/* Numbers to text and back, the same in every locale. */
#ifndef JUML_BASE_TEXT_H
#define JUML_BASE_TEXT_H

#include <juml/types.h>

/* Returned by value, so that a call can stand among printf's arguments. */
typedef struct juml_spelling {
    char text[32];
} juml_spelling;

/* As few digits as read back to the same value. */
juml_spelling juml_spell_real(double value);
juml_spelling juml_spell_float(float value);

/* Such as "1.5 GiB". */
juml_spelling juml_spell_bytes(double bytes);

/* strtod() with a decimal point. */
double juml_read_real(const char *text, char **end);

/* Whether all of `text`, spaces aside, is one such number. */
bool juml_parse_real(const char *text, double *value);
bool juml_parse_integer(const char *text, int64_t *value);

/* Replaces `*text`, which is NULL or allocated and may be among the arguments. A failure leaves it alone. */
juml_status juml_format(char **text, const char *format, ...) JUML_PRINTF(2);

#endif
