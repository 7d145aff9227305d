/* Outputs that are a file of text which rank 0 composes, such as a tuning profile or a rankfile. */
#ifndef JUML_CLI_DOCUMENTS_H
#define JUML_CLI_DOCUMENTS_H

#include "job/job.h"

#include <stdio.h>

/* COLLECTIVE. Of two lists of flags that name files, fails if one that is `written` could not be, needs
 * --force, or is the file of another flag in either list. */
juml_status documents_check(job *self, const flag_id *written, const flag_id *read);

/* A failure of the stream is found by its owner. */
typedef juml_status document_writer(FILE *out, void *user);

/* COLLECTIVE. Saves what `write` writes on rank 0. */
juml_status document_write(job *self, const char *path, document_writer *write, void *user);

/* COLLECTIVE. The same at the path of a flag, if that was given; and it lists the file in the report. */
juml_status document_save(job *self, flag_id id, document_writer *write, void *user);

#endif
