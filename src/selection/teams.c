#include "selection/teams.h"

#include "base/integers.h"
#include "base/memory.h"

/* What a fit needs beside the data, as a multiple of it; and for each row its labels, masks and results. */
enum { WORKING_COPIES = 3, BYTES_BESIDE_ROW = 64 };

int juml_team_leader(const juml_teams *teams, int ranks, int team)
{
    return (int)juml_cut(ranks, teams->count, team);
}

int juml_team_of(const juml_teams *teams, int ranks, int rank)
{
    int team = 0;
    while (juml_team_leader(teams, ranks, team + 1) <= rank)
        team++;
    return team;
}

static juml_status count_teams(const juml_folded *data, int64_t tasks, int *count)
{
    const juml_context *context = data->samples->context;
    const juml_source *source = data->samples->source;
    const double bytes = (double)source->schema.rows *
                         (double)((1 + WORKING_COPIES) * juml_source_row_size(source) + BYTES_BESIDE_ROW);
    double ranks_each = ceil(bytes / fmax((double)(context->memory - context->held), 1));
    JUML_TRY(juml_comm_allreduce(&context->comm, &ranks_each, 1, MPI_DOUBLE, MPI_MAX));
    *count = (int)fmax(fmin(floor(context->comm.size / fmax(ranks_each, 1)), (double)tasks), 1);
    return JUML_OK;
}

/* Each rank fetches its share of its team's copy from all ranks. */
static juml_status copy_source(const juml_source *from, juml_context *team, juml_source **copy)
{
    JUML_TRY(juml_source_create_as(team, from->name, &from->schema, copy));
    JUML_TRY(juml_source_allocate(*copy, NULL));
    return juml_source_read(from, juml_source_first(*copy), juml_source_held(*copy), (*copy)->values.host);
}

/* Rows keep their numbers, on which random draws depend. */
static juml_status copy_view(const juml_dataset *from, juml_context *team, juml_dataset **copy)
{
    if (!from)
        return JUML_OK;
    juml_dataset bare = *from;
    bare.kept = (juml_array){0};
    bare.source = bare.weights = NULL;
    juml_status status = copy_source(from->source, team, &bare.source);
    if (status == JUML_OK && from->weights)
        status = copy_source(from->weights, team, &bare.weights);
    if (status == JUML_OK)
        status = juml_dataset_derive(&bare, copy);
    juml_source_release(bare.source);
    juml_source_release(bare.weights);
    if (status != JUML_OK || !from->kept.host)
        return status;
    JUML_TRY(juml_dataset_make_mask(*copy));
    return juml_comm_fetch(&from->context->comm, from->source->offsets, from->kept.host, 1,
                           juml_source_first((*copy)->source), juml_source_held((*copy)->source),
                           (*copy)->kept.host);
}

juml_status juml_teams_form(const juml_folded *data, int64_t tasks, juml_teams *teams)
{
    const juml_context *whole = data->samples->context;
    JUML_TRY(count_teams(data, tasks, &teams->count));
    if (teams->count == 1)
        return JUML_OK;
    JUML_TRY(JUML_NEW(teams->context, 1));
    *teams->context = (juml_context){.device = whole->device,
                                     .host = whole->host,
                                     .threads = whole->threads,
                                     .memory = whole->memory - whole->held,
                                     .tile_rows = whole->tile_rows,
                                     .has_sought_site = true, /* a topology is of the whole job */
                                     .phase = JUML_PHASE_IDLE};
    JUML_TRY(juml_comm_split(&whole->comm, juml_team_of(teams, whole->comm.size, whole->comm.rank),
                             &teams->context->comm));
    teams->data = (juml_folded){.count = data->count, .classes = data->classes};
    JUML_TRY(copy_view(data->samples, teams->context, &teams->data.samples));
    JUML_TRY(copy_view(data->labels, teams->context, &teams->data.labels));
    JUML_TRY(copy_view(data->folds, teams->context, &teams->data.folds));
    return juml_comm_agree(&whole->comm, JUML_OK);
}

void juml_teams_end(juml_teams *teams)
{
    teams->data.classes = NULL; /* they were borrowed */
    juml_folded_close(&teams->data);
    if (teams->context)
        juml_comm_close(&teams->context->comm);
    free(teams->context);
    teams->context = NULL;
}
