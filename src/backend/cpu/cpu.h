/* The CPU back end: threads over spans of rows, and a set of span kernels for each instruction set. */
#ifndef JUML_BACKEND_CPU_CPU_H
#define JUML_BACKEND_CPU_CPU_H

#include "backend/cpu/search.h"
#include "backend/tile.h"

/* `instructions` is "portable", "avx2", "avx512" or "neon"; NULL or "" takes the best that the processor has.
 */
juml_status juml_cpu_open(const char *instructions, juml_device **device);

/* The network's kernels on one thread. `scratch` holds JUML_PANEL_BYTES for each step of a product's depth.
 */
typedef struct juml_layer_kernels {
    void (*multiply)(char *arena, const juml_product *job, void *scratch);
    void (*judge)(char *arena, const juml_judging *job);
    void (*descend)(char *arena, const juml_update *job, int64_t first_row, int64_t end_row);
    int panel; /* the columns of doubles that multiply() makes at once */
} juml_layer_kernels;

enum { JUML_PANEL_BYTES = 256 };

extern const juml_layer_kernels juml_portable_layers, juml_avx2_layers, juml_avx512_layers, juml_neon_layers;

/* centre(): only the host has it. With r = sqrt(weight * weight_scale), or 1 without weights, each kept row
 * whose r is not 0 gives the next row of `out`: (x[c] * scale[c] - origin[c]) * r for each column, and then
 * r. The rest of that row must be zeros, and stays so. It returns the number of rows. */
typedef struct juml_centring {
    const double *scale, *origin; /* [stride] */
    double weight_scale;
    int64_t stride;
} juml_centring;

/* The host's multiply() needs no wider lanes for doubles. */
enum { JUML_CENTRED_LANES = 8 };

/* An odd number of cache lines, so that a column does not crowd a few sets of the cache. */
static inline int64_t juml_centred_stride(int64_t columns)
{
    return ((columns / JUML_CENTRED_LANES + 1) | 1) * JUML_CENTRED_LANES;
}

static inline double juml_centring_root(const juml_tile *span, const juml_centring *job, int64_t row)
{
    if (!juml_tile_keeps(span, row))
        return 0;
    return span->weights ? sqrt(juml_tile_weight(span, row) * job->weight_scale) : 1;
}

/* Span kernels do what those of kernels.h do, on one thread, for a span: a short tile. A plain output starts
 * at the span's first row. `scratch` is aligned to 64 bytes and holds juml_span_scratch() bytes. */
typedef struct juml_span_kernels {
    void (*extremes)(const juml_tile *span, juml_extremes *columns, void *scratch);
    void (*add_rows)(const juml_tile *span, const juml_adding *job, void *scratch);
    void (*measure)(const juml_tile *span, const juml_measuring *job, void *scratch);
    void (*nearest)(const juml_tile *span, juml_seeking *job, void *scratch);
    void (*try_seeds)(const juml_tile *span, const juml_seeding *job, void *scratch);
    void (*take_seed)(const juml_tile *span, const juml_seeding *job, void *scratch);
    void (*gaussians)(const juml_tile *span, const juml_scoring *job, void *scratch);
    int64_t (*centre)(const juml_tile *span, const juml_centring *job, double *out, void *scratch);
    juml_packet_tests packets;
    const juml_layer_kernels *layers;
} juml_span_kernels;

enum { JUML_SPAN_ROWS = 4096, JUML_PANEL_ROWS = 32 };

/* A panel of rows as doubles, and a few more rows. */
static inline int64_t juml_span_scratch(int64_t columns)
{
    return (JUML_PANEL_ROWS + 4) * (columns + 8) * (int64_t)sizeof(double);
}

extern const juml_span_kernels juml_portable_kernels, juml_avx2_kernels, juml_avx512_kernels,
    juml_neon_kernels;

/* For work that stays on the host, whatever the device. */
const juml_span_kernels *juml_host_spans(const juml_device *device);

/* Trees gain nothing from vectors, so every instruction set has these. `cells` is that of the first
 * histogram. */
void juml_add_census(const juml_record_form *form, const char *records, const juml_member *members,
                     const int32_t *features, const juml_census *census, int64_t *cells);

/* `values` has room for a block of so many rows. */
int64_t juml_vote_block(int64_t columns);
void juml_vote_span(const juml_tile *span, const juml_voting *job, double *values);

/* --- For the files that deal kernels to threads --- */

const juml_span_kernels *juml_cpu_spans(const juml_device *device);

/* Aligned to 64 bytes, and valid until the next call. */
juml_status juml_cpu_workspace(juml_device *device, int64_t size, char **memory);

juml_status juml_cpu_multiply(juml_device *device, juml_array *arena, const juml_product *job);
juml_status juml_cpu_judge(juml_device *device, juml_array *arena, const juml_judging *job);
juml_status juml_cpu_descend(juml_device *device, juml_array *arena, const juml_update *job);
juml_status juml_cpu_add_members(juml_device *device, const juml_binning *job);

#endif
