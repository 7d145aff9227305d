/* Where a context's ranks are on the network. */
#include "context/context.h"

juml_status juml_context_set_topology(juml_context *context, const char *description, const char *hosts)
{
    if (!context)
        return juml_null_argument(__func__);
    juml_site site = {0};
    const juml_status status =
        juml_context_agree(context, juml_site_find(&context->comm, description, hosts, &site));
    juml_site_free(status == JUML_OK ? &context->site : &site);
    JUML_TRY(status);
    context->site = site;
    context->has_sought_site = true;
    return JUML_OK;
}

juml_status juml_context_find_site(juml_context *context)
{
    return context->has_sought_site ? JUML_OK : juml_context_set_topology(context, NULL, NULL);
}
