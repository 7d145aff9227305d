/* Algorithms from shared libraries. Only a path that the user names is ever loaded. */
#include <juml/extension.h>

#include "base/error.h"
#include "base/text.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef const juml_algorithm *const *plugin_entry(void);

/* Without a slash the loader would search the system's folders, and not the present one. */
static juml_status open_library(const char *path, void **library)
{
    char *file = NULL;
    JUML_TRY(juml_format(&file, "%s%s", strchr(path, '/') ? "" : "./", path));
    *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    free(file);
    return *library ? JUML_OK : juml_fail(JUML_ERROR_FILE, "cannot load the plug-in %s: %s", path, dlerror());
}

/* A library is never closed, since its descriptors must outlive every estimator. */
juml_status juml_load_plugin(const char *path)
{
    if (!path)
        return juml_null_argument(__func__);
    void *library = NULL;
    JUML_TRY(open_library(path, &library));
    plugin_entry *entry = __extension__(plugin_entry *) dlsym(library, "juml_plugin_algorithms");
    if (!entry)
        return juml_fail(JUML_ERROR_FILE, "%s is no juml plug-in: it lacks JUML_PLUGIN()", path);
    for (const juml_algorithm *const *each = entry(); *each; each++) {
        const juml_status status = juml_algorithm_register(*each);
        if (status != JUML_OK)
            return juml_fail(JUML_ERROR_FILE, "in the plug-in %s, %s", path, juml_last_error());
    }
    return JUML_OK;
}
