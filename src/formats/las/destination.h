/* Where the copy of a cloud goes: into one file, or into a folder with a file for each tile.
 *
 * The tiles of a folder are drafted in a folder of their own, and move only once all of them are whole. */
#ifndef JUML_FORMATS_LAS_DESTINATION_H
#define JUML_FORMATS_LAS_DESTINATION_H

#include "formats/las/cloud.h"
#include "formats/replace.h"

typedef struct juml_las_destination {
    const juml_cloud *cloud;
    const char *path;
    bool is_folder;
    juml_names targets; /* the path of each tile's copy */

    bool has_begun;        /* on all ranks */
    char drafts[PATH_MAX]; /* the folder of them; empty if there is none */
    juml_draft draft;      /* of the one file, or of the tile that this rank wrote last */
    int64_t tile;
} juml_las_destination;

/* COLLECTIVE. Names the copies, and fails if one would replace a tile or could not be written. The caller
 * calls juml_las_destination_end() in any case. */
juml_status juml_las_destination_choose(const juml_cloud *cloud, const char *path, juml_las_destination *self,
                                        bool *replaces);

/* Whether the copy of a tile is LAZ. */
bool juml_las_destination_compresses(const juml_las_destination *self, int64_t tile);

/* COLLECTIVE. Makes empty drafts. */
juml_status juml_las_destination_begin(juml_las_destination *self);

/* Local. Points `self->draft` at a tile. */
juml_status juml_las_destination_turn_to(juml_las_destination *self, int64_t tile);

/* COLLECTIVE. Agrees on `status`; any drafts then take their targets' places, or are removed. */
juml_status juml_las_destination_end(juml_las_destination *self, juml_status status);

#endif
