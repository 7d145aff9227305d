/* Room for what grows with a rank's share of the rows, within the rank's memory limit.
 *
 * Arrays take up to three quarters of the limit, and the rest is for windows, caches and sums. An array that
 * does not fit is a mapping of a nameless scratch file. Its pointer is as good as any other, so no code is
 * wrong for not knowing; code that wants to stay within the limit pages it in and out, as a scan does. */
#ifndef JUML_CONTEXT_STORE_H
#define JUML_CONTEXT_STORE_H

#include "context/context.h"

/* The `place` of an array. */
enum { JUML_NOT_OURS = 0, JUML_IN_MEMORY, JUML_IN_SCRATCH };

/* Whether an array of this size would lie in memory. */
bool juml_store_fits(const juml_context *context, double bytes);

/* Whether every rank of this host could have as much scratch space, and leave half of it free. */
bool juml_store_has_scratch(const juml_context *context, double bytes);

/* The bytes that one step of a long read may have in hand. */
int64_t juml_store_step(const juml_context *context);

/* Sets memory aside for a cache if there is some to spare. Any thread may call them. */
bool juml_store_claim(juml_context *context, double bytes);
void juml_store_unclaim(juml_context *context, int64_t bytes);

/* A nameless scratch file with the space set aside, for the caller to close; or -1, with errno set. */
int juml_store_open_scratch(double bytes);

/* A zeroed array. Messages call it `what`. */
juml_status juml_array_create(juml_context *context, int64_t rows, int64_t row_size, const char *what,
                              juml_array *array);

/* Makes an array of memory from juml_allocate(). */
juml_array juml_array_adopt(juml_context *context, void *host, int64_t bytes);

/* Drops the mirror too, and leaves the array zeroed. */
void juml_array_destroy(juml_context *context, juml_array *array);

/* These do nothing to an array in memory. */
juml_status juml_array_page_in(const juml_array *array, int64_t offset, int64_t bytes, bool to_write);
void juml_array_page_out(const juml_array *array, int64_t offset, int64_t bytes);

#endif
