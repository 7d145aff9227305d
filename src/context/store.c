#include "context/store.h"

#include "base/faults.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#ifndef MADV_POPULATE_READ /* Linux has them since 5.14, and says EINVAL before */
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#endif

enum { LEAST_STEP = 4 << 10, LARGEST_FOLIO = 2 << 20 };

/* --- The budget --- */

bool juml_store_fits(const juml_context *context, double bytes)
{
    return bytes == 0 || (double)context->held + bytes <= 0.75 * (double)context->memory;
}

int64_t juml_store_step(const juml_context *context)
{
    return juml_max((context->memory - context->held) / 4, LEAST_STEP);
}

bool juml_store_claim(juml_context *context, double bytes)
{
    const bool spares = bytes <= (double)(context->memory - context->held) / 4;
    context->held += spares ? (int64_t)bytes : 0;
    return spares;
}

void juml_store_unclaim(juml_context *context, int64_t bytes)
{
    context->held -= bytes;
}

/* --- Scratch files --- */

/* A folder that lies in memory itself would help nobody, unless the user insists on it. */
static const char *scratch_folder(void)
{
    const char *chosen = secure_getenv("JUML_SCRATCH");
    if (chosen && *chosen)
        return chosen;
    const char *const usual[] = {secure_getenv("TMPDIR"), "/tmp", "/var/tmp"};
    for (int i = 0; i < JUML_LENGTH(usual); i++) {
        struct statfs facts;
        if (usual[i] && access(usual[i], W_OK) == 0 && statfs(usual[i], &facts) == 0 &&
            facts.f_type != TMPFS_MAGIC && facts.f_type != RAMFS_MAGIC)
            return usual[i];
    }
    return ".";
}

static double free_bytes(const char *folder)
{
    struct statfs facts;
    return statfs(folder, &facts) == 0 ? (double)facts.f_bavail * (double)facts.f_bsize : 0;
}

bool juml_store_has_scratch(const juml_context *context, double bytes)
{
    const char *folder = scratch_folder();
    return access(folder, W_OK) == 0 && 2 * bytes * context->host.ranks <= free_bytes(folder);
}

/* A mapping has no way to report a full disk, so the space is set aside at once. */
int juml_store_open_scratch(double bytes)
{
    const char *folder = scratch_folder();
    char path[PATH_MAX];
    errno = ENAMETOOLONG;
    const int file = snprintf(path, sizeof path, "%s/juml-scratch-XXXXXX", folder) < PATH_MAX
                         ? mkostemp(path, O_CLOEXEC)
                         : -1;
    if (file < 0)
        return -1;
    unlink(path);
    int error = bytes > free_bytes(folder) ? ENOSPC : EINTR;
    while (error == EINTR)
        error = posix_fallocate(file, 0, (off_t)bytes);
    if (!error)
        return file;
    close(file);
    errno = error;
    return -1;
}

/* Returns an errno. */
static int map_scratch(double bytes, void **host)
{
    const int file = juml_store_open_scratch(bytes);
    if (file < 0)
        return errno;
    *host = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    const int error = *host == MAP_FAILED ? errno : 0;
    close(file);
    return error;
}

/* --- Arrays --- */

juml_array juml_array_adopt(juml_context *context, void *host, int64_t bytes)
{
    context->held += bytes;
    return (juml_array){.host = host, .bytes = bytes, .place = JUML_IN_MEMORY};
}

juml_status juml_array_create(juml_context *context, int64_t rows, int64_t row_size, const char *what,
                              juml_array *array)
{
    const double bytes = (double)rows * (double)row_size;
    void *host = NULL;
    if (juml_store_fits(context, bytes)) {
        if (!(host = juml_allocate(rows, (size_t)row_size)))
            return JUML_ERROR_MEMORY;
        *array = juml_array_adopt(context, host, rows * row_size);
        return JUML_OK;
    }
    const char *folder = scratch_folder();
    const int error = juml_allocation_is_to_fail() ? ENOMEM : map_scratch(bytes, &host);
    if (error)
        return juml_fail(
            JUML_ERROR_MEMORY,
            "%s would take %s on rank %d, whose memory limit is %s, and cannot go to a scratch "
            "file in %s (%s); set JUML_SCRATCH to a folder with room, or use more memory or ranks",
            what, juml_spell_bytes(bytes).text, context->comm.rank,
            juml_spell_bytes((double)context->memory).text, folder, strerror(error));
    *array = (juml_array){.host = host, .bytes = rows * row_size, .place = JUML_IN_SCRATCH};
    (void)madvise(host, (size_t)array->bytes, MADV_SEQUENTIAL); /* so that the kernel reads ahead */
    return JUML_OK;
}

void juml_array_destroy(juml_context *context, juml_array *array)
{
    context->device->kernels->release(context->device, array);
    if (array->place == JUML_IN_SCRATCH)
        munmap(array->host, (size_t)array->bytes);
    if (array->place == JUML_IN_MEMORY) {
        free(array->host);
        context->held -= array->bytes;
    }
    *array = (juml_array){0};
}

/* Returns an errno. */
static int advise(const juml_array *array, int64_t from, int64_t to, int advice)
{
    from = juml_max(from - from % sysconf(_SC_PAGESIZE), 0);
    to = juml_min(to, array->bytes);
    if (array->place != JUML_IN_SCRATCH || to <= from)
        return 0;
    return madvise((char *)array->host + from, (size_t)(to - from), advice) == 0 ? 0 : errno;
}

/* Populating is quicker than a fault for each page, and turns the SIGBUS of a failing disk into an error. */
juml_status juml_array_page_in(const juml_array *array, int64_t offset, int64_t bytes, bool to_write)
{
    const int error =
        advise(array, offset, offset + bytes, to_write ? MADV_POPULATE_WRITE : MADV_POPULATE_READ);
    if (error == EFAULT || error == EHWPOISON)
        return juml_fail(JUML_ERROR_FILE,
                         "the disk of the scratch files in %s has failed or is full; set JUML_SCRATCH to "
                         "another folder",
                         scratch_folder());
    return JUML_OK;
}

/* The kernel maps the neighbours of a page along with it. */
void juml_array_page_out(const juml_array *array, int64_t offset, int64_t bytes)
{
    advise(array, offset - offset % LARGEST_FOLIO - LARGEST_FOLIO, offset + bytes + LARGEST_FOLIO,
           MADV_DONTNEED);
}
