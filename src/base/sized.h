/* Public structures that start with their size, so that they can gain fields at the end. */
#ifndef JUML_BASE_SIZED_H
#define JUML_BASE_SIZED_H

#include <juml/types.h>

#include <string.h>

/* Fails for the size of a later release, whose new fields would be ignored, and for one that was not set. */
static inline juml_status juml_check_size(size_t given, size_t known, const char *type)
{
    if (given >= sizeof given && given <= known)
        return JUML_OK;
    return juml_fail(JUML_ERROR_ARGUMENT, "a %s has %zu bytes in juml %s, but its size is given as %zu", type,
                     known, JUML_VERSION, given);
}

/* Copies the fields that the caller's release knows. The others of `complete` keep their defaults. */
static inline juml_status juml_take_sized(const size_t *given, size_t *complete, size_t known,
                                          const char *type)
{
    JUML_TRY(juml_check_size(*given, known, type));
    memcpy(complete, given, *given);
    *complete = known;
    return JUML_OK;
}

#define JUML_TAKE_SIZED(type, given, complete) \
    juml_take_sized((const size_t *)(given), (size_t *)(complete), sizeof(type), #type)

#endif
