#ifndef JUML_BACKEND_GPU_TOOLS_CHOOSE_H
#define JUML_BACKEND_GPU_TOOLS_CHOOSE_H

#include "backend/gpu/gpu.h"

/* Opens the best device of "opencl" or "cuda". */
juml_status open_named(const char *backend, juml_device **device);

/* Prints a failure, and gives the exit status. */
int conclude(juml_status status);

#endif
