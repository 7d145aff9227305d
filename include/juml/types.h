/* The small enumerations that all layers share. Their values never change. */
#ifndef JUML_TYPES_H
#define JUML_TYPES_H

#include <juml/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How a value is stored. Data keeps its type in memory; arithmetic gives float64's answers. */
typedef enum juml_type {
    JUML_FLOAT64 = 0,
    JUML_FLOAT32 = 1,
    JUML_INT8 = 2,
    JUML_UINT8 = 3,
    JUML_INT16 = 4,
    JUML_UINT16 = 5,
    JUML_INT32 = 6,
    JUML_UINT32 = 7,
    JUML_INT64 = 8,
    JUML_UINT64 = 9
} juml_type;

typedef enum juml_backend {
    JUML_BACKEND_CPU = 0,
    JUML_BACKEND_OPENCL = 1,
    JUML_BACKEND_CUDA = 2,
    JUML_BACKEND_GPU = 3 /* the best device present */
} juml_backend;

typedef enum juml_metric { JUML_EUCLIDEAN = 0, JUML_MANHATTAN = 1 } juml_metric;

/* NumPy's name for the type, and its size in bytes; NULL and 0 for a value that is no type. */
JUML_API const char *juml_type_name(juml_type type);
JUML_API size_t juml_type_size(juml_type type);

/* "cpu", "opencl", "cuda" or "gpu"; NULL for a value that is no back end. */
JUML_API const char *juml_backend_name(juml_backend backend);

#endif
