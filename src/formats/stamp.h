/* A file as it was when it was opened. A job may have more files than a process may keep open, so a source
 * opens its file again for each read, and must then find it unchanged. Messages call it `name`. */
#ifndef JUML_FORMATS_STAMP_H
#define JUML_FORMATS_STAMP_H

#include <juml/types.h>

#include <sys/stat.h>

typedef struct juml_stamp {
    char *path; /* absolute, since the application may change its folder; the owner frees it */
    struct stat facts;
} juml_stamp;

juml_status juml_stamp_take(const char *path, juml_stamp *stamp);
juml_status juml_stamp_check(const juml_stamp *stamp, const char *name);

/* The failure for a file that has changed. */
juml_status juml_stamp_broken(const char *name);

/* Gives a descriptor for the caller to close. */
juml_status juml_stamp_open(const juml_stamp *stamp, const char *name, int *descriptor);

/* Much is read on several threads. */
juml_status juml_read_bytes(int descriptor, const char *name, int threads, int64_t offset, int64_t size,
                            void *out);

/* Opens, reads and closes. */
juml_status juml_stamp_read(const juml_stamp *stamp, const char *name, int threads, int64_t offset,
                            int64_t size, void *out);

#endif
