#include "data/scan.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"

#include <pthread.h>
#include <semaphore.h>
#include <time.h>

/* A window that stays in the caches from its reading to its use is the fastest. */
enum { BYTES_PER_THREAD = 2 << 20 };

#define LEAST_WAIT 0.02 /* seconds; less may be the scheduler's doing */

/* --- Lanes --- */

void juml_scan_with(juml_scan *scan, juml_array **pointer, int64_t row_size, juml_use use)
{
    if (*pointer)
        scan->lanes[scan->lane_count++] =
            (juml_lane){.pointer = pointer, .whole = *pointer, .row_size = row_size, .use = use};
}

void juml_scan_with_source(juml_scan *scan, juml_array **pointer, juml_source *source, juml_use use)
{
    *pointer = &source->values;
    juml_scan_with(scan, pointer, juml_source_row_size(source), use);
    scan->lanes[scan->lane_count - 1].streamed = source->is_resident ? NULL : source;
}

void juml_scan_dataset(juml_scan *scan, juml_dataset *dataset, bool with_values)
{
    juml_source *source = dataset->source;
    *scan = (juml_scan){.tile = juml_dataset_tile(dataset),
                        .first_row = juml_source_first(source),
                        .end = juml_source_held(source),
                        .most_rows = source->context->tile_rows,
                        .grain = 1,
                        .source = source};
    scan->tile.values = NULL;
    if (with_values)
        juml_scan_with_source(scan, &scan->tile.values, source, JUML_TO_READ);
    juml_scan_with(scan, &scan->tile.kept, 1, JUML_TO_READ);
    juml_scan_with(scan, &scan->tile.weights, sizeof(double), JUML_TO_READ);
}

void juml_scan_source(juml_scan *scan, juml_source *source)
{
    juml_scan_dataset(scan, &(juml_dataset){.source = source}, true);
}

#define EACH_LANE(lane, scan) \
    for (juml_lane *lane = (scan)->lanes; lane < (scan)->lanes + (scan)->lane_count; lane++) // NOLINT

void juml_scan_to_mask(juml_scan *scan)
{
    EACH_LANE (lane, scan)
        if (lane->pointer == &scan->tile.kept)
            lane->use = JUML_TO_WRITE;
}

/* --- Reading ahead --- */

/* A thread that fills the second buffers with `rows` from `row` on, each time that it is asked. */
typedef struct juml_forerunner {
    pthread_t thread;
    sem_t asked, done;
    int64_t row, rows; /* no rows end it */
    bool is_busy;
    juml_error error;
} forerunner;

static juml_status fill_buffers(juml_scan *scan, int64_t row, int64_t rows)
{
    EACH_LANE (lane, scan)
        if (lane->streamed)
            JUML_TRY(juml_source_copy(lane->streamed, row, rows, lane->buffers[1]));
    return JUML_OK;
}

static void await(sem_t *signal)
{
    while (sem_wait(signal) != 0) /* a signal's handler has run */
        continue;
}

static void *run_ahead(void *user)
{
    juml_scan *scan = user;
    forerunner *self = scan->forerunner;
    for (await(&self->asked); self->rows > 0; await(&self->asked)) {
        const juml_status status = fill_buffers(scan, self->row, self->rows);
        self->error = *juml_thread_error();
        self->error.status = status;
        sem_post(&self->done);
    }
    return NULL;
}

static void ask(forerunner *self, int64_t row, int64_t rows)
{
    self->row = row;
    self->rows = rows;
    self->is_busy = true;
    sem_post(&self->asked);
}

/* Where no thread can be had, the scan reads for itself. */
static juml_status start_forerunner(juml_scan *scan)
{
    JUML_TRY(JUML_NEW(scan->forerunner, 1));
    sem_init(&scan->forerunner->asked, 0, 0);
    sem_init(&scan->forerunner->done, 0, 0);
    if (pthread_create(&scan->forerunner->thread, NULL, run_ahead, scan) != 0) {
        free(scan->forerunner);
        scan->forerunner = NULL;
    }
    return JUML_OK;
}

static void stop_forerunner(forerunner *self)
{
    if (self->is_busy)
        await(&self->done);
    ask(self, 0, 0);
    pthread_join(self->thread, NULL);
    free(self);
}

static double seconds_on(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Copying from the page cache keeps all cores busy, and one more thread would only get in their way. Reading
 * ahead starts once the scan has spent a good part of its time waiting for a disk. */
static juml_status read_now(juml_scan *scan, int64_t rows)
{
    const double start = seconds_on(CLOCK_MONOTONIC), busy = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    JUML_TRY(fill_buffers(scan, scan->next, rows));
    const double end = seconds_on(CLOCK_MONOTONIC);
    scan->waited += end - start - (seconds_on(CLOCK_THREAD_CPUTIME_ID) - busy);
    bool pays = scan->waited > LEAST_WAIT && scan->waited > (end - scan->started) / 5;
    EACH_LANE (lane, scan)
        pays |= lane->streamed && lane->streamed->is_costly;
    return pays && !scan->forerunner && scan->next + rows < scan->end ? start_forerunner(scan) : JUML_OK;
}

static juml_status collect_buffers(juml_scan *scan, int64_t rows)
{
    forerunner *ahead = scan->forerunner;
    if (!ahead || !ahead->is_busy)
        return read_now(scan, rows);
    await(&ahead->done);
    ahead->is_busy = false;
    return ahead->error.status == JUML_OK ? JUML_OK
                                          : juml_fail(ahead->error.status, "%s", ahead->error.message);
}

/* --- Windows --- */

static juml_status drop_mirror(juml_device *device, juml_array *array)
{
    const juml_status status =
        array->mirror ? device->kernels->fetch(device, array, 0, array->bytes) : JUML_OK;
    device->kernels->release(device, array);
    return status;
}

/* Each reading of what is costly repeats some work at its edges, so those windows are as large as may be. */
static juml_status size_windows(juml_scan *scan)
{
    const juml_context *context = scan->source->context;
    int64_t row_size = 0, streamed_size = 0;
    int64_t bytes = juml_min(juml_store_step(context) / 2, (int64_t)context->threads * BYTES_PER_THREAD);
    EACH_LANE (lane, scan) {
        row_size += lane->row_size;
        streamed_size += lane->streamed ? lane->row_size : 0;
        bytes = lane->streamed && lane->streamed->is_costly ? juml_store_step(context) / 2 : bytes;
    }
    const int64_t fitting = bytes / row_size;
    const int64_t grain = fitting >= JUML_SEED_BLOCK ? JUML_SEED_BLOCK : scan->grain;
    scan->most_rows =
        juml_min(juml_min(juml_max(fitting / grain, 1) * grain, scan->most_rows), scan->end - scan->next);
    return juml_context_afford_whole(context, 2 * (double)scan->most_rows * (double)streamed_size,
                                     "streaming rows so wide");
}

static juml_status begin(juml_scan *scan)
{
    scan->has_begun = true;
    EACH_LANE (lane, scan)
        scan->has_windows |=
            scan->next < scan->end && (lane->streamed || lane->whole->place == JUML_IN_SCRATCH);
    if (!scan->has_windows)
        return JUML_OK;
    JUML_TRY(size_windows(scan));
    EACH_LANE (lane, scan) {
        JUML_TRY(drop_mirror(scan->source->context->device, lane->whole));
        *lane->pointer = &lane->window;
        for (int i = 0; i < 2 && lane->streamed; i++)
            JUML_TRY(JUML_NEW(lane->buffers[i], scan->most_rows * lane->row_size));
    }
    scan->started = seconds_on(CLOCK_MONOTONIC);
    return JUML_OK;
}

static juml_status open_windows(juml_scan *scan, int64_t rows)
{
    juml_context *context = scan->source->context;
    const juml_phase previous = juml_context_enter(context, JUML_PHASE_READ);
    juml_status status = collect_buffers(scan, rows);
    scan->origin = scan->next;
    scan->first_row = juml_source_first(scan->source) + scan->origin;
    EACH_LANE (lane, scan) {
        const int64_t offset = scan->origin * lane->row_size, bytes = rows * lane->row_size;
        char *filled = lane->buffers[1];
        lane->buffers[1] = lane->buffers[0];
        lane->buffers[0] = filled;
        lane->window = (juml_array){.host = lane->streamed ? filled : (char *)lane->whole->host + offset,
                                    .bytes = bytes};
        if (status == JUML_OK)
            status = juml_array_page_in(lane->whole, offset, bytes, lane->use == JUML_TO_WRITE);
    }
    const int64_t coming = juml_min(scan->most_rows, scan->end - scan->next - rows);
    if (status == JUML_OK && scan->forerunner && coming > 0)
        ask(scan->forerunner, scan->next + rows, coming);
    juml_context_enter(context, previous);
    return status;
}

static juml_status close_windows(juml_scan *scan)
{
    EACH_LANE (lane, scan) {
        JUML_TRY(drop_mirror(scan->source->context->device, &lane->window));
        if (lane->window.host)
            juml_array_page_out(lane->whole, scan->origin * lane->row_size, lane->window.bytes);
        lane->window = (juml_array){0};
    }
    return JUML_OK;
}

/* --- The loop --- */

juml_status juml_scan_next(juml_scan *scan)
{
    JUML_TRY(scan->has_begun ? close_windows(scan) : begin(scan));
    const int64_t rows = juml_min(scan->most_rows, scan->end - scan->next);
    if (scan->has_windows && rows > 0)
        JUML_TRY(open_windows(scan, rows));
    scan->tile.first = scan->next - scan->origin;
    scan->tile.rows = rows;
    scan->next += rows;
    return JUML_OK;
}

/* A loop that is left early gives up what a device wrote to its last windows. */
void juml_scan_end(juml_scan *scan)
{
    juml_device *device = scan->source->context->device;
    if (scan->forerunner)
        stop_forerunner(scan->forerunner);
    EACH_LANE (lane, scan) {
        device->kernels->release(device, &lane->window);
        if (lane->window.host)
            juml_array_page_out(lane->whole, scan->origin * lane->row_size, lane->window.bytes);
        *lane->pointer = lane->whole;
        free(lane->buffers[0]);
        free(lane->buffers[1]);
    }
}
