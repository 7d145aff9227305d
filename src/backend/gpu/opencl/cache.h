/* Compiled programs on disk. The cache only saves time, so nothing here fails: what is missing, damaged or
 * cannot be written is compiled again. */
#ifndef JUML_BACKEND_GPU_OPENCL_CACHE_H
#define JUML_BACKEND_GPU_OPENCL_CACHE_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

typedef struct cache_entry {
    char path[PATH_MAX]; /* empty if there is no cache */
    uint64_t key;
    int lock;
} cache_entry;

/* Finds the folder, JUML_CACHE or juml in the user's cache, and makes it if need be. */
void juml_cache_open(uint64_t key, cache_entry *entry);

/* The intact contents, for free(); or NULL. */
unsigned char *juml_cache_read(const cache_entry *entry, size_t *size);

/* Waits up to `seconds` for a process that is making the entry, so that the ranks of a host do not all
 * compile at once. Others then wait for this one until it closes the entry. */
void juml_cache_claim(cache_entry *entry, int seconds);

/* Readers see the old entry or the new, whole. */
void juml_cache_write(const cache_entry *entry, const unsigned char *bytes, size_t size);

void juml_cache_close(cache_entry *entry);

#endif
