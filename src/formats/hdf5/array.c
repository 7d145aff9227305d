/* Rows that lie in the file just as they will in memory are read with pread(), on all threads. Any others go
 * through HDF5: a range of rows is a few boxes, and a box is read in tiles of whole chunks. */
#include "formats/hdf5/array.h"

#include "base/integers.h"
#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 4 << 20, /* of a tile, unless a chunk is larger, and the least for a thread to read */
    TILE_CHUNKS = 1024,    /* HDF5 spends kilobytes on each chunk in one call */
    TURN_BLOCK = 64,       /* the side of a square of cells that stays in the cache while it is transposed */
    SHORT_LINE = 32,
    LARGE_CHUNK = 2048, /* cells that repay a call to HDF5 */
    CACHE_SLOTS = 10007
};

typedef struct box {
    int64_t start[H5S_MAX_RANK], count[H5S_MAX_RANK];
} box;

typedef struct reading {
    const juml_hdf5_array *array;
    const char *name;
    int64_t stride[H5S_MAX_RANK]; /* in cells of the matrix */
    int turned_axis;              /* the feature axis if the matrix has it in another place, or else -1 */
    int64_t tile[H5S_MAX_RANK];
    int64_t first_cell;
    char *out;
    char *buffer;
    int64_t buffer_size;
} reading;

static void lay_out(reading *self, int64_t columns)
{
    const juml_hdf5_array *array = self->array;
    int64_t row_stride = columns;
    int64_t column_stride = 1;
    self->turned_axis = -1;
    for (int axis = array->axes - 1; axis >= 0; axis--) {
        const bool is_feature = juml_hdf5_is_feature_axis(array, axis);
        if (is_feature && columns > 1 && row_stride > columns)
            self->turned_axis = axis;
        int64_t *stride = is_feature ? &column_stride : &row_stride;
        self->stride[axis] = *stride;
        *stride *= array->shape[axis];
    }
}

/* --- Straight from the file --- */

/* H5Dget_offset() alone does not tell: after a user block it has an offset for values never written. */
static bool lies_as_in_memory(const juml_hdf5_array *array)
{
    JUML_SCOPED_ID creation = H5Dget_create_plist(array->dataset);
    JUML_SCOPED_ID stored = H5Dget_type(array->dataset);
    hsize_t bytes = (hsize_t)array->cell_size;
    for (int axis = 0; axis < array->axes; axis++)
        bytes *= (hsize_t)array->shape[axis];
    return H5Pget_layout(creation) == H5D_CONTIGUOUS && H5Pget_external_count(creation) == 0 &&
           H5Dget_storage_size(array->dataset) == bytes && H5Tget_class(stored) != H5T_STRING &&
           H5Tequal(stored, array->memory_type) > 0;
}

/* Fails for a file that the application is writing, whose latest values HDF5 may still hold back. */
static bool locate(const juml_hdf5_array *array, int *descriptor, int64_t *offset)
{
    JUML_SCOPED_ID file = H5Iget_file_id(array->dataset); /* a link may have led to another */
    JUML_SCOPED_ID access = H5Fget_access_plist(file);
    const haddr_t address = H5Dget_offset(array->dataset);
    unsigned mode = 0;
    void *handle = NULL;
    if (address > INT64_MAX / 2 || H5Fget_intent(file, &mode) < 0 || mode != H5F_ACC_RDONLY ||
        H5Pget_driver(access) != H5FD_SEC2 || H5Fget_vfd_handle(file, access, &handle) < 0)
        return false;
    *descriptor = *(int *)handle;
    *offset = (int64_t)address;
    return true;
}

/* Returns an errno, which is ENODATA if the file ends first. */
static int read_bytes(int descriptor, int64_t offset, int64_t size, char *out)
{
    for (int64_t done = 0; done < size;) {
        const ssize_t got = pread(descriptor, out + done, (size_t)(size - done), offset + done);
        if (got == 0 || (got < 0 && errno != EINTR))
            return got == 0 ? ENODATA : errno;
        done += juml_max(got, 0);
    }
    return 0;
}

static juml_status read_plain(const juml_source *source, int descriptor, int64_t offset, int64_t size,
                              char *out)
{
    const int threads = (int)juml_min(source->context->threads, juml_divide_up(size, PIECE_BYTES));
    int error = 0;
#pragma omp parallel for num_threads(threads) schedule(static, 1) reduction(max : error)
    for (int thread = 0; thread < threads; thread++) {
        const int64_t from = juml_cut(size, threads, thread);
        const int64_t to = juml_cut(size, threads, thread + 1);
        error = (int)juml_max(error, read_bytes(descriptor, offset + from, to - from, out + from));
    }
    if (error)
        return juml_fail(JUML_ERROR_FILE, "cannot read %s: %s", source->name,
                         error == ENODATA ? "the file is truncated; copy it again" : strerror(error));
    return JUML_OK;
}

/* --- From a tile to the matrix --- */

static int64_t cells_after(const reading *self, const int64_t *count, int axis)
{
    int64_t cells = 1;
    for (axis++; axis < self->array->axes; axis++)
        cells *= count[axis];
    return cells;
}

/* Cells along one axis, and how many cells apart they lie in the tile and in the matrix. */
typedef struct line {
    int axis;
    int64_t count, from_stride, to_stride;
} line;

static line line_along(const reading *self, const box *tile, int axis)
{
    if (axis < 0)
        return (line){.axis = axis, .count = 1};
    return (line){axis, tile->count[axis], cells_after(self, tile->count, axis), self->stride[axis]};
}

/* The last axis if it is long enough to repay a call, or else the longest. */
static line inner_line(const reading *self, const box *tile)
{
    int best = self->array->axes - 1;
    for (int axis = best - 1; axis >= 0 && tile->count[best] < SHORT_LINE; axis--)
        if (axis != self->turned_axis && tile->count[axis] > tile->count[best])
            best = axis;
    return line_along(self, tile, best);
}

static inline void spread(const char *from, char *to, line run, size_t size)
{
    for (int64_t i = 0; i < run.count; i++)
        memcpy(to + i * run.to_stride * size, from + i * run.from_stride * size, size);
}

/* With a constant size, each copy is one move. */
static void copy_run(const char *from, char *to, line run, int64_t size)
{
    if (run.from_stride == 1 && run.to_stride == 1)
        memcpy(to, from, (size_t)(run.count * size));
    else if (size == 1)
        spread(from, to, run, 1);
    else if (size == 2)
        spread(from, to, run, 2);
    else if (size == 4)
        spread(from, to, run, 4);
    else if (size == 8)
        spread(from, to, run, 8);
    else
        spread(from, to, run, (size_t)size);
}

/* Copies the inner line, for all the features of a turned axis at once. */
static void scatter_line(const reading *self, const box *tile, line inner, const char *from, char *to)
{
    const int64_t size = self->array->cell_size;
    const line features = line_along(self, tile, self->turned_axis);
    const int64_t step = features.count > 1 ? TURN_BLOCK : inner.count;
    line run = inner;
    for (int64_t i = 0; i < inner.count; i += step) {
        run.count = juml_min(step, inner.count - i);
        for (int64_t f = 0; f < features.count; f++)
            copy_run(from + (i * inner.from_stride + f * features.from_stride) * size,
                     to + (i * inner.to_stride + f) * size, run, size);
    }
}

static void scatter(const reading *self, const box *tile, line inner, int axis, const char *from, char *to)
{
    if (axis == self->array->axes) {
        scatter_line(self, tile, inner, from, to);
        return;
    }
    const int64_t size = self->array->cell_size;
    const line outer = line_along(self, tile, axis == inner.axis || axis == self->turned_axis ? -1 : axis);
    for (int64_t i = 0; i < outer.count; i++)
        scatter(self, tile, inner, axis + 1, from + i * outer.from_stride * size,
                to + i * outer.to_stride * size);
}

/* --- Tiles and boxes --- */

static juml_status read_hyperslab(const reading *self, const box *tile, char *cells)
{
    const juml_hdf5_array *array = self->array;
    hsize_t start[H5S_MAX_RANK] = {0};
    hsize_t count[H5S_MAX_RANK] = {0};
    for (int axis = 0; axis < array->axes; axis++) {
        start[axis] = (hsize_t)tile->start[axis];
        count[axis] = (hsize_t)tile->count[axis];
    }
    /* HDF5 may leave cells that were never written as they are. */
    memset(cells, 0, (size_t)(cells_after(self, tile->count, -1) * array->cell_size));
    JUML_SCOPED_ID in_memory = H5Screate_simple(array->axes, count, NULL);
    JUML_SCOPED_ID in_file = H5Dget_space(array->dataset);
    if (H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL) < 0 ||
        H5Dread(array->dataset, array->memory_type, in_memory, in_file, H5P_DEFAULT, cells) < 0)
        return juml_hdf5_fail("read", self->name);
    return JUML_OK;
}

static juml_status read_tile(reading *self, const box *tile)
{
    int64_t corner = -self->first_cell;
    int64_t span = 1;
    for (int axis = 0; axis < self->array->axes; axis++) {
        corner += tile->start[axis] * self->stride[axis];
        span += (tile->count[axis] - 1) * self->stride[axis];
    }
    char *place = self->out + corner * self->array->cell_size;
    const int64_t cells = cells_after(self, tile->count, -1);
    if (self->turned_axis < 0 && span == cells)
        return read_hyperslab(self, tile, place);
    JUML_TRY(juml_reserve(&self->buffer, &self->buffer_size, cells * self->array->cell_size, 1));
    JUML_TRY(read_hyperslab(self, tile, self->buffer));
    scatter(self, tile, inner_line(self, tile), 0, self->buffer, place);
    return JUML_OK;
}

/* Cuts `part` at the tiles' edges, from `axis` on. */
static juml_status read_box(reading *self, box part, int axis)
{
    if (axis == self->array->axes)
        return read_tile(self, &part);
    const int64_t end = part.start[axis] + part.count[axis];
    for (; part.start[axis] < end; part.start[axis] += part.count[axis]) {
        const int64_t edge = juml_round_up(part.start[axis] + 1, self->tile[axis]);
        part.count[axis] = juml_min(edge, end) - part.start[axis];
        JUML_TRY(read_box(self, part, axis + 1));
    }
    return JUML_OK;
}

/* The largest box of whole rows that starts at the matrix's cell `first` and ends by `end`. */
static box next_box(const reading *self, int64_t first, int64_t end)
{
    const juml_hdf5_array *array = self->array;
    box next = {0};
    bool takes_all = false;
    for (int axis = 0; axis < array->axes; axis++) {
        const int64_t stride = self->stride[axis];
        next.count[axis] = array->shape[axis];
        if (takes_all || juml_hdf5_is_feature_axis(array, axis))
            continue;
        next.start[axis] = first / stride % array->shape[axis];
        takes_all = first % stride == 0 && end - first >= stride;
        next.count[axis] =
            takes_all ? juml_min((end - first) / stride, next.count[axis] - next.start[axis]) : 1;
    }
    return next;
}

/* --- Chunks --- */

/* Single cells if the dataset has no chunks. */
static bool find_chunk(const juml_hdf5_array *array, int64_t *chunk)
{
    JUML_SCOPED_ID creation = H5Dget_create_plist(array->dataset);
    hsize_t lengths[H5S_MAX_RANK] = {0};
    const bool chunked = H5Pget_chunk(creation, array->axes, lengths) == array->axes;
    for (int axis = 0; axis < H5S_MAX_RANK; axis++)
        chunk[axis] = juml_max((int64_t)lengths[axis], 1);
    return chunked;
}

/* Multiplies the tile along an axis towards `length`, and returns the factor that is left of `room`. */
static int64_t grow_tile(reading *self, int axis, int64_t length, int64_t room)
{
    const int64_t factor = juml_min(room, juml_divide_up(length, self->tile[axis]));
    self->tile[axis] *= factor;
    return room / factor;
}

/* HDF5 is several times slower than scatter() at interleaving narrow chunks, so those are read one by one. */
static void grow_tiles(reading *self, bool chunked)
{
    const juml_hdf5_array *array = self->array;
    const int last = array->axes - 1;
    if (self->tile[last] < juml_min(array->shape[last], SHORT_LINE) &&
        cells_after(self, self->tile, -1) >= LARGE_CHUNK)
        return;
    int64_t room = juml_max(PIECE_BYTES / array->cell_size / cells_after(self, self->tile, -1), 1);
    if (chunked)
        room = juml_min(room, TILE_CHUNKS);
    if (self->turned_axis >= 0)
        room =
            grow_tile(self, self->turned_axis, juml_min(array->shape[self->turned_axis], TURN_BLOCK), room);
    for (int axis = last; axis >= 0; axis--)
        room = grow_tile(self, axis, array->shape[axis], room);
}

/* One read needs no cache. A caller that reads in steps comes back to the chunks that hold its last row, so
 * those across the first axis of the rows are then kept, within a part of the memory limit. */
static juml_status cache_chunks(juml_hdf5_array *array, const juml_source *source, const int64_t *chunk)
{
    const int along = juml_hdf5_is_feature_axis(array, 0) ? 1 : 0;
    double bytes = (double)array->cell_size;
    for (int axis = 0; axis < array->axes; axis++)
        bytes *= (double)(axis == along ? chunk[axis] : juml_round_up(array->shape[axis], chunk[axis]));
    array->has_cache = true;
    if (bytes > (double)source->context->memory / 4)
        return JUML_OK;
    JUML_SCOPED_ID access = H5Pcreate(H5P_DATASET_ACCESS);
    if (H5Pset_chunk_cache(access, CACHE_SLOTS, (size_t)bytes, 0) < 0)
        return juml_hdf5_fail("read", source->name);
    juml_hdf5_close(&array->dataset);
    array->dataset = H5Dopen2(array->file, array->name, access);
    return array->dataset < 0 ? juml_hdf5_fail("read", source->name) : JUML_OK;
}

juml_status juml_hdf5_read_rows(juml_hdf5_array *array, const juml_source *source, int64_t first,
                                int64_t rows, void *out)
{
    if (rows == 0)
        return JUML_OK;
    const int64_t columns = source->schema.columns;
    reading self = {.array = array, .name = source->name, .first_cell = first * columns, .out = out};
    lay_out(&self, columns);
    int descriptor = -1;
    int64_t offset = 0;
    if (self.turned_axis < 0 && lies_as_in_memory(array) && locate(array, &descriptor, &offset))
        return read_plain(source, descriptor, offset + self.first_cell * array->cell_size,
                          rows * columns * array->cell_size, out);

    const bool chunked = find_chunk(array, self.tile);
    if (chunked && first > 0 && first == array->read_to && !array->has_cache)
        JUML_TRY(cache_chunks(array, source, self.tile));
    array->read_to = first + rows;
    grow_tiles(&self, chunked);
    juml_status status = JUML_OK;
    const int64_t end = (first + rows) * columns;
    for (int64_t cell = self.first_cell; cell < end && status == JUML_OK;) {
        const box next = next_box(&self, cell, end);
        status = read_box(&self, next, 0);
        cell += cells_after(&self, next.count, -1);
    }
    free(self.buffer);
    return status;
}
