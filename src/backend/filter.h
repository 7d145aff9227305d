/* Builds the float32 filter of a nearest-point search. */
#ifndef JUML_BACKEND_FILTER_H
#define JUML_BACKEND_FILTER_H

#include "backend/kernels.h"

/* The filter stays empty where it would not hold: for other metrics, and for very many columns. */
juml_status juml_filter_create(const juml_points *points, int64_t columns, juml_filter *filter);

/* Also after a failure. */
void juml_filter_destroy(juml_filter *filter);

#endif
