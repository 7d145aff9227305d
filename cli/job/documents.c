#include "job/documents.h"

#include "report/report.h"

#include <stdlib.h>

static juml_status keep_apart(const job *self, flag_id id, const flag_id *others)
{
    const char *path = argument(&self->arguments, id);
    for (const flag_id *other = others; *other != FLAG_COUNT; other++)
        if (*other != id && argument(&self->arguments, *other) &&
            same_file(path, argument(&self->arguments, *other)))
            return juml_fail(JUML_ERROR_ARGUMENT, "%s and %s both name %s; give each its own file",
                             flags[id].name, flags[*other].name, path);
    return JUML_OK;
}

static juml_status check_file(job *self, const char *path)
{
    bool replaces = false;
    JUML_TRY(juml_bytes_check_save(self->context, path, &replaces));
    if (replaces && !argument(&self->arguments, FLAG_FORCE))
        return juml_fail(JUML_ERROR_FILE, "%s exists; add --force to replace it", path);
    return JUML_OK;
}

juml_status documents_check(job *self, const flag_id *written, const flag_id *read)
{
    for (const flag_id *id = written; *id != FLAG_COUNT; id++) {
        if (!argument(&self->arguments, *id))
            continue;
        JUML_TRY(keep_apart(self, *id, written));
        JUML_TRY(keep_apart(self, *id, read));
        JUML_TRY(check_file(self, argument(&self->arguments, *id)));
    }
    return JUML_OK;
}

static juml_status compose(const char *path, document_writer *write, void *user, char **text, size_t *size)
{
    FILE *out = open_memstream(text, size);
    const juml_status status = out ? write(out, user) : JUML_OK;
    const bool is_written = out && !ferror(out);
    if (!out || fclose(out) != 0 || !is_written || !report_is_whole())
        return juml_fail(JUML_ERROR_MEMORY, "out of memory for %s", path);
    return status;
}

juml_status document_write(job *self, const char *path, document_writer *write, void *user)
{
    char *text = NULL;
    size_t size = 0;
    const bool composes = juml_context_rank(self->context) == 0;
    juml_status status =
        juml_context_agree(self->context, composes ? compose(path, write, user, &text, &size) : JUML_OK);
    if (status == JUML_OK)
        status = juml_bytes_save(self->context, text, (int64_t)size, path);
    free(text);
    return status;
}

juml_status document_save(job *self, flag_id id, document_writer *write, void *user)
{
    const char *path = argument(&self->arguments, id);
    if (!path)
        return JUML_OK;
    JUML_TRY(document_write(self, path, write, user));
    report_append(self, "written", json_text(path));
    return JUML_OK;
}
