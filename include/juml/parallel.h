/* Building blocks that move rows between ranks: the exchange, sorting, quantiles and halos. Below, n is the
 * number of a rank's rows and d that of the columns. */
#ifndef JUML_PARALLEL_H
#define JUML_PARALLEL_H

#include <juml/dataset.h>

/* COLLECTIVE. The personalised all-to-all exchange. `outgoing` has send_counts[r] items of `size` bytes for
 * each rank r in turn, and `*incoming` gets receive_counts[r] from each in turn. The caller frees it; it is
 * NULL after a failure. Any amount travels, in bounded messages and through bounded buffers. */
JUML_API juml_status juml_exchange(juml_context *context, const void *outgoing, const int64_t *send_counts,
                                   size_t size, void **incoming, int64_t *receive_counts);

/* COLLECTIVE, O(n d). Sorts the rows of `data` by one column, and those of `payload` along with them.
 * `payload` and `sorted_payload` may both be NULL.
 *
 * Rows with equal keys keep their order. -0 comes before +0, NaNs follow infinity in an order that their bits
 * decide, and text is in byte order. Rows that either dataset leaves out are dropped. The results are dealt
 * to the ranks by their weights, so equal ranks differ by at most one row, whatever the keys. */
JUML_API juml_status juml_sort(juml_dataset *data, int64_t column, juml_dataset *payload,
                               juml_dataset **sorted, juml_dataset **sorted_payload);

/* COLLECTIVE, O(n d). Stores a row of `quantiles` for each of `count` probabilities from 0 to 1. They are
 * exact, with NumPy's linear interpolation between two values, and skip the rows that are left out. */
JUML_API juml_status juml_quantiles(juml_dataset *samples, int64_t count, const double *probabilities,
                                    double *quantiles);

/* A copy of a rank's share and of the rows around it. The library owns it, and may add fields at the end. */
typedef struct juml_halo {
    int64_t first_row, rows; /* the share */
    int64_t before, after;   /* fewer than the width at the ends of the data, and 0 around an empty share */
    void *values;            /* before + rows + after rows, in juml_dataset_type() */
    uint8_t *kept;           /* 0 for each of them that is left out; NULL if the dataset leaves none out */
} juml_halo;

/* COLLECTIVE. Deals the rows to the ranks by their weights, each share with `width` more rows on both sides,
 * however many ranks those belong to. They come straight from the file if that has not been read yet and
 * leaves no rows out, and otherwise from the ranks that hold them. */
JUML_API juml_status juml_halo_create(juml_dataset *dataset, int64_t width, juml_halo **halo);
JUML_API void juml_halo_destroy(juml_halo *halo);

#endif
