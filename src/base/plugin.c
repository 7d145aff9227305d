#include "base/plugin.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *open_library(const juml_plugin *self)
{
    const char *chosen = secure_getenv(self->variable);
    if (chosen && *chosen)
        return dlopen(chosen, RTLD_LAZY | RTLD_LOCAL);
    void *library = dlopen(self->file, RTLD_LAZY | RTLD_LOCAL);
    return library ? library : dlopen(basename(self->file), RTLD_LAZY | RTLD_LOCAL);
}

static bool bind_functions(const juml_plugin *self, void *library)
{
    char *place = self->functions;
    for (const char *symbol = self->symbols; *symbol; symbol = strchr(symbol, ' ') + 1) {
        char name[128];
        (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(symbol, " "), symbol);
        void *address = dlsym(library, name);
        if (!address)
            return false;
        place = mempcpy(place, (void *)&address, sizeof address);
    }
    return true;
}

juml_status juml_plugin_require(juml_plugin *plugin, const char *path)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!plugin->was_tried) {
        plugin->was_tried = true;
        void *library = open_library(plugin);
        if (!library || !bind_functions(plugin, library))
            (void)snprintf(plugin->problem, sizeof plugin->problem, "%s", dlerror());
        else if (plugin->start)
            plugin->start();
    }
    pthread_mutex_unlock(&lock);
    if (!*plugin->problem)
        return JUML_OK;
    return juml_fail(
        JUML_ERROR_FILE,
        "%s needs %s, which does not load (%s); install %s, or set %s to the path of its library", path,
        plugin->title, plugin->problem, plugin->package, plugin->variable);
}
