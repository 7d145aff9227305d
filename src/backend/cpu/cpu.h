/* The CPU back end: threads over spans of rows, and a set of span kernels for each instruction set. */
#ifndef JUML_BACKEND_CPU_CPU_H
#define JUML_BACKEND_CPU_CPU_H

#include "backend/cpu/search.h"

/* `instructions` is "portable", "avx2" or "avx512"; NULL or "" takes the best that the processor has. */
juml_status juml_cpu_open(const char *instructions, juml_device **device);

/* Span kernels do what those of kernels.h do, on one thread, for a span: a short tile. A plain output starts
 * at the span's first row. `scratch` is aligned to 64 bytes and holds juml_span_scratch() bytes. */
typedef struct juml_span_kernels {
    void (*extremes)(const juml_tile *span, juml_extremes *columns, void *scratch);
    void (*add_rows)(const juml_tile *span, const juml_adding *job, void *scratch);
    void (*measure)(const juml_tile *span, const juml_measuring *job, void *scratch);
    void (*nearest)(const juml_tile *span, juml_search *job, void *scratch);
    void (*try_seeds)(const juml_tile *span, const juml_seeding *job, void *scratch);
    void (*take_seed)(const juml_tile *span, const juml_seeding *job, void *scratch);
    void (*gaussians)(const juml_tile *span, const juml_scoring *job, void *scratch);
    juml_packet_tests packets;
} juml_span_kernels;

enum { JUML_SPAN_ROWS = 4096, JUML_PANEL_ROWS = 32 };

/* A panel of rows as doubles, and a few more rows. */
static inline int64_t juml_span_scratch(int64_t columns)
{
    return (JUML_PANEL_ROWS + 4) * (columns + 8) * (int64_t)sizeof(double);
}

extern const juml_span_kernels juml_portable_kernels, juml_avx2_kernels, juml_avx512_kernels;

#endif
