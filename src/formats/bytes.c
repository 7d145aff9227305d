/* Files whose contents the caller made. */
#include <juml/files.h>

#include "context/context.h"
#include "formats/replace.h"

juml_status juml_bytes_save(juml_context *context, const void *bytes, int64_t size, const char *path)
{
    if (!context || !path)
        return juml_context_agree(context, juml_null_argument(__func__));
    juml_draft draft;
    juml_status status = juml_draft_begin(&context->comm, path, &draft);
    if (status == JUML_OK && context->comm.rank == 0)
        status = juml_draft_write(&draft, 0, bytes, size);
    return juml_context_agree(context, juml_draft_end(&context->comm, &draft, status));
}

juml_status juml_bytes_check_save(juml_context *context, const char *path, bool *replaces)
{
    return juml_context_agree(context, context && path && replaces
                                           ? juml_draft_check(&context->comm, path, replaces)
                                           : juml_null_argument(__func__));
}
