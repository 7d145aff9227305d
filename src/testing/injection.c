/* Counts down to a failure. The library finds the two hooks when a program is linked with this file. */
#include <juml/test.h>

#include "../base/faults.h"

#include <stdatomic.h>

static _Atomic int64_t countdowns[JUML_FAULT_READ + 1];

int64_t juml_inject_fault(juml_fault fault, int64_t n)
{
    if (fault != JUML_FAULT_ALLOCATION && fault != JUML_FAULT_READ)
        return 0;
    const int64_t left = atomic_exchange(&countdowns[fault], n);
    return left > 0 ? left : 0;
}

static bool strikes(juml_fault fault)
{
    return atomic_load(&countdowns[fault]) > 0 && atomic_fetch_sub(&countdowns[fault], 1) == 1;
}

bool juml_test_fails_allocation(void)
{
    return strikes(JUML_FAULT_ALLOCATION);
}

bool juml_test_fails_read(void)
{
    return strikes(JUML_FAULT_READ);
}
