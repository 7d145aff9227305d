/* Hashes of data that do not depend on how it is divided. Models and checkpoints hold them, so they never
 * change. Both are COLLECTIVE. */
#ifndef JUML_DATA_FINGERPRINT_H
#define JUML_DATA_FINGERPRINT_H

#include "data/dataset.h"

/* Of the type, the shape and every cell. */
juml_status juml_source_hash(juml_source *source, uint64_t *hash);

/* The same with the weights and the scaling, but only of the rows that a screened dataset keeps. */
juml_status juml_dataset_hash(juml_dataset *screened, uint64_t *hash);

#endif
