/* The vector kernels. This one file is compiled once for each instruction set. */
#include "backend/cpu/vector/centre.h"
#include "backend/cpu/vector/columns.h"
#include "backend/cpu/vector/measures.h"
#include "backend/cpu/vector/nearest.h"
#include "backend/cpu/vector/packets.h"

const juml_span_kernels VECTOR_KERNELS = {extremes,      add_rows,  measure,
                                          nearest,       try_seeds, take_seed,
                                          gaussians,     centre,    {touch, cover, compare},
                                          &VECTOR_LAYERS};
