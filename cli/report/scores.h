/* How the summary and the page both show a report's scores. */
#ifndef JUML_CLI_SCORES_H
#define JUML_CLI_SCORES_H

#include <jansson.h>

/* The keys of the scores that are one number, in the order in which they are shown; NULL ends them. */
extern const char *const score_names[];

/* The results of a search as rows under a heading: the first `most` candidates, and the best. */
json_t *search_table(const json_t *report, size_t most);

#endif
