/* add_members() on a device. Censuses are cut into pieces for a block each, and go in chunks. The workspace
 * holds
 *
 *     the cells | the features | a chunk's pieces | its members | their records, unless all are mirrored */
#include "backend/gpu/gpu.h"

#include "base/integers.h"
#include "base/memory.h"

enum { PIECE = 4096, MOST_MEMBERS = 1 << 22, MEMBERS_PER_PIECE = 64 };

typedef struct chunk {
    juml_gpu *gpu;
    const juml_binning *binning;
    gpu_job job;
    void *mirror;
    int64_t room, members, pieces;
    int64_t records_at, size; /* in the workspace */
} chunk;

/* The staging memory is an image of the workspace. */
static void *staged(const chunk *self, int64_t offset)
{
    return self->gpu->staging + offset;
}

static juml_status upload(const chunk *self, int64_t offset, int64_t bytes)
{
    return self->gpu->runtime->upload(self->gpu->queue, self->gpu->work, offset, staged(self, offset), bytes);
}

static void plan(chunk *self, int64_t members)
{
    const juml_binning *binning = self->binning;
    const gpu_mirror *mirror = binning->records->mirror;
    gpu_job *job = &self->job;
    self->mirror = mirror && mirror->bytes == binning->records->bytes ? mirror->buffer : NULL;
    job->of.binning.features = binning->cell_count * (int64_t)sizeof(int64_t);
    job->of.binning.censuses =
        job->of.binning.features + juml_round_up(binning->feature_count, 2) * (int64_t)sizeof(int32_t);
    const int64_t record_size = self->mirror ? 0 : binning->form.size;
    const int64_t room = juml_gpu_chunk_room(self->gpu, job->of.binning.censuses) /
                         (record_size + 1 + (int64_t)sizeof(juml_member));
    self->room = juml_max(juml_min(juml_min(room, members), MOST_MEMBERS), 1);
    job->of.binning.members =
        job->of.binning.censuses + (self->room / MEMBERS_PER_PIECE + 1) * (int64_t)sizeof(juml_census);
    self->records_at = job->of.binning.members + self->room * (int64_t)sizeof(juml_member);
    self->size = self->records_at + self->room * record_size;
    job->arrays[GPU_VALUES] = self->mirror ? 0 : self->records_at;
}

static juml_status make_room(chunk *self, int64_t members)
{
    for (;;) {
        plan(self, members);
        const juml_status status = juml_gpu_reserve(self->gpu, self->size);
        if (status != JUML_ERROR_MEMORY || juml_gpu_mirrored(self->gpu) == 0)
            return status;
        JUML_TRY(juml_gpu_evict(self->gpu));
    }
}

static juml_status flush(chunk *self)
{
    const gpu_job *job = &self->job;
    void *work = self->gpu->work;
    void *const buffers[GPU_BUFFERS] = {self->mirror ? self->mirror : work, work, work, work, work};
    JUML_TRY(upload(self, job->of.binning.censuses, self->pieces * (int64_t)sizeof(juml_census)));
    JUML_TRY(upload(self, job->of.binning.members, self->members * (int64_t)sizeof(juml_member)));
    JUML_TRY(self->mirror ? JUML_OK
                          : upload(self, self->records_at, self->members * self->binning->form.size));
    const int blocks = (int)self->pieces;
    self->members = self->pieces = 0;
    return self->gpu->runtime->launch(self->gpu->queue, GPU_add_members, blocks, job, buffers);
}

static void add_piece(chunk *self, juml_census piece)
{
    const juml_binning *binning = self->binning;
    const int64_t size = binning->form.size;
    juml_member *members = staged(self, self->job.of.binning.members);
    memcpy(members + self->members, binning->members + piece.first, (size_t)piece.count * sizeof *members);
    piece.first = self->members;
    self->members += piece.count;
    for (int64_t i = piece.first; i < self->members && !self->mirror; i++) {
        memcpy(staged(self, self->records_at + i * size),
               (const char *)binning->records->host + members[i].record * size, (size_t)size);
        members[i].record = (uint32_t)i;
    }
    ((juml_census *)staged(self, self->job.of.binning.censuses))[self->pieces++] = piece;
}

static juml_status add_members(chunk *self)
{
    const juml_binning *binning = self->binning;
    juml_gpu *gpu = self->gpu;
    int64_t members = 0;
    for (int64_t i = 0; i < binning->census_count; i++)
        members += binning->censuses[i].count;
    if (members == 0)
        return JUML_OK;
    JUML_TRY(juml_gpu_mirror(gpu, binning->records, binning->records->bytes));
    JUML_TRY(make_room(self, members));
    JUML_TRY(juml_reserve(&gpu->staging, &gpu->staging_bytes, self->size, 1));
    const int64_t cell_bytes = self->job.of.binning.features,
                  feature_bytes = binning->feature_count * (int64_t)sizeof(int32_t);
    memset(gpu->staging, 0, (size_t)cell_bytes);
    memcpy(staged(self, cell_bytes), binning->features, (size_t)feature_bytes);
    JUML_TRY(upload(self, 0, cell_bytes + feature_bytes));
    for (int64_t i = 0; i < binning->census_count; i++) {
        juml_census piece = binning->censuses[i];
        for (const int64_t end = piece.first + piece.count; piece.first < end; piece.first += piece.count) {
            if (self->members == self->room || self->pieces > self->room / MEMBERS_PER_PIECE)
                JUML_TRY(flush(self));
            piece.count = juml_min(juml_min(end - piece.first, PIECE), self->room - self->members);
            add_piece(self, piece);
        }
    }
    JUML_TRY(flush(self));
    return gpu->runtime->download(gpu->queue, gpu->work, 0, binning->cells, cell_bytes);
}

juml_status juml_gpu_add_members(juml_device *device, const juml_binning *job)
{
    chunk self = {.gpu = (juml_gpu *)device, .binning = job, .job.of.binning.form = job->form};
    JUML_TRY(juml_gpu_check(self.gpu));
    return juml_gpu_note(self.gpu, add_members(&self));
}
