/* Rows are taken in fixed blocks, counted over all ranks. A block's sums are one float64 matrix product, and
 * the blocks' sums are added exactly. A block that straddles ranks goes to the one that has its first row. */
#include "blocks/products.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/vectors.h"
#include "blocks/grouped.h"
#include "context/threads.h"
#include "data/scan.h"

enum { BLOCK_BITS = 8, BLOCK = 1 << BLOCK_BITS };

_Static_assert(JUML_SEED_BLOCK % BLOCK == 0, "a scan's tiles hold whole blocks");

/* The rounding of a block's sums to fixed point is 2^16 times finer than that of a total as a double. */
enum { FINEST_BIT = -71 };

typedef struct worker {
    void *memory;
    double *rows;     /* [BLOCK][stride] */
    double *products; /* [size][stride] */
    void *scratch;
    juml_limbs sums;
    int64_t blocks; /* since the last carry */
} worker;

typedef struct summing {
    juml_dataset *ready;
    const juml_span_kernels *kernels;
    const juml_centring *centring;
    int64_t size; /* the columns, and that of the weights */
    int shortfall;
    worker *workers;
    int worker_count;
    double *head; /* this rank's rows of a block that begins on another */

    const juml_tile *tile;
    int64_t parts; /* of the tile */
} summing;

/* --- One block --- */

typedef struct range {
    int64_t first, end;
} range;

static void multiply_part(const summing *self, worker *mine, int64_t depth, range rows, range columns)
{
    const int64_t stride = self->centring->stride;
    const juml_product part = {.rows = juml_min(rows.end, self->size) - rows.first,
                               .columns = juml_min(columns.end, self->size) - columns.first,
                               .depth = depth,
                               .a = rows.first,
                               .a_row = 1,
                               .a_step = stride,
                               .b = columns.first,
                               .b_step = stride,
                               .b_column = 1,
                               .c = (mine->products - mine->rows) + rows.first * stride + columns.first,
                               .c_row = stride,
                               .gate = -1,
                               .wide = true,
                               .activation = JUML_UNIT_LINEAR};
    if (part.rows > 0)
        self->kernels->layers->multiply((char *)mine->rows, &part, NULL);
}

/* Adding 1.5 * 2^52 units to a term rounds it to whole units, and leaves their number in the low bits. */
JUML_IN_WIDEST_VECTORS static void add_triangle(juml_limbs *sums, double *products, int64_t stride)
{
    double rounders[JUML_MAX_DEPTH];
    for (int limb = 0; limb < sums->depth; limb++)
        rounders[limb] = ldexp(0x1.8p52, sums->unit + limb * JUML_LIMB_BITS);
    for (int64_t i = 0; i < sums->groups; i++) {
        for (int limb = sums->depth - 1; limb >= 0; limb--) {
            const double scale = limb == sums->depth - 1 ? *sums->scale : 1, rounder = rounders[limb];
            int64_t *restrict words = juml_limbs_group(sums, i) + limb * sums->stride;
            double *restrict terms = products + i * stride;
            for (int64_t j = 0, end = juml_round_up(i + 1, JUML_CENTRED_LANES); j < end; j++) {
                const double term = terms[j] * scale, rounded = term + rounder;
                words[j] += (int64_t)(bits_of_double(rounded) - bits_of_double(rounder));
                terms[j] = term - (rounded - rounder);
            }
        }
    }
}

/* Strip by strip from the diagonal down, less the corner of each that lies above it. A strip is as narrow
 * as the product allows at full speed. */
static void add_block(const summing *self, worker *mine, int64_t rows)
{
    if (rows == 0)
        return;
    const int64_t lines = juml_divide_up(self->kernels->layers->panel, JUML_CENTRED_LANES);
    const int64_t strip = lines * JUML_CENTRED_LANES, half = lines / 2 * JUML_CENTRED_LANES;
    for (int64_t first = 0; first < self->size; first += strip) {
        multiply_part(self, mine, rows, (range){first, first + half}, (range){first, first + half});
        multiply_part(self, mine, rows, (range){first + half, self->size}, (range){first, first + strip});
    }
    add_triangle(&mine->sums, mine->products, self->centring->stride);
    if (++mine->blocks == JUML_TILE_ROWS) {
        juml_limbs_carry(&mine->sums);
        mine->blocks = 0;
    }
}

/* --- A rank's blocks --- */

static juml_status add_part(void *user, int thread, int64_t part)
{
    (void)thread;
    const summing *self = user;
    worker *mine = &self->workers[part];
    const int64_t blocks = self->tile->rows / BLOCK, end = juml_cut(blocks, self->parts, part + 1);
    juml_tile span = *self->tile;
    span.rows = BLOCK;
    for (int64_t block = juml_cut(blocks, self->parts, part); block < end; block++) {
        span.first = self->tile->first + block * BLOCK;
        add_block(self, mine, self->kernels->centre(&span, self->centring, mine->rows, mine->scratch));
    }
    return JUML_OK;
}

static juml_status add_whole_blocks(summing *self, int64_t first, int64_t end)
{
    JUML_SCAN(scan, self->ready);
    scan.next = first;
    scan.end = end;
    scan.grain = BLOCK;
    JUML_EACH_TILE (scan) {
        self->tile = &scan.tile;
        self->parts = juml_min(self->worker_count, scan.tile.rows / BLOCK);
        const juml_status status = juml_share_tasks(self->ready->context, self->parts, add_part, self);
        self->tile = NULL;
        JUML_TRY(status);
    }
    return JUML_OK;
}

/* Rows that do not count leave zeros at the end of `out`, which add nothing to a product. */
static juml_status centre_rows(const summing *self, int64_t first, int64_t end, double *out)
{
    const int64_t stride = self->centring->stride;
    memset(out, 0, (size_t)((end - first) * stride) * sizeof *out);
    JUML_SCAN(scan, self->ready);
    scan.next = first;
    scan.end = end;
    JUML_EACH_TILE (scan)
        out += stride * self->kernels->centre(&scan.tile, self->centring, out, self->workers->scratch);
    return JUML_OK;
}

/* A share is a head, whole blocks, and a tail, which the heads of the following ranks complete. */
static juml_status add_share(summing *self)
{
    const juml_source *source = self->ready->source;
    const int64_t stride = self->centring->stride;
    const int64_t first = juml_source_first(source), held = juml_source_held(source);
    const int64_t head = juml_min(juml_round_up(first, BLOCK) - first, held), tail = (held - head) % BLOCK;
    const int64_t lacking = tail ? juml_min(BLOCK - tail, source->schema.rows - first - held) : 0;
    JUML_TRY(JUML_NEW(self->head, head * stride));
    JUML_TRY(centre_rows(self, 0, head, self->head));
    JUML_TRY(add_whole_blocks(self, head, held - tail));
    JUML_TRY(centre_rows(self, held - tail, held, self->workers->rows));
    JUML_TRY(juml_comm_fetch(&source->context->comm, source->offsets, self->head,
                             stride * (int64_t)sizeof(double), first + held, lacking,
                             self->workers->rows + tail * stride));
    add_block(self, self->workers, tail + lacking);
    return JUML_OK;
}

/* --- All ranks --- */

/* The row that makes a column's sum may have the least weight. */
static juml_status create_sums(const summing *self, juml_limbs *sums)
{
    const juml_bits weights = self->ready->weights ? self->ready->weight_bits : (juml_bits){0, 0};
    juml_bits *bits = NULL;
    JUML_TRY(JUML_NEW(bits, self->centring->stride));
    for (int64_t c = 0; c < self->centring->stride; c++)
        bits[c] = (juml_bits){FINEST_BIT - 2 * self->shortfall - (weights.high - weights.low), BLOCK_BITS};
    const juml_status status = juml_limbs_create(self->size, self->centring->stride, bits, NULL, false, sums);
    free(bits);
    return status;
}

/* As many as there are threads, or as fit in a quarter of the memory limit. The first adds to `sums`. */
static juml_status hire_workers(summing *self, const juml_limbs *sums)
{
    const juml_context *context = self->ready->context;
    const int64_t stride = self->centring->stride;
    const int64_t room = (BLOCK + self->size) * stride * (int64_t)sizeof(double) + juml_span_scratch(stride);
    const int64_t each = room + juml_limbs_length(sums) * (int64_t)sizeof *sums->words;
    JUML_TRY(juml_context_afford_whole(context, (double)each, "the covariance of so many columns"));
    const int count = (int)juml_min(context->threads, juml_max(context->memory / 4 / each, 1));
    JUML_TRY(JUML_NEW(self->workers, count));
    self->worker_count = count;
    self->workers->sums = *sums;
    for (worker *hired = self->workers; hired < self->workers + count; hired++) {
        hired->rows = juml_allocate_aligned(room, &hired->memory);
        if (!hired->rows)
            return JUML_ERROR_MEMORY;
        hired->products = hired->rows + BLOCK * stride;
        hired->scratch = hired->products + self->size * stride;
        JUML_TRY(hired > self->workers ? juml_limbs_copy(sums, &hired->sums) : JUML_OK);
    }
    return JUML_OK;
}

static juml_status sum_all(summing *self, juml_limbs *sums)
{
    JUML_TRY(create_sums(self, sums));
    JUML_TRY(hire_workers(self, sums));
    JUML_TRY(add_share(self));
    juml_limbs_carry(sums);
    for (int i = 1; i < self->worker_count; i++) {
        juml_limbs_merge(sums, self->workers[i].sums.words);
        juml_limbs_carry(sums);
    }
    return juml_grouped_allreduce(self->ready->context, sums);
}

juml_status juml_sum_products(juml_dataset *ready, const juml_centring *centring, int shortfall,
                              juml_limbs *sums)
{
    summing self = {.ready = ready,
                    .kernels = juml_host_spans(ready->context->device),
                    .centring = centring,
                    .shortfall = shortfall,
                    .size = juml_dataset_columns(ready) + 1};
    const juml_status status = sum_all(&self, sums);
    for (int i = 0; i < self.worker_count; i++) {
        free(self.workers[i].memory);
        if (i > 0)
            juml_limbs_destroy(&self.workers[i].sums);
    }
    free(self.workers);
    free(self.head);
    return status;
}
