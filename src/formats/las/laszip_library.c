/* Finds and loads LASzip. */
#include "formats/las/laszip_library.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/own_folder.h"
#include "formats/las/laszip.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

laszip_library juml_laszip;

static char problem[JUML_MESSAGE_SIZE]; /* empty if it is loaded */

/* A copy that is there but does not load is the one to tell of. */
static void *open_at(const char *folder, const char *rest)
{
    char path[2 * PATH_MAX];
    (void)snprintf(path, sizeof path, "%s%s", folder, rest);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library && access(path, F_OK) == 0)
        (void)snprintf(problem, sizeof problem, "which does not load (%s)", dlerror());
    return library;
}

static void *open_library(void)
{
    const char *chosen = secure_getenv("JUML_LASZIP");
    if (chosen && *chosen) {
        (void)snprintf(problem, sizeof problem, "and JUML_LASZIP names no file");
        return open_at(chosen, "");
    }
    (void)snprintf(problem, sizeof problem, "which is not installed");
    char own[PATH_MAX];
    juml_find_own_folder(own);
    const char *const places[][2] = {{own, "/juml/liblaszip.so"},
                                     {own, "/../" JUML_LIBRARY_FOLDER "/juml/liblaszip.so"},
                                     {own, "/../lib/juml/liblaszip.so"},
                                     {secure_getenv("CONDA_PREFIX"), "/lib/liblaszip.so"},
                                     {"", "liblaszip.so.8"},
                                     {"", "liblaszip.so"}};
    void *library = NULL;
    for (int i = 0; i < JUML_LENGTH(places) && !library; i++)
        library = places[i][0] ? open_at(places[i][0], places[i][1]) : NULL;
    return library;
}

static void bind(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    if (!address)
        (void)snprintf(problem, sizeof problem, "but the library that was found lacks %s", name);
}

#define BIND(name) bind(library, "laszip_" #name, (void *)&juml_laszip.name)

static void load(void)
{
    void *library = open_library();
    if (!library)
        return;
    *problem = '\0';
    BIND(create);
    BIND(destroy);
    BIND(get_error);
    BIND(get_point_pointer);
    BIND(decompress_selective);
    BIND(open_reader);
    BIND(read_point);
    BIND(close_reader);
    BIND(set_point_type_and_size);
    BIND(request_native_extension);
    BIND(set_chunk_size);
    BIND(open_writer);
    BIND(write_point);
    BIND(close_writer);
}

juml_status juml_laz_require(const char *path)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!*problem)
        return JUML_OK;
    return juml_fail(JUML_ERROR_FILE,
                     "%s needs LASzip 3, %s. Run make with micromamba, mamba or conda on the PATH; or "
                     "'conda install -c conda-forge laszip'; or set JUML_LASZIP to the path of liblaszip.so",
                     path, problem);
}
