/* An entry is a file with a checksum and then the bytes. Drivers may crash on a damaged program. */
#include "backend/gpu/opencl/cache.h"

#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST = 1 << 28, LOOKS_PER_SECOND = 20 };

static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

void juml_cache_open(uint64_t key, cache_entry *entry)
{
    static const char *const places[][2] = {
        {"JUML_CACHE", ""}, {"XDG_CACHE_HOME", "/juml"}, {"HOME", "/.cache/juml"}};
    *entry = (cache_entry){.key = key, .lock = -1};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *folder = secure_getenv(places[i][0]);
        if (!folder || !*folder)
            continue;
        if (snprintf(entry->path, PATH_MAX, "%s%s/opencl-%016" PRIx64, folder, places[i][1], key) < PATH_MAX)
            make_folders(entry->path);
        else
            entry->path[0] = '\0';
        return;
    }
}

static uint64_t checksum(const cache_entry *entry, const unsigned char *bytes, size_t size)
{
    uint64_t hash = juml_hash_integer(JUML_HASH_START, entry->key);
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * JUML_HASH_PRIME;
    return hash;
}

/* An entry is code, so only the user's own are trusted. */
static unsigned char *read_intact(const cache_entry *entry, int file, size_t *size)
{
    struct stat facts;
    uint64_t sum = 0;
    if (fstat(file, &facts) != 0 || facts.st_uid != geteuid() || facts.st_size <= (off_t)sizeof sum ||
        facts.st_size > LARGEST)
        return NULL;
    *size = (size_t)facts.st_size - sizeof sum;
    unsigned char *bytes = malloc(*size);
    if (bytes && read(file, &sum, sizeof sum) == sizeof sum && read(file, bytes, *size) == (ssize_t)*size &&
        sum == checksum(entry, bytes, *size))
        return bytes;
    free(bytes);
    return NULL;
}

unsigned char *juml_cache_read(const cache_entry *entry, size_t *size)
{
    const int file = open(entry->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    unsigned char *bytes = read_intact(entry, file, size);
    (void)close(file);
    return bytes;
}

void juml_cache_claim(cache_entry *entry, int seconds)
{
    char path[PATH_MAX + sizeof ".lock"];
    (void)snprintf(path, sizeof path, "%s.lock", entry->path);
    entry->lock =
        *entry->path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR) : -1;
    for (int look = 0; entry->lock >= 0 && flock(entry->lock, LOCK_EX | LOCK_NB) != 0; look++) {
        if (errno != EWOULDBLOCK || look == seconds * LOOKS_PER_SECOND)
            return;
        (void)usleep(1000000 / LOOKS_PER_SECOND);
    }
}

void juml_cache_write(const cache_entry *entry, const unsigned char *bytes, size_t size)
{
    char path[PATH_MAX + sizeof ".XXXXXX"];
    (void)snprintf(path, sizeof path, "%s.XXXXXX", entry->path);
    const int file = *entry->path ? mkostemp(path, O_CLOEXEC) : -1;
    if (file < 0)
        return;
    const uint64_t sum = checksum(entry, bytes, size);
    const bool written =
        write(file, &sum, sizeof sum) == sizeof sum && write(file, bytes, size) == (ssize_t)size;
    if (close(file) != 0 || !written || rename(path, entry->path) != 0)
        (void)unlink(path);
}

void juml_cache_close(cache_entry *entry)
{
    if (entry->lock >= 0)
        (void)close(entry->lock);
    entry->lock = -1;
}
