/* Where juml is installed, for finding the libraries that it loads on first use. */
#ifndef JUML_BASE_OWN_FOLDER_H
#define JUML_BASE_OWN_FOLDER_H

#include "base/integers.h"

#include <juml/status.h>

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef JUML_LIBRARY_FOLDER /* the build sets it, unless this is the communication layer alone */
#define JUML_LIBRARY_FOLDER "lib"
#endif

/* The folder that holds this code: the shared library's, or else the program's. */
static inline void juml_find_own_folder(char folder[PATH_MAX])
{
    static const char marker = 0;
    Dl_info info;
    const int shared = dladdr(&marker, &info) && strstr(info.dli_fname, "libjuml.so");
    if (!realpath(shared ? info.dli_fname : "/proc/self/exe", folder))
        memcpy(folder, "/", sizeof "/");
    *strrchr(folder, '/') = '\0';
}

/* The file of one of juml's own modules. */
static inline juml_status juml_find_module(const char *name, char *path, size_t size)
{
    char own[PATH_MAX];
    juml_find_own_folder(own);
    const char *chosen = secure_getenv("JUML_MODULE_PATH");
    const bool is_chosen = chosen && *chosen;
    const char *const folders[] = {"/juml", "/../" JUML_LIBRARY_FOLDER "/juml", "/../lib/juml"};
    for (int i = 0; i < JUML_LENGTH(folders); i++) {
        (void)snprintf(path, size, "%s%s/%s.so", is_chosen ? chosen : own, is_chosen ? "" : folders[i], name);
        if (access(path, F_OK) == 0)
            return JUML_OK;
    }
    if (is_chosen)
        return juml_fail(JUML_ERROR_BACKEND, "there is no %s.so in JUML_MODULE_PATH, %s", name, chosen);
    return juml_fail(JUML_ERROR_BACKEND,
                     "juml was built without it, or JUML_MODULE_PATH must name the folder of %s.so", name);
}

#endif
