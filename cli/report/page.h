/* --report: what a fit, a score or a search found, as one HTML page. */
#ifndef JUML_CLI_PAGE_H
#define JUML_CLI_PAGE_H

#include "job/job.h"

/* Whether there is to be a page that draws OUTPUT_RESULT. The samples are open. */
bool page_has_map(const job *self);

/* COLLECTIVE, both. */
juml_status page_check_save(juml_context *context, const char *path, bool *replaces);
juml_status page_save(job *self, const char *path);

#endif
