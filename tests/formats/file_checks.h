/* What the tests of HDF5 files and of model files share. */
#ifndef JUML_TESTS_FILE_CHECKS_H
#define JUML_TESTS_FILE_CHECKS_H

#include <juml/memory.h>
#include <juml/random.h>
#include <juml/test.h>

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct contents {
    unsigned char *bytes;
    size_t size;
} contents;

/* The caller frees the bytes. */
static inline contents read_file(const char *path)
{
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    const contents file = {malloc((size_t)facts.st_size + 1), (size_t)facts.st_size};
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);
    assert_int_equal(fread(file.bytes, 1, file.size, stream), file.size);
    assert_int_equal(fclose(stream), 0);
    return file;
}

static inline void write_file(const char *path, const void *bytes, size_t size)
{
    (void)remove(path); /* some file systems flush a file that is emptied and written again */
    FILE *stream = fopen(path, "wb");
    assert_non_null(stream);
    assert_int_equal(fwrite(bytes, 1, size, stream), size);
    assert_int_equal(fclose(stream), 0);
}

static inline void assert_file_holds(const char *path, contents expected)
{
    const contents found = read_file(path);
    assert_int_equal(found.size, expected.size);
    assert_memory_equal(found.bytes, expected.bytes, found.size);
    free(found.bytes);
}

/* COLLECTIVE. */
static inline void assert_no_drafts(void)
{
    glob_t drafts;
    assert_int_equal(glob(juml_test_path("*.part"), 0, NULL, &drafts), GLOB_NOMATCH);
    globfree(&drafts);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* To this process, the disk is full at `size` bytes of any file. Returns the limit to put back. */
static inline rlim_t limit_file_size(rlim_t size)
{
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    const rlim_t previous = limit.rlim_cur;
    limit.rlim_cur = size;
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
    return previous;
}

#endif
