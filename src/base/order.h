/* Orders for qsort(). */
#ifndef JUML_BASE_ORDER_H
#define JUML_BASE_ORDER_H

/* Rising. None may be NaN. */
static inline int juml_compare_doubles(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

#endif
