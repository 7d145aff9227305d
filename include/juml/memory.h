/* Allocation that reports failure as a status, and failures on demand to test that it is handled. */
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

typedef enum juml_fault { JUML_FAULT_ALLOCATION = 0, JUML_FAULT_READ = 1 } juml_fault;

/* For tests: makes this process's n-th allocation or read of data from now fail, or none for 0. Returns what
 * was left of the previous count, which is 0 if that failure took place. */
JUML_API int64_t juml_inject_fault(juml_fault fault, int64_t n);

#endif
