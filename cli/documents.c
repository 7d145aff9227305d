#include "documents.h"

#include "report.h"

#include <stdlib.h>

static const char *path_of(const job *self, uint64_t set, int id)
{
    return set & FLAG_BIT(id) ? argument(&self->arguments, id) : NULL;
}

static juml_status check_one(job *self, int id, uint64_t others)
{
    const char *path = argument(&self->arguments, id);
    for (int other = 0; other < FLAG_COUNT; other++)
        if (other != id && path_of(self, others, other) && same_file(path, path_of(self, others, other)))
            return juml_fail(JUML_ERROR_ARGUMENT, "%s and %s both name %s; give each its own file",
                             flags[id].name, flags[other].name, path);
    bool replaces = false;
    JUML_TRY(juml_bytes_check_save(self->context, path, &replaces));
    if (replaces && !argument(&self->arguments, FLAG_FORCE))
        return juml_fail(JUML_ERROR_FILE, "%s exists; add --force to replace it", path);
    return JUML_OK;
}

juml_status documents_check(job *self, uint64_t written, uint64_t read)
{
    for (int id = 0; id < FLAG_COUNT; id++)
        if (path_of(self, written, id))
            JUML_TRY(check_one(self, id, written | read));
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

juml_status document_save(job *self, flag_id id, document_writer *write, void *user)
{
    const char *path = argument(&self->arguments, id);
    if (!path)
        return JUML_OK;
    char *text = NULL;
    size_t size = 0;
    const bool composes = juml_context_rank(self->context) == 0;
    juml_status status =
        juml_context_agree(self->context, composes ? compose(path, write, user, &text, &size) : JUML_OK);
    if (status == JUML_OK)
        status = juml_bytes_save(self->context, text, (int64_t)size, path);
    if (status == JUML_OK)
        report_append(self, "written", json_text(path));
    free(text);
    return status;
}
