/* Where juml is installed, for finding the libraries that it loads on first use. */
#ifndef JUML_BASE_OWN_FOLDER_H
#define JUML_BASE_OWN_FOLDER_H

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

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

#endif
