#include "formats/stamp.h"

#include "base/integers.h"
#include "formats/format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { LEAST_PER_THREAD = 1 << 20 };

static juml_status cannot_open(const char *name)
{
    return juml_fail(JUML_ERROR_FILE, "cannot open %s: %s", name, strerror(errno));
}

juml_status juml_stamp_take(const char *path, juml_stamp *stamp)
{
    if (stat(path, &stamp->facts) != 0)
        return cannot_open(path);
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    const juml_status status =
        juml_format(&stamp->path, "%s%s%s", folder ? folder : "", folder ? "/" : "", path);
    free(folder);
    return status;
}

juml_status juml_stamp_broken(const char *name)
{
    return juml_fail(JUML_ERROR_FILE,
                     "cannot read %s: the file has changed since it was opened; open it again", name);
}

juml_status juml_stamp_check(const juml_stamp *stamp, const char *name)
{
    const struct stat *then = &stamp->facts;
    struct stat now;
    if (stat(stamp->path, &now) != 0)
        return cannot_open(name);
    if (now.st_ino == then->st_ino && now.st_size < then->st_size)
        return juml_fail(JUML_ERROR_FILE, "cannot read %s: the file has been truncated since it was opened",
                         name);
    return now.st_ino == then->st_ino && now.st_size == then->st_size &&
                   now.st_mtim.tv_sec == then->st_mtim.tv_sec && now.st_mtim.tv_nsec == then->st_mtim.tv_nsec
               ? JUML_OK
               : juml_stamp_broken(name);
}

juml_status juml_stamp_open(const juml_stamp *stamp, const char *name, int *descriptor)
{
    JUML_TRY(juml_stamp_check(stamp, name));
    *descriptor = open(stamp->path, O_RDONLY | O_CLOEXEC);
    return *descriptor < 0 ? cannot_open(name) : JUML_OK;
}

/* Returns an errno, which is ENODATA if the file ends first. */
static int read_range(int descriptor, int64_t offset, int64_t size, char *out)
{
    for (int64_t done = 0; done < size;) {
        const ssize_t got = pread(descriptor, out + done, (size_t)(size - done), offset + done);
        if (got == 0 || (got < 0 && errno != EINTR))
            return got == 0 ? ENODATA : errno;
        done += juml_max(got, 0);
    }
    return 0;
}

juml_status juml_read_bytes(int descriptor, const char *name, int threads, int64_t offset, int64_t size,
                            void *out)
{
    threads = (int)juml_max(juml_min(threads, size / LEAST_PER_THREAD), 1);
    int error = 0;
#pragma omp parallel for num_threads(threads) schedule(static, 1) reduction(max : error)
    for (int thread = 0; thread < threads; thread++) {
        const int64_t from = juml_cut(size, threads, thread), to = juml_cut(size, threads, thread + 1);
        error = (int)juml_max(error, read_range(descriptor, offset + from, to - from, (char *)out + from));
    }
    if (error)
        return juml_fail(JUML_ERROR_FILE, "cannot read %s: %s", name,
                         error == ENODATA ? "the file is truncated; copy it again" : strerror(error));
    return JUML_OK;
}

juml_status juml_stamp_read(const juml_stamp *stamp, const char *name, int threads, int64_t offset,
                            int64_t size, void *out)
{
    int descriptor = -1;
    JUML_TRY(juml_stamp_open(stamp, name, &descriptor));
    const juml_status status = juml_read_bytes(descriptor, name, threads, offset, size, out);
    close(descriptor);
    return status;
}
