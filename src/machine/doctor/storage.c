/* Whether all ranks can write one file in the working directory: each for itself, as juml does, and by
 * MPI-IO. */
#include "machine/doctor/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Neighbours' parts share a page, which is where a file system that caches whole pages loses writes. */
enum { PART = 1000 };

static const char *file_system(void)
{
    static const struct {
        uint32_t magic;
        const char *name;
    } known[] = {{0x0bd00bd0, "lustre"}, {0x47504653, "gpfs"},  {0x19830326, "beegfs"}, {0x00c36400, "ceph"},
                 {0x6969, "nfs"},        {0x65735546, "fuse"},  {0xef53, "ext"},        {0x58465342, "xfs"},
                 {0x9123683e, "btrfs"},  {0x01021994, "tmpfs"}, {0x794c7630, "overlay"}};
    struct statfs facts = {0};
    (void)statfs(".", &facts);
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].magic == (uint32_t)facts.f_type)
            return known[i].name;
    return "other";
}

static const void *part_of(const probe *self, int rank, int pass)
{
    return memset(self->outgoing, (2 * rank + pass) % 255 + 1, PART);
}

static juml_status on_all_ranks(const probe *self, bool outcome, double *all)
{
    *all = outcome;
    return juml_comm_allreduce(self->comm, all, 1, MPI_DOUBLE, MPI_MIN);
}

/* Each rank reads the next one's part, once all have closed the file. */
static juml_status check(const probe *self, const char *path, int pass, bool is_written, double *intact)
{
    const int next = (self->comm->rank + 1) % self->comm->size;
    JUML_TRY(juml_probe_barrier(self->comm));
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const bool is_read = file >= 0 && pread(file, self->incoming, PART, (off_t)next * PART) == PART;
    if (file >= 0)
        (void)close(file);
    return on_all_ranks(
        self, is_written && is_read && !memcmp(self->incoming, part_of(self, next, pass), PART), intact);
}

static juml_status write_apart(const probe *self, const char *path, double *is_shared, double *intact)
{
    const int rank = self->comm->rank, file = open(path, O_WRONLY | O_CLOEXEC);
    const juml_status status = on_all_ranks(self, file >= 0, is_shared);
    bool is_written = file >= 0 && pwrite(file, part_of(self, rank, 0), PART, (off_t)rank * PART) == PART;
    is_written &= file >= 0 && close(file) == 0;
    JUML_TRY(status);
    return check(self, path, 0, is_written, intact);
}

static juml_status write_together(const probe *self, const char *path, double *intact)
{
    const int rank = self->comm->rank;
    MPI_File file = MPI_FILE_NULL;
    const int code = MPI_File_open(self->comm->mpi, path, MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    JUML_TRY(on_all_ranks(self, code == MPI_SUCCESS, intact));
    if (!*intact)
        return JUML_OK;
    bool is_written = MPI_File_write_at_all(file, (MPI_Offset)rank * PART, part_of(self, rank, 1), PART,
                                            MPI_BYTE, MPI_STATUS_IGNORE) == MPI_SUCCESS;
    is_written &= MPI_File_close(&file) == MPI_SUCCESS;
    return check(self, path, 1, is_written, intact);
}

typedef struct test_file {
    char path[32];
    int error;
} test_file;

static juml_status examine(probe *self, test_file *made)
{
    double is_shared = NAN, apart = NAN, together = NAN;
    JUML_TRY(juml_comm_broadcast(self->comm, made, sizeof *made, 0));
    if (!made->error)
        JUML_TRY(write_apart(self, made->path, &is_shared, &apart));
    /* Where a plain write fails, a rank might fail inside the collective one, and leave the others there. */
    if (apart == 1 && self->comm->size > 1)
        JUML_TRY(write_together(self, made->path, &together));
    juml_probe_number(self, "value", JUML_FACT_SWITCH, apart);
    juml_probe_word(self, "file_system", file_system());
    juml_probe_number(self, "shared", JUML_FACT_SWITCH, is_shared);
    juml_probe_number(self, "mpi_io", JUML_FACT_SWITCH, together);
    if (made->error)
        juml_probe_say(
            self, "No file can be made in the working directory (%s); run this where the job will write.",
            strerror(made->error));
    else if (!is_shared)
        juml_probe_say(self, "Not all ranks see the working directory's files, so put inputs and outputs on "
                             "a file system that they share.");
    else if (!apart)
        juml_probe_say(self, "Parts of a file that several ranks write in the working directory get lost, so "
                             "write elsewhere.");
    else
        juml_probe_say(self, "All ranks can write their parts of one file in the working directory%s.",
                       together != 0 ? "" : ", but not through MPI-IO");
    return JUML_OK;
}

juml_status juml_probe_parallel_io(probe *self)
{
    test_file made = {.path = ".juml-doctor-XXXXXX"};
    const int file = self->comm->rank == 0 ? mkostemp(made.path, O_CLOEXEC) : -1;
    made.error = file < 0 ? errno : 0;
    if (file >= 0)
        (void)close(file);
    const juml_status status = examine(self, &made);
    if (file >= 0)
        (void)unlink(made.path);
    return status;
}
