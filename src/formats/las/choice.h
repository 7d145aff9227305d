/* Which attributes a dataset of a cloud holds, and in what type. */
#ifndef JUML_FORMATS_LAS_CHOICE_H
#define JUML_FORMATS_LAS_CHOICE_H

#include "formats/las/attributes.h"
#include "formats/las/cloud.h"

/* COLLECTIVE. Adds the default to `names` if it is empty, and gives `source` its name and its schema, in
 * which the attributes of every tile fit. */
juml_status juml_las_choose(const juml_cloud *cloud, const juml_open_options *options, juml_names *names,
                            juml_source *source);

/* Finds the attributes in one tile, and fails unless they fit the schema. The caller frees the items. */
juml_status juml_las_find_columns(const juml_las_file *file, const juml_names *names,
                                  const juml_schema *schema, juml_las_attributes *found);

#endif
