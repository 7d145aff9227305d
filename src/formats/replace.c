#include "formats/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static juml_status cannot_write(const juml_draft *draft, int error)
{
    return juml_fail(JUML_ERROR_FILE, "cannot write %s: %s", draft->name,
                     error == ENOENT ? "its folder does not exist" : strerror(error));
}

/* An existing target lends the draft its permissions. Renaming would get round them, so they are checked
 * here. */
static juml_status create(juml_draft *draft)
{
    struct stat old;
    const bool exists = stat(draft->name, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return juml_fail(JUML_ERROR_FILE, "cannot write %s: it is not a regular file", draft->name);
    if (exists && (access(draft->name, W_OK) != 0 || !realpath(draft->name, draft->target)))
        return cannot_write(draft, errno);
    if (!*draft->name || (!exists && snprintf(draft->target, PATH_MAX, "%s", draft->name) >= PATH_MAX))
        return cannot_write(draft, *draft->name ? ENAMETOOLONG : EINVAL);

    char path[PATH_MAX];
    for (int attempt = 0; draft->descriptor < 0; attempt++) {
        if (snprintf(path, sizeof path, "%s.%d-%d.part", draft->target, (int)getpid(), attempt) >= PATH_MAX)
            return cannot_write(draft, ENAMETOOLONG);
        draft->descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
        if (draft->descriptor < 0 && errno != EEXIST)
            return cannot_write(draft, errno);
    }
    memcpy(draft->path, path, sizeof path);
    if (exists) { /* some file systems have no owners or modes, and only root may give a file away */
        (void)!fchown(draft->descriptor, geteuid() == 0 ? old.st_uid : (uid_t)-1, old.st_gid);
        (void)fchmod(draft->descriptor, old.st_mode & 0777);
    }
    return JUML_OK;
}

juml_status juml_draft_begin(const juml_comm *comm, const char *path, juml_draft *draft)
{
    *draft = (juml_draft){.name = path, .descriptor = -1};
    if (comm->rank == 0)
        JUML_TRY(create(draft));
    JUML_TRY(juml_comm_broadcast(comm, draft->path, sizeof draft->path, 0));
    draft->is_shared = true;
    return JUML_OK;
}

static juml_status open_draft(juml_draft *draft)
{
    if (draft->descriptor < 0)
        draft->descriptor = open(draft->path, O_WRONLY | O_CLOEXEC);
    if (draft->descriptor < 0 && errno == ENOENT)
        return juml_fail(JUML_ERROR_FILE, "cannot write %s: its folder is not shared by all ranks",
                         draft->name);
    return draft->descriptor < 0 ? cannot_write(draft, errno) : JUML_OK;
}

juml_status juml_draft_copy_target(juml_draft *draft)
{
    const int old = open(draft->target, O_RDONLY | O_CLOEXEC);
    if (old < 0)
        return cannot_write(draft, errno);
    ssize_t copied = 0;
    do
        copied = sendfile(draft->descriptor, old, NULL, 1 << 30);
    while (copied > 0 || (copied < 0 && errno == EINTR));
    const int error = errno;
    close(old);
    return copied < 0 ? cannot_write(draft, error) : JUML_OK;
}

juml_status juml_draft_reserve(juml_draft *draft, int64_t size)
{
    JUML_TRY(open_draft(draft));
    int error = EINTR;
    while (error == EINTR)
        error = size > 0 ? posix_fallocate(draft->descriptor, 0, size) : 0;
    return error ? cannot_write(draft, error) : JUML_OK;
}

juml_status juml_draft_write(juml_draft *draft, int64_t offset, const void *bytes, int64_t size)
{
    for (int64_t done = 0; done < size;) {
        JUML_TRY(open_draft(draft));
        const ssize_t written =
            pwrite(draft->descriptor, (const char *)bytes + done, (size_t)(size - done), offset + done);
        if (written < 0 && errno != EINTR)
            return cannot_write(draft, errno);
        done += written > 0 ? written : 0;
    }
    return JUML_OK;
}

/* A network file system may report a full disk only now. */
juml_status juml_draft_close(juml_draft *draft, juml_status status)
{
    if (draft->descriptor < 0)
        return status;
    if (status == JUML_OK && fsync(draft->descriptor) != 0)
        status = cannot_write(draft, errno);
    if (close(draft->descriptor) != 0 && status == JUML_OK)
        status = cannot_write(draft, errno);
    draft->descriptor = -1;
    return status;
}

/* The others wait, since a launcher kills rank 0 as soon as one of them exits with the failure. */
static void discard(const juml_comm *comm, const juml_draft *draft)
{
    if (comm->rank == 0 && *draft->path)
        unlink(draft->path);
    if (draft->is_shared)
        MPI_Barrier(comm->mpi);
}

juml_status juml_draft_end(const juml_comm *comm, juml_draft *draft, juml_status status)
{
    status = juml_comm_agree(comm, juml_draft_close(draft, status));
    if (comm->rank == 0 && status == JUML_OK && rename(draft->path, draft->target) != 0)
        status = cannot_write(draft, errno);
    status = juml_comm_agree(comm, status);
    if (status != JUML_OK)
        discard(comm, draft);
    return status;
}

juml_status juml_draft_check(const juml_comm *comm, const char *path, bool *exists)
{
    juml_draft draft;
    juml_status status = juml_draft_begin(comm, path, &draft);
    if (status == JUML_OK)
        status = open_draft(&draft);
    status = juml_comm_agree(comm, juml_draft_close(&draft, status));
    discard(comm, &draft);
    JUML_TRY(status);
    *exists = access(path, F_OK) == 0;
    return juml_comm_broadcast(comm, exists, sizeof *exists, 0);
}
