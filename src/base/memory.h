/* Allocation. Everything allocated here is released with free(). */
#ifndef JUML_BASE_MEMORY_H
#define JUML_BASE_MEMORY_H

#include <juml/memory.h>

#include <stdlib.h>

/* Zeroed bytes that start on a cache line, or NULL with the message recorded. The caller frees `*block`. */
void *juml_allocate_aligned(int64_t bytes, void **block);

/* A copy, or NULL with the message recorded. */
void *juml_duplicate(const void *items, int64_t count, size_t size);

#define JUML_COPY(pointer, items, count) \
    (((pointer) = juml_duplicate(items, count, sizeof(__typeof__(*(pointer))))) ? JUML_OK : JUML_ERROR_MEMORY)

/* Makes room for `count` items in the array whose pointer is at `array`, at least doubling it. New room is
 * not zeroed. A failure leaves the array as it was. */
juml_status juml_reserve(void *array, int64_t *capacity, int64_t count, size_t size);

/* Ends a public call that makes a handle, once the ranks agree on `status`: stores `made` in `*out`, or else
 * destroys it and stores NULL. `out` may be NULL after a failure. */
#define JUML_HAND_OUT(status, made, destroy, out)         \
    do {                                                  \
        if ((status) != JUML_OK)                          \
            destroy(made);                                \
        if (out)                                          \
            *(out) = (status) == JUML_OK ? (made) : NULL; \
    } while (0)

#endif
