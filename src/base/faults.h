/* Failures that a test asks for. The test framework defines the two hooks, so in any other program they are
 * NULL, and the library offers no way to make itself fail. */
#ifndef JUML_BASE_FAULTS_H
#define JUML_BASE_FAULTS_H

#include <juml/types.h>

JUML_API __attribute__((weak)) bool juml_test_fails_allocation(void);
JUML_API __attribute__((weak)) bool juml_test_fails_read(void);

static inline bool juml_allocation_is_to_fail(void)
{
    return juml_test_fails_allocation && juml_test_fails_allocation();
}

/* Comes before each read of data. */
static inline juml_status juml_allow_read(const char *name)
{
    if (juml_test_fails_read && juml_test_fails_read())
        return juml_fail(JUML_ERROR_FILE, "cannot read %s: a test asked for this failure", name);
    return JUML_OK;
}

#endif
