#include "formats/hdf5/library.h"

#include "base/memory.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void juml_hdf5_close(const hid_t *id)
{
    if (*id >= 0)
        H5Idec_ref(*id);
}

/* --- Errors --- */

/* HDF5 loses some memory over a damaged file, and then complains as it shuts down unless printing is off. It
 * shuts down at MPI_Finalize() or at exit, whose hooks both run last first. */
static void silence_for_good(void)
{
    static atomic_flag done = ATOMIC_FLAG_INIT; /* a second call would start HDF5 again */
    if (!atomic_flag_test_and_set(&done))
        H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

static int silence_at_finalize(MPI_Comm comm, int key, void *value, void *user)
{
    (void)comm, (void)key, (void)value, (void)user;
    silence_for_good();
    return MPI_SUCCESS;
}

static void hook_shutdown(void)
{
    int key = MPI_KEYVAL_INVALID;
    H5open();
    (void)atexit(silence_for_good);
    if (MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, silence_at_finalize, &key, NULL) == MPI_SUCCESS) {
        MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
        MPI_Comm_free_keyval(&key);
    }
}

juml_hdf5_printer juml_hdf5_silence(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, hook_shutdown);
    juml_hdf5_printer printer = {.is_v2 = 1};
#ifndef H5_NO_DEPRECATED_SYMBOLS
    if (H5Eauto_is_v2(H5E_DEFAULT, &printer.is_v2) >= 0 && !printer.is_v2) {
        H5E_auto1_t function = NULL;
        H5Eget_auto1(&function, &printer.user);
        H5Eset_auto1(NULL, NULL);
        printer.function = (void (*)(void))function;
        return printer;
    }
#endif
    H5E_auto2_t function = NULL;
    H5Eget_auto2(H5E_DEFAULT, &function, &printer.user);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    printer.function = (void (*)(void))function;
    return printer;
}

void juml_hdf5_restore(const juml_hdf5_printer *printer)
{
    H5Eclear2(H5E_DEFAULT);
    if (printer->is_v2)
        H5Eset_auto2(H5E_DEFAULT, (H5E_auto2_t)printer->function, printer->user);
#ifndef H5_NO_DEPRECATED_SYMBOLS
    else
        H5Eset_auto1((H5E_auto1_t)printer->function, printer->user);
#endif
}

typedef struct reason {
    char text[200];
} reason;

static herr_t note_cause(unsigned depth, const H5E_error2_t *error, void *user)
{
    reason *cause = user;
    if (depth > 0 || !error->desc)
        return 0;
    if (error->min_num == H5E_TRUNCATED)
        *cause = (reason){"the file is truncated; copy it again"};
    else
        (void)snprintf(cause->text, sizeof cause->text, "HDF5 reports \"%.*s\"",
                       (int)strcspn(error->desc, "\n"), error->desc);
    return 0;
}

juml_status juml_hdf5_fail(const char *verb, const char *name)
{
    reason cause = {"HDF5 gives no reason"};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_cause, &cause);
    return juml_fail(JUML_ERROR_FILE, "cannot %s %s: %s", verb, name, cause.text);
}

/* --- Files --- */

bool juml_hdf5_has_signature(const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    char bytes[8];
    bool found = false;
    for (off_t at = 0; !found && pread(file, bytes, sizeof bytes, at) == sizeof bytes; at = at ? 2 * at : 512)
        found = memcmp(bytes, "\211HDF\r\n\032\n", sizeof bytes) == 0;
    close(file);
    return found;
}

/* Cluster file systems often lack locks, and a save needs none since it never changes a file in place. */
static herr_t turn_locks_off(hid_t access)
{
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
    return H5Pset_file_locking(access, false, true);
#else
    return access < 0 ? -1 : 0;
#endif
}

/* The layout of HDF5 1.8 is the first with checksums on its metadata and with attributes of any size. */
static herr_t choose_layout(hid_t access)
{
    return H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_LATEST);
}

hid_t juml_hdf5_open(const char *path, unsigned mode, const char *name)
{
    JUML_SCOPED_ID access = H5Pcreate(H5P_FILE_ACCESS);
    hid_t file = H5I_INVALID_HID;
    if (H5Pset_fapl_sec2(access) >= 0 && choose_layout(access) >= 0 && turn_locks_off(access) >= 0)
        file = H5Fopen(path, mode, access);
    if (file < 0)
        juml_hdf5_fail("open", name);
    if (file < 0 && mode == H5F_ACC_RDONLY) /* if the application has it open, HDF5 insists on its settings */
        file = H5Fopen(path, mode, H5P_DEFAULT);
    return file;
}

/* --- Files in memory --- */

static const char no_file[] = "/dev/null/image"; /* HDF5 wants a name, and looks for it on disk */

enum { IMAGE_STEP = 1 << 16 };

hid_t juml_hdf5_open_image(const void *bytes, int64_t size, const char *name)
{
    JUML_SCOPED_ID access = H5Pcreate(H5P_FILE_ACCESS);
    hid_t file = H5I_INVALID_HID;
    if (H5Pset_fapl_core(access, IMAGE_STEP, false) >= 0 &&
        H5Pset_file_image(access, (void *)bytes, (size_t)size) >= 0)
        file = H5Fopen(no_file, H5F_ACC_RDONLY, access);
    if (file < 0)
        juml_hdf5_fail("open", name);
    return file;
}

static void *resize_image(void *bytes, size_t size, H5FD_file_image_op_t occasion, void *kept)
{
    (void)occasion, (void)kept;
    return realloc(bytes, size);
}

static herr_t keep_image(void *bytes, H5FD_file_image_op_t occasion, void *kept)
{
    (void)occasion;
    *(void **)kept = bytes;
    return 0;
}

static void *share(void *kept)
{
    return kept;
}

static herr_t let_go(void *kept)
{
    (void)kept;
    return 0;
}

/* Closing the file leaves its bytes in `*kept`. Those from H5Fget_file_image() have a wrong checksum in 1.10.
 */
static hid_t create_image(void **kept)
{
    H5FD_file_image_callbacks_t callbacks = {.image_realloc = resize_image,
                                             .image_free = keep_image,
                                             .udata_copy = share,
                                             .udata_free = let_go,
                                             .udata = kept};
    JUML_SCOPED_ID access = H5Pcreate(H5P_FILE_ACCESS);
    JUML_SCOPED_ID creation = H5Pcreate(H5P_FILE_CREATE);
    if (H5Pset_fapl_core(access, IMAGE_STEP, false) < 0 || choose_layout(access) < 0 ||
        H5Pset_file_image_callbacks(access, &callbacks) < 0 || H5Pset_obj_track_times(creation, false) < 0)
        return H5I_INVALID_HID;
    if (H5Pset_meta_block_size(access, 0) < 0 || H5Pset_small_data_block_size(access, 0) < 0) /* no slack */
        return H5I_INVALID_HID;
    return H5Fcreate(no_file, H5F_ACC_EXCL, creation, access);
}

static juml_status build_image(const char *name, juml_hdf5_filler *fill, const void *user, void **bytes,
                               int64_t *size)
{
    JUML_SCOPED_ID file = create_image(bytes);
    if (file < 0)
        return juml_hdf5_fail("write", name);
    if (fill)
        JUML_TRY(fill(file, name, user));
    *size = H5Fflush(file, H5F_SCOPE_LOCAL) < 0 ? -1 : H5Fget_file_image(file, NULL, 0);
    return *size < 0 ? juml_hdf5_fail("write", name) : JUML_OK;
}

juml_status juml_hdf5_make_image(const char *name, juml_hdf5_filler *fill, const void *user, void **bytes,
                                 int64_t *size)
{
    *bytes = NULL;
    juml_status status = build_image(name, fill, user, bytes, size);
    if (status == JUML_OK && !*bytes)
        status = juml_hdf5_fail("write", name);
    if (status != JUML_OK) {
        free(*bytes);
        *bytes = NULL;
    }
    return status;
}

juml_status juml_hdf5_write_image(juml_draft *draft, juml_hdf5_filler *fill, const void *user)
{
    void *bytes = NULL;
    int64_t size = 0;
    JUML_TRY(juml_hdf5_make_image(draft->name, fill, user, &bytes, &size));
    const juml_status status = juml_draft_write(draft, 0, bytes, size);
    free(bytes);
    return status;
}

/* --- Objects --- */

static herr_t refuse_link(const char *parent_file, const char *parent_group, const char *file,
                          const char *object, unsigned *mode, hid_t access, void *user)
{
    (void)parent_file, (void)parent_group, (void)file, (void)object, (void)mode, (void)access, (void)user;
    return -1;
}

hid_t juml_hdf5_open_inside(hid_t parent, const char *name)
{
    JUML_SCOPED_ID access = H5Pcreate(H5P_LINK_ACCESS);
    return H5Pset_elink_cb(access, refuse_link, NULL) < 0 ? H5I_INVALID_HID : H5Oopen(parent, name, access);
}

hid_t juml_hdf5_create_group(hid_t parent, const char *name)
{
    JUML_SCOPED_ID creation = H5Pcreate(H5P_GROUP_CREATE);
    if (H5Pset_obj_track_times(creation, false) < 0)
        return H5I_INVALID_HID;
    return H5Gcreate2(parent, name, H5P_DEFAULT, creation, H5P_DEFAULT);
}

hid_t juml_hdf5_create_dataset(hid_t parent, const char *name, hid_t type, hid_t space)
{
    JUML_SCOPED_ID creation = H5Pcreate(H5P_DATASET_CREATE);
    if (H5Pset_obj_track_times(creation, false) < 0 ||
        H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY) < 0 ||
        H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER) < 0)
        return H5I_INVALID_HID;
    return H5Dcreate2(parent, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
}

hid_t juml_hdf5_native(juml_type type)
{
    const hid_t types[] = {[JUML_FLOAT64] = H5T_NATIVE_DOUBLE, [JUML_FLOAT32] = H5T_NATIVE_FLOAT,
                           [JUML_INT8] = H5T_NATIVE_INT8,      [JUML_UINT8] = H5T_NATIVE_UINT8,
                           [JUML_INT16] = H5T_NATIVE_INT16,    [JUML_UINT16] = H5T_NATIVE_UINT16,
                           [JUML_INT32] = H5T_NATIVE_INT32,    [JUML_UINT32] = H5T_NATIVE_UINT32,
                           [JUML_INT64] = H5T_NATIVE_INT64,    [JUML_UINT64] = H5T_NATIVE_UINT64};
    return types[type];
}
