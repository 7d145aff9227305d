#include "formats/paths.h"

#include "base/integers.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

juml_status juml_check_readable(const char *path)
{
    struct stat facts;
    const bool is_url = strstr(path, "://") || strncmp(path, "/vsi", 4) == 0;
    if (stat(path, &facts) != 0)
        return juml_fail(JUML_ERROR_FILE, "cannot open %s: %s", path,
                         is_url ? "juml reads local files only; download it first" : strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return juml_fail(JUML_ERROR_FILE, "cannot open %s: it is %s", path,
                         S_ISDIR(facts.st_mode) ? "a folder" : "not a regular file");
    if (facts.st_size == 0)
        return juml_fail(JUML_ERROR_FILE, "%s is empty", path);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return juml_fail(JUML_ERROR_FILE, "cannot open %s: %s", path, strerror(errno));
    close(file);
    return JUML_OK;
}

bool juml_is_folder(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

bool juml_has_ending(const char *path, const char *endings)
{
    const size_t path_length = strlen(path);
    for (; *endings; endings += strspn(endings, " ")) {
        const size_t length = strcspn(endings, " ");
        if (length <= path_length && strncasecmp(path + path_length - length, endings, length) == 0)
            return true;
        endings += length;
    }
    return false;
}

int64_t juml_read_start(const char *path, void *bytes, int64_t size)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    const ssize_t got = read(file, bytes, (size_t)size);
    close(file);
    return juml_max(got, 0);
}
