/* Rows that lie in the file just as they will in memory are read with pread(), on all threads. Any others go
 * through HDF5. */
#include "formats/hdf5/array.h"

#include "base/integers.h"
#include "base/memory.h"
#include "formats/format.h"

#include <stdatomic.h>
#include <string.h>

enum { CACHE_SLOTS = 10007, MOST_KEPT_OPEN = 64 };

static atomic_int kept_open;

/* --- Opening and closing --- */

static bool find_shape(hid_t dataset, juml_layout *layout)
{
    JUML_SCOPED_ID space = H5Dget_space(dataset);
    JUML_SCOPED_ID creation = H5Dget_create_plist(dataset);
    hsize_t shape[H5S_MAX_RANK], chunk[H5S_MAX_RANK] = {0};
    layout->axes = H5Sget_simple_extent_dims(space, shape, NULL);
    layout->is_reversed = H5Aexists(dataset, "MATLAB_class") > 0;
    H5Pget_chunk(creation, H5S_MAX_RANK, chunk);
    for (int axis = 0; axis < layout->axes; axis++) {
        layout->shape[axis] = (int64_t)shape[juml_stored_axis(layout, axis)];
        layout->chunk[axis] = (int64_t)chunk[juml_stored_axis(layout, axis)];
    }
    return layout->axes >= 0;
}

juml_status juml_hdf5_array_open(juml_context *context, hid_t file, const char *path, const char *name,
                                 const char *title, juml_hdf5_array *array)
{
    H5Iinc_ref(file);
    *array = (juml_hdf5_array){.context = context,
                               .title = title,
                               .file = file,
                               .dataset = H5Dopen2(file, name, H5P_DEFAULT),
                               .memory_type = H5I_INVALID_HID};
    if (array->dataset < 0 || !find_shape(array->dataset, &array->layout))
        return juml_hdf5_fail("open", title);
    JUML_TRY(juml_stamp_take(path, &array->stamp));
    return juml_format(&array->name, "%s", name);
}

static void close_file(juml_hdf5_array *array)
{
    juml_hdf5_close(&array->dataset);
    juml_hdf5_close(&array->file);
    array->dataset = array->file = H5I_INVALID_HID;
    kept_open -= array->cache_bytes > 0;
    juml_store_unclaim(array->context, array->cache_bytes);
    array->cache_bytes = 0;
}

void juml_hdf5_array_clear(juml_hdf5_array *array)
{
    if (!array->context)
        return;
    close_file(array);
    juml_stage_clear(&array->stage);
    juml_hdf5_close(&array->memory_type);
    free(array->name);
    free(array->stamp.path);
    free(array->plain.path);
    *array = (juml_hdf5_array){0};
}

/* H5Dget_offset() alone does not tell: after a user block it has an offset for values never written. A file
 * that the application is writing will not do either, since HDF5 may still hold its latest values back. */
int64_t juml_hdf5_locate(hid_t dataset, hid_t memory_type, int64_t cells)
{
    JUML_SCOPED_ID creation = H5Dget_create_plist(dataset);
    JUML_SCOPED_ID stored = H5Dget_type(dataset);
    JUML_SCOPED_ID file = H5Iget_file_id(dataset);
    JUML_SCOPED_ID access = H5Fget_access_plist(file);
    const haddr_t address = H5Dget_offset(dataset);
    unsigned mode = 0;
    const bool is_plain = H5Pget_layout(creation) == H5D_CONTIGUOUS && H5Pget_external_count(creation) == 0 &&
                          H5Dget_storage_size(dataset) == (hsize_t)cells * H5Tget_size(memory_type) &&
                          H5Tdetect_class(stored, H5T_STRING) == 0 && H5Tequal(stored, memory_type) > 0 &&
                          address <= INT64_MAX / 2 && H5Fget_intent(file, &mode) >= 0 &&
                          mode == H5F_ACC_RDONLY && H5Pget_driver(access) == H5FD_SEC2;
    return is_plain ? (int64_t)address : -1;
}

juml_status juml_hdf5_array_rest(juml_hdf5_array *array)
{
    char path[PATH_MAX] = ""; /* a link may have led to another file */
    array->plain_offset =
        juml_hdf5_locate(array->dataset, array->memory_type, juml_layout_cells(&array->layout, false));
    const bool is_plain = array->plain_offset >= 0 && juml_layout_is_in_order(&array->layout) &&
                          H5Fget_name(array->dataset, path, sizeof path) > 0;
    close_file(array);
    return is_plain ? juml_stamp_take(path, &array->plain) : JUML_OK;
}

/* One read needs no cache. A caller that reads in steps comes back to the chunks that hold its last row, so
 * those across the first axis of the rows are then kept, and the file with them, if there is memory to spare.
 */
static void plan_cache(juml_hdf5_array *array, hid_t access)
{
    const juml_layout *layout = &array->layout;
    const int along = juml_is_feature_axis(layout, 0) ? 1 : 0;
    double bytes = (double)layout->cell_size;
    for (int axis = 0; axis < layout->axes; axis++)
        bytes *= (double)(axis == along ? layout->chunk[axis]
                                        : juml_round_up(layout->shape[axis], layout->chunk[axis]));
    if (kept_open < MOST_KEPT_OPEN && juml_store_claim(array->context, bytes)) {
        array->cache_bytes = (int64_t)bytes;
        kept_open++;
        H5Pset_chunk_cache(access, CACHE_SLOTS, (size_t)bytes, 0);
    }
}

/* The shape is checked too, since a link may lead to another file, which can change by itself. */
static juml_status reopen_file(juml_hdf5_array *array, bool in_steps)
{
    JUML_TRY(juml_stamp_check(&array->stamp, array->title));
    array->file = juml_hdf5_open(array->stamp.path, H5F_ACC_RDONLY, array->title);
    if (array->file < 0)
        return JUML_ERROR_FILE;
    JUML_SCOPED_ID access = H5Pcreate(H5P_DATASET_ACCESS);
    if (in_steps && array->layout.chunk[0] > 0)
        plan_cache(array, access);
    array->dataset = H5Dopen2(array->file, array->name, access);
    juml_layout now = {0};
    if (array->dataset < 0 || !find_shape(array->dataset, &now))
        return juml_hdf5_fail("open", array->title);
    return now.axes == array->layout.axes && memcmp(now.shape, array->layout.shape, sizeof now.shape) == 0
               ? JUML_OK
               : juml_stamp_broken(array->title);
}

/* --- Reading --- */

static juml_status read_hyperslab(void *user, const juml_box *box, void *cells)
{
    const juml_hdf5_array *array = user;
    hsize_t start[H5S_MAX_RANK] = {0}, count[H5S_MAX_RANK] = {0};
    size_t bytes = (size_t)array->layout.cell_size;
    for (int axis = 0; axis < array->layout.axes; axis++) {
        start[axis] = (hsize_t)box->start[axis];
        count[axis] = (hsize_t)box->count[axis];
        bytes *= count[axis];
    }
    memset(cells, 0, bytes); /* HDF5 may leave cells that were never written as they are */
    JUML_SCOPED_ID in_memory = H5Screate_simple(array->layout.axes, count, NULL);
    JUML_SCOPED_ID in_file = H5Dget_space(array->dataset);
    if (H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL) < 0 ||
        H5Dread(array->dataset, array->memory_type, in_memory, in_file, H5P_DEFAULT, cells) < 0)
        return juml_hdf5_fail("read", array->title);
    return JUML_OK;
}

juml_status juml_hdf5_read_rows(juml_hdf5_array *array, int64_t first, int64_t rows, void *out)
{
    if (rows == 0)
        return JUML_OK;
    const int64_t row_cells = juml_layout_cells(&array->layout, true),
                  row_size = row_cells * array->layout.cell_size;
    if (array->plain.path)
        return juml_stamp_read(&array->plain, array->title, array->context->threads,
                               array->plain_offset + first * row_size, rows * row_size, out);
    JUML_HDF5_QUIETLY;
    const bool was_open = array->file >= 0 && array->cache_bytes == 0; /* and has not been put to rest */
    juml_status status = array->file >= 0 ? JUML_OK
                                          : reopen_file(array, first > 0 && first == array->read_to &&
                                                                   !array->stage.copy.layout);
    array->read_to = first + rows;
    if (status == JUML_OK)
        status = array->source && array->cache_bytes == 0
                     ? juml_stage_read(&array->stage, array->source, &array->layout, first, rows,
                                       read_hyperslab, array, out)
                     : juml_layout_read(&array->layout, first, rows, read_hyperslab, array, out);
    const bool has_more =
        status == JUML_OK && array->read_to * row_cells < juml_layout_cells(&array->layout, false);
    if (!was_open && !(has_more && array->cache_bytes > 0))
        close_file(array);
    return status;
}
