/* The count, centroid and bounding box of each cluster.
 *
 * Each rank sorts its rows by label and sums them up in pieces. The pieces of a cluster then meet on one
 * rank, where they are merged. Their sums are exact, so it cannot show how the rows were divided. */
#include <juml/metrics.h>

#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"
#include "blocks/sort/keyed.h"
#include "comm/exchange.h"
#include "data/dataset.h"

#include <inttypes.h>
#include <omp.h>

/* Short enough to share a large cluster among the threads, and to need no carries on the way. */
enum { PIECE_ROWS = 1 << 16 };

/* Some rows of one cluster. The limbs of their sums and their count follow the box. */
typedef struct piece {
    uint64_t label;
    double box[]; /* the least value of each column, and then the greatest */
} piece;

typedef struct survey {
    juml_context *context;
    juml_dataset *paired, *samples, *labels;
    juml_limbs layout;
    int64_t columns, piece_size;

    juml_keyed *order; /* the rows by label, and later the pieces */
    int64_t count;
    int64_t *starts; /* of the runs of `order` that each become a piece, and later a cluster */
    int64_t runs;
    char *pieces;
    int64_t *send_counts, *receive_counts;
} survey;

static piece *piece_at(const survey *self, int64_t index)
{
    return (piece *)(self->pieces + index * self->piece_size);
}

static juml_limbs sums_of(const survey *self, piece *some)
{
    juml_limbs sums = self->layout;
    sums.stride = self->columns;
    sums.words = (int64_t *)(some->box + 2 * self->columns);
    return sums;
}

static void widen_box(piece *some, int64_t columns, const double *least, const double *greatest)
{
    for (int64_t c = 0; c < columns; c++) {
        some->box[c] = least[c] < some->box[c] ? least[c] : some->box[c];
        some->box[columns + c] = greatest[c] > some->box[columns + c] ? greatest[c] : some->box[columns + c];
    }
}

static juml_status prepare(survey *self, juml_dataset *samples, juml_dataset *labels)
{
    if (juml_dataset_columns(labels) != 1 || labels->source->schema.is_text)
        return juml_fail(JUML_ERROR_DATA, "%s is not one column of numbers, as cluster labels are",
                         juml_dataset_name(labels));
    JUML_TRY(juml_dataset_hold(samples, 2 * (int64_t)sizeof *self->order, "describing clusters"));
    JUML_TRY(juml_dataset_pair(samples, labels, &self->paired, &self->labels));
    JUML_TRY(juml_source_load(self->labels->source));
    JUML_TRY(juml_dataset_ready(self->paired, &self->samples));
    self->columns = juml_dataset_columns(samples);
    juml_bits *bits = NULL;
    JUML_TRY(JUML_NEW(bits, self->columns));
    for (int64_t c = 0; c < self->columns; c++)
        bits[c] = juml_dataset_bits(self->samples, c);
    const juml_status status = juml_limbs_create(1, self->columns, bits, NULL, false, &self->layout);
    free(bits);
    const int64_t words = (self->layout.depth + 1) * self->columns + 1;
    self->piece_size =
        (int64_t)(sizeof(piece) + 2 * self->columns * sizeof(double) + words * sizeof(int64_t));
    return status;
}

/* --- Runs of one label --- */

static juml_status make_order(survey *self, int64_t room)
{
    free(self->order);
    self->order = NULL;
    self->count = 0;
    JUML_TRY(juml_context_afford(self->context, 2.0 * (double)room * sizeof *self->order,
                                 "sorting the rows by cluster"));
    return JUML_NEW(self->order, room);
}

static bool starts_run(const juml_keyed *order, int64_t i, int64_t longest)
{
    return i % longest == 0 || order[i].key != order[i - 1].key;
}

static juml_status find_runs(survey *self, int64_t longest)
{
    juml_keyed *spare = NULL;
    JUML_TRY(JUML_NEW(spare, self->count));
    const juml_status status = juml_sort_keyed(self->order, spare, self->count, self->context->threads);
    free(spare);
    JUML_TRY(status);

    self->runs = 0;
    for (int64_t i = 0; i < self->count; i++)
        self->runs += starts_run(self->order, i, longest);
    free(self->starts);
    JUML_TRY(JUML_NEW(self->starts, self->runs + 1));
    for (int64_t i = 0, run = 0; i < self->count; i++)
        if (starts_run(self->order, i, longest))
            self->starts[run++] = i;
    self->starts[self->runs] = self->count;
    return JUML_OK;
}

/* --- From rows to pieces --- */

static juml_status list_rows(survey *self)
{
    const juml_source *source = self->labels->source;
    const juml_tile tile = juml_dataset_tile(self->labels);
    const int64_t rows = juml_source_held(source);
    JUML_TRY(make_order(self, rows));
    for (int64_t row = 0; row < rows; row++) {
        if (!juml_tile_keeps(&tile, row))
            continue;
        double label = 0;
        juml_tile_read(&tile, row, 1, &label);
        if (!(fabs(label) < 0x1p53) || label != (double)(int64_t)label)
            return juml_fail(JUML_ERROR_DATA,
                             "%s has %s in row %" PRId64 "; a cluster label is a whole number below 2^53",
                             source->name, juml_spell_real(label).text, juml_source_first(source) + row);
        if (label >= 0)
            self->order[self->count++] = (juml_keyed){(uint64_t)label, row};
    }
    return JUML_OK;
}

static void sum_up_run(const survey *self, const juml_tile *tile, int64_t run, double *row)
{
    piece *made = piece_at(self, run);
    made->label = self->order[self->starts[run]].key;
    for (int64_t c = 0; c < self->columns; c++) {
        made->box[c] = INFINITY;
        made->box[self->columns + c] = -INFINITY;
    }
    juml_limbs sums = sums_of(self, made);
    for (int64_t i = self->starts[run]; i < self->starts[run + 1]; i++) {
        juml_tile_read(tile, self->order[i].index, 1, row);
        juml_limbs_add_row(&sums, 0, row, NULL, 1, 1);
        widen_box(made, self->columns, row, row);
    }
}

static juml_status make_pieces(survey *self)
{
    JUML_TRY(find_runs(self, PIECE_ROWS));
    JUML_TRY(juml_context_afford(self->context, 2.0 * (double)self->runs * (double)self->piece_size,
                                 "the sums of so many clusters"));
    JUML_TRY(JUML_NEW(self->pieces, self->runs * self->piece_size));
    const int64_t room = self->columns + 16; /* keeps the threads' rows in different cache lines */
    double *rows = NULL;
    JUML_TRY(JUML_NEW(rows, self->context->threads * room));
    const juml_tile tile = juml_dataset_tile(self->samples);
#pragma omp parallel for schedule(guided) num_threads(self->context->threads) if (self->count > PIECE_ROWS)
    for (int64_t run = 0; run < self->runs; run++)
        sum_up_run(self, &tile, run, rows + omp_get_thread_num() * room);
    free(rows);
    return JUML_OK;
}

static juml_status list_pieces(survey *self, int64_t count)
{
    JUML_TRY(make_order(self, count));
    for (; self->count < count; self->count++)
        self->order[self->count] = (juml_keyed){piece_at(self, self->count)->label, self->count};
    return JUML_OK;
}

/* --- Bringing each cluster's pieces together --- */

/* Cuts the pieces of all ranks into equal shares, and then moves each cut back to where its label begins. */
static juml_status deal_pieces(survey *self, int64_t *cuts)
{
    const juml_comm *comm = &self->context->comm;
    JUML_TRY(juml_comm_offsets(comm, self->count, cuts));
    const int64_t total = cuts[comm->size];
    for (int rank = 0; rank < comm->size; rank++)
        cuts[rank] = juml_cut(total, comm->size, rank);
    JUML_TRY(juml_cut_keyed(comm, self->order, self->count, cuts, self->send_counts));

    int64_t *first_labels = cuts;
    for (int64_t rank = 0, at = 0; rank <= comm->size; rank++) {
        first_labels[rank] = at < self->count ? (int64_t)self->order[at].key : INT64_MAX;
        at += rank < comm->size ? self->send_counts[rank] : 0;
    }
    JUML_TRY(juml_comm_allreduce(comm, first_labels, comm->size, MPI_INT64_T, MPI_MIN));
    for (int64_t rank = 0, at = 0; rank < comm->size; rank++)
        for (self->send_counts[rank] = 0;
             at < self->count && (int64_t)self->order[at].key < first_labels[rank + 1]; at++)
            self->send_counts[rank]++;
    return JUML_OK;
}

static juml_status exchange_pieces(survey *self)
{
    const juml_comm *comm = &self->context->comm;
    int64_t *cuts = NULL;
    JUML_TRY(JUML_NEW(self->send_counts, comm->size));
    JUML_TRY(JUML_NEW(self->receive_counts, comm->size));
    JUML_TRY(JUML_NEW(cuts, comm->size + 1));
    juml_status status = deal_pieces(self, cuts);
    free(cuts);
    JUML_TRY(status);

    JUML_TRY(juml_exchange_counts(comm, self->send_counts, self->receive_counts));
    int64_t count = 0;
    for (int rank = 0; rank < comm->size; rank++)
        count += self->receive_counts[rank];
    char *arrived = NULL;
    JUML_TRY(JUML_NEW(arrived, count * self->piece_size));
    status = juml_exchange_items(comm, self->pieces, self->send_counts, arrived, self->receive_counts,
                                 self->piece_size);
    free(self->pieces);
    self->pieces = arrived;
    return status == JUML_OK ? list_pieces(self, count) : status;
}

/* --- From pieces to the table --- */

static void describe_run(const survey *self, int64_t run, double *row)
{
    const int64_t columns = self->columns;
    piece *whole = piece_at(self, self->order[self->starts[run]].index);
    juml_limbs sums = sums_of(self, whole);
    juml_limbs_carry(&sums);
    for (int64_t i = self->starts[run] + 1; i < self->starts[run + 1]; i++) {
        piece *more = piece_at(self, self->order[i].index);
        widen_box(whole, columns, more->box, more->box + columns);
        juml_limbs_merge(&sums, sums_of(self, more).words);
        juml_limbs_carry(&sums);
    }
    row[0] = (double)whole->label;
    row[1] = (double)*juml_limbs_counts(&sums);
    for (int64_t c = 0; c < columns; c++)
        row[2 + c] = (double)(juml_limbs_sum(&sums, 0, c) / row[1]);
    for (int64_t c = 0; c < 2 * columns; c++)
        row[2 + columns + c] = whole->box[c] + 0.0; /* turns whichever zero came first into +0 */
}

static juml_status name_columns(const juml_dataset *samples, juml_names *names)
{
    static const char *const kinds[] = {"centroid", "min", "max"};
    const int64_t columns = juml_dataset_columns(samples);
    JUML_TRY(juml_names_split(names, "label,count", ','));
    char *name = NULL;
    juml_status status = JUML_OK;
    for (int64_t i = 0; i < JUML_LENGTH(kinds) * columns && status == JUML_OK; i++) {
        const char *own = juml_dataset_column_name(samples, i % columns);
        status = own ? juml_format(&name, "%s_%s", kinds[i / columns], own)
                     : juml_format(&name, "%s_x%" PRId64, kinds[i / columns], i % columns);
        if (status == JUML_OK)
            status = juml_names_add(names, name);
    }
    free(name);
    return status;
}

static juml_status make_table(survey *self, juml_source **table)
{
    const juml_schema schema = {.columns = 2 + 3 * self->columns, .type = JUML_FLOAT64};
    JUML_TRY(juml_source_create_as(self->context, "the clusters", &schema, table));
    JUML_TRY(name_columns(self->samples, &(*table)->schema.column_names));
    JUML_TRY(find_runs(self, INT64_MAX));
    double *values = NULL;
    JUML_TRY(JUML_NEW(values, self->runs * schema.columns));
#pragma omp parallel for schedule(guided) num_threads(self->context->threads) if (self->count > PIECE_ROWS)
    for (int64_t run = 0; run < self->runs; run++)
        describe_run(self, run, values + run * schema.columns);
    JUML_TRY(juml_source_adopt(*table, values, self->runs));
    return juml_source_check(*table);
}

static juml_status describe(survey *self, juml_dataset *samples, juml_dataset *labels, juml_source **table)
{
    JUML_TRY(prepare(self, samples, labels));
    JUML_TRY(list_rows(self));
    JUML_TRY(make_pieces(self));
    JUML_TRY(list_pieces(self, self->runs));
    if (self->context->comm.size > 1)
        JUML_TRY(exchange_pieces(self));
    return make_table(self, table);
}

juml_status juml_describe_clusters(juml_dataset *samples, juml_dataset *labels, juml_dataset **clusters)
{
    survey self = {.context = juml_dataset_context(samples ? samples : labels)};
    if (!samples || !labels || !clusters)
        return juml_context_agree(self.context, juml_null_argument(__func__));
    const juml_phase previous = juml_context_enter(self.context, JUML_PHASE_COMPUTE);
    juml_source *table = NULL;
    const juml_status status = describe(&self, samples, labels, &table);
    juml_dataset_destroy(self.paired);
    juml_dataset_destroy(self.samples);
    juml_dataset_destroy(self.labels);
    juml_limbs_destroy(&self.layout);
    free(self.order);
    free(self.starts);
    free(self.pieces);
    free(self.send_counts);
    free(self.receive_counts);
    juml_context_enter(self.context, previous);
    return juml_source_deliver(self.context, status, table, clusters);
}
