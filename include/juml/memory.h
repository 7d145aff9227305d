/* Allocation that reports failure as a status. */
#ifndef JUML_MEMORY_H
#define JUML_MEMORY_H

#include <juml/types.h>

/* Zeroed memory for free(), never NULL for a count of 0. On failure, NULL with the message recorded. */
JUML_API void *juml_allocate(int64_t count, size_t size);

/* Allocates `count` of what `pointer` points to, and gives a status. */
#define JUML_NEW(pointer, count)                                                             \
    (((pointer) = (__typeof__(pointer))juml_allocate(count, sizeof(__typeof__(*(pointer))))) \
         ? JUML_OK                                                                           \
         : JUML_ERROR_MEMORY)

#endif
