/* Small things that live until the command ends: lists of arguments, pieces of names. */
#ifndef JUML_CLI_POOL_H
#define JUML_CLI_POOL_H

#include <juml/types.h>

/* Zeroed memory. On failure, NULL with the message recorded. */
void *pool_allocate(int64_t count, size_t size);

/* Allocates `count` of what `pointer` points to, and gives a status. */
#define POOL_NEW(pointer, count)                                                             \
    (((pointer) = (__typeof__(pointer))pool_allocate(count, sizeof(__typeof__(*(pointer))))) \
         ? JUML_OK                                                                           \
         : JUML_ERROR_MEMORY)

/* The first `length` bytes of `text`. */
juml_status pool_copy(const char *text, size_t length, const char **copy);

/* The names with commas between, leaving out any that are NULL; NULL if that leaves none. */
juml_status pool_join(const char *const *names, int64_t count, const char **joined);

void pool_clear(void);

#endif
