/* The folder that each test may write in. It is kept if the test fails. */
#include "testing.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct path {
    struct path *next;
    char text[];
} path;

static char folder[PATH_MAX];
static path *paths;

static bool is_first_rank(void)
{
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank == 0;
}

static const char *parent_folder(void)
{
    const char *parent = getenv("JUML_TEST_SCRATCH");
    if (!parent)
        parent = getenv("TMPDIR");
    return parent ? parent : "/tmp";
}

void juml_test_scratch_open(void)
{
    (void)snprintf(folder, sizeof folder, "%s/juml-test-XXXXXX", parent_folder());
    if (is_first_rank() && !mkdtemp(folder))
        juml_test_abort("cannot make a folder in %s: %s; set JUML_TEST_SCRATCH", parent_folder(),
                        strerror(errno));
    MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, MPI_COMM_WORLD);
}

static int remove_entry(const char *name, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(name);
}

void juml_test_scratch_close(void)
{
    enum { OPEN_FOLDERS = 8 };
    if (is_first_rank() && nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) != 0)
        juml_test_abort("cannot remove %s: %s", folder, strerror(errno));
    while (paths) {
        path *next = paths->next;
        free(paths);
        paths = next;
    }
}

/* Not juml_allocate(), which would use up a fault that the test has injected. */
const char *juml_test_path(const char *name)
{
    const size_t size = strlen(folder) + sizeof "/" + strlen(name);
    path *entry = malloc(sizeof *entry + size);
    if (!entry)
        juml_test_abort("out of memory");
    (void)snprintf(entry->text, size, "%s/%s", folder, name);
    entry->next = paths;
    paths = entry;
    return entry->text;
}
