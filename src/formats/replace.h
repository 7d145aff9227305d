/* Writing a file so that a failure, or a kill, leaves what was there.
 *
 * All ranks write their own byte ranges of a draft beside the target, and rank 0 renames it once all have
 * synced. These are plain POSIX calls, so each one's failure is local and can be agreed on; inside a
 * collective call of MPI-IO or HDF5, a rank that finds the disk full would leave the others waiting. */
#ifndef JUML_FORMATS_REPLACE_H
#define JUML_FORMATS_REPLACE_H

#include "comm/comm.h"

#include <limits.h>

typedef struct juml_draft {
    const char *name;      /* the target as the user gave it */
    char target[PATH_MAX]; /* on rank 0, with links followed */
    char path[PATH_MAX];   /* of the draft; empty if there is none */
    int descriptor;        /* -1 until this rank writes */
    bool is_shared;        /* all ranks have begun it, and so will end it */
} juml_draft;

/* COLLECTIVE. Makes an empty draft. juml_draft_end() must follow, whatever this returns. */
juml_status juml_draft_begin(const juml_comm *comm, const char *path, juml_draft *draft);

/* Local. Copies the target into the draft. */
juml_status juml_draft_copy_target(juml_draft *draft);

/* Local. Makes the draft at least `size` bytes long, with the disk space set aside. */
juml_status juml_draft_reserve(juml_draft *draft, int64_t size);

/* Local. */
juml_status juml_draft_write(juml_draft *draft, int64_t offset, const void *bytes, int64_t size);

/* Local. Ends this rank's writing, and passes on `status` or a failure to sync. */
juml_status juml_draft_close(juml_draft *draft, juml_status status);

/* COLLECTIVE. Agrees on `status`; the draft then takes the target's place, or is removed. */
juml_status juml_draft_end(const juml_comm *comm, juml_draft *draft, juml_status status);

/* COLLECTIVE. Tries whether every rank could write a draft, and says whether the target exists. */
juml_status juml_draft_check(const juml_comm *comm, const char *path, bool *exists);

#endif
