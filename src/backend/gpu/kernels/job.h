/* What the host and the kernels agree on. It compiles as C, CUDA C++ and OpenCL C, after backend/formulas.h.
 */
#ifndef JUML_BACKEND_GPU_KERNELS_JOB_H
#define JUML_BACKEND_GPU_KERNELS_JOB_H

#define GPU_FOR_KERNELS(X) \
    X(find_extremes)       \
    X(add_terms)           \
    X(tabulate)            \
    X(measure_own)         \
    X(find_likeliest)      \
    X(sift)                \
    X(filter_few)          \
    X(filter_many)         \
    X(settle)              \
    X(try_candidates)      \
    X(take_winner)         \
    X(seek_neighbours)     \
    X(multiply_floats)     \
    X(multiply_doubles)    \
    X(judge_rows)          \
    X(descend_layer)       \
    X(add_members)         \
    X(vote)                \
    X(probe)

/* Every kernel takes a job and then these buffers, of which the last is the workspace. */
enum { GPU_VALUES, GPU_KEPT, GPU_WEIGHTS, GPU_WORDS, GPU_ARRAYS, GPU_BUFFERS };

enum {
    THREADS = 256,              /* of a block */
    GPU_LOCAL_BYTES = 32 << 10, /* no block needs more; it is the least that OpenCL allows a device */
    GPU_DEEP = 8,               /* the loads that a thread has in flight, and the points that it measures */
    GPU_MAX_LANES = 8,          /* the most threads that share a row */
    GPU_FEW_LANES = 2,          /* and those of filter_few */
    GPU_TABLE_CELLS = 3584,     /* the limbs that a block can sum in local memory */
    GPU_LIMB_BITS = 40,
    GPU_TILE = 64 /* a block makes so many rows and columns of a product */
};

/* How a row is compared with a point. The first two are the values of juml_metric. */
enum { GPU_EUCLIDEAN, GPU_MANHATTAN, GPU_GAUSSIAN };

/* A search hands lists of rows from kernel to kernel. Each has room for job.rows entries in `out`, and its
 * length in that place of the totals. The last holds the old groups of the rows that moved. */
enum { GPU_UNSURE, GPU_DOUBTFUL, GPU_MOVED, GPU_MOVED_FROM, GPU_LISTS };

/* What probe() measures, and the fma() that each of its threads does for job.count. */
enum { GPU_PROBE_READING, GPU_PROBE_FLOAT32, GPU_PROBE_FLOAT64, GPU_PROBE_FMAS = 64 };

/* As juml_node. */
typedef struct gpu_node {
    int32_t first, count, size;
} gpu_node;

/* One chunk of a call. Rows count from the chunk's first. */
typedef struct gpu_job {
    /* Byte offsets, or -1 for what is absent: of the first row in each array's buffer, and of the rest in the
     * workspace. */
    int64_t arrays[GPU_ARRAYS];
    int64_t totals, out; /* 64-bit integers that start at 0, and room for each row */
    int64_t shift, factor;
    int64_t points, precisions, offsets;
    int64_t origin, factors, norms, slack;
    int64_t scales, centres;

    double scale, weight_scale, quantum;
    double unit, rounder; /* of the lowest limb; and what rounds to the highest, when added */
    float error;
    uint32_t mask, winner;
    int32_t type, rows, columns, count, form;
    int32_t lanes;         /* the threads that share a row's points: a power of two */
    int32_t strip, strips; /* a block takes `strip` neighbouring columns */

    /* Sums are [groups][depth][terms] from totals[GPU_LISTS] on. The terms of a row are its columns, then its
     * weight if that is summed, and last one unit, which counts it. */
    int32_t groups, depth, terms, stride, weighted;
    int32_t copies; /* of a strip's sums in local memory, if any fit */
    int32_t listed; /* only the rows in the list GPU_MOVED change the sums */

    /* A subtree has `count` nodes and the `stride` points from number `first` on, as [columns][stride] at
     * `points`. The queries are its own points from `own` on or, if that is -1, [columns][rows] at `queries`.
     * Their needs are at `out`. */
    int64_t nodes, boxes, masses, node_masses, queries;
    double bound;
    int32_t first, own;

    union {
        /* The arena is the buffer GPU_WORDS. */
        juml_product product;
        juml_judging judging;
        juml_update descent;

        /* There are `count` censuses, whose cells are at `totals`. The records are the buffer GPU_VALUES. */
        struct {
            juml_record_form form;
            int64_t censuses, members, features;
        } binning;

        /* There are `count` trees. */
        struct {
            int64_t roots, forks, leaves, values, outputs;
        } voting;
    } of;
} gpu_job;

#endif
