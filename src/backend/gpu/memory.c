/* A device's memory: mirrors of the host's arrays, and one workspace. */
#include "backend/gpu/gpu.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/text.h"

juml_status juml_gpu_check(const juml_gpu *self)
{
    if (self->lost)
        return juml_fail(JUML_ERROR_BACKEND,
                         "on rank %d, %s failed earlier and cannot be used again in this context",
                         self->device.rank, self->device.name);
    return JUML_OK;
}

juml_status juml_gpu_note(juml_gpu *self, juml_status status)
{
    self->lost |= status == JUML_ERROR_BACKEND;
    if (status == JUML_ERROR_BACKEND)
        return juml_fail(status, "on rank %d, the device %s was lost: %s", self->device.rank,
                         self->device.name, juml_last_error());
    return status == JUML_OK ? JUML_OK
                             : juml_fail(status, "on rank %d, %s", self->device.rank, juml_last_error());
}

static int64_t usable(const juml_gpu *self)
{
    return juml_min(self->budget, self->ceiling);
}

/* What mirrors leave for the workspace. */
static int64_t allowance(const juml_gpu *self)
{
    return juml_min(juml_min(usable(self) / 4, self->facts.largest_buffer), 256 << 20);
}

int64_t juml_gpu_mirrored(const juml_gpu *self)
{
    return self->used - self->work_bytes;
}

/* Chunks shrink to spare the mirrors, but not so far that launches would take all the time. */
int64_t juml_gpu_chunk_room(const juml_gpu *self, int64_t fixed)
{
    const int64_t mirrored = juml_gpu_mirrored(self);
    const int64_t wanted = juml_max(allowance(self) - fixed, allowance(self) / 2);
    const int64_t spare = juml_min(usable(self) - mirrored, self->facts.largest_buffer) - fixed;
    return juml_max(juml_min(wanted, spare), mirrored > 0 ? wanted / 16 : 0);
}

static void drop_buffer(juml_gpu *self, void **buffer, int64_t *bytes)
{
    if (*buffer)
        self->runtime->release(self->queue, *buffer);
    self->used -= *bytes;
    *buffer = NULL;
    *bytes = 0;
}

/* Some drivers find memory only when a buffer is first written, so a buffer is not had until then. */
static juml_status make_buffer(juml_gpu *self, int64_t bytes, const void *start, int64_t start_bytes,
                               void **buffer, int64_t *held)
{
    juml_status status = self->runtime->allocate(self->queue, bytes, buffer);
    if (status == JUML_OK)
        status = self->runtime->upload(self->queue, *buffer, 0, start, start_bytes);
    *held = bytes;
    self->used += bytes;
    if (status != JUML_OK)
        drop_buffer(self, buffer, held);
    if (status == JUML_ERROR_MEMORY)
        self->ceiling = juml_min(self->ceiling, self->used + bytes / 4 * 3);
    self->ceiling = juml_max(self->ceiling, self->used);
    return status;
}

/* An array that does not fit leaves some room for the narrow ones that will go with it. */
static int64_t bytes_to_mirror(const juml_gpu *self, const juml_array *array, int64_t row_size)
{
    const int64_t room = usable(self) - self->used - juml_max(allowance(self) - self->work_bytes, 0);
    if (array->bytes <= juml_min(room, self->facts.largest_buffer))
        return array->bytes;
    const int64_t block = JUML_SEED_BLOCK * row_size;
    return juml_min(room - room / 8, self->facts.largest_buffer) / block * block;
}

/* Each failure lowers the ceiling, so the next try is smaller. If none is left, the array streams. */
static juml_status fill_mirror(juml_gpu *self, const juml_array *array, int64_t row_size)
{
    gpu_mirror *mirror = array->mirror;
    mirror->written = false;
    for (;;) {
        const int64_t bytes = bytes_to_mirror(self, array, row_size);
        if (bytes <= 0)
            return JUML_OK;
        const juml_status status =
            make_buffer(self, bytes, array->host, bytes, &mirror->buffer, &mirror->bytes);
        if (status != JUML_ERROR_MEMORY)
            return status;
    }
}

juml_status juml_gpu_mirror(juml_gpu *self, juml_array *array, int64_t row_size)
{
    gpu_mirror *mirror = array->mirror;
    if ((mirror && mirror->buffer) || bytes_to_mirror(self, array, row_size) <= 0)
        return JUML_OK;
    if (!mirror) {
        JUML_TRY(JUML_NEW(mirror, 1));
        *mirror = (gpu_mirror){.next = self->mirrors, .host = array->host};
        array->mirror = self->mirrors = mirror;
    }
    return fill_mirror(self, array, row_size);
}

static juml_status fetch(juml_gpu *self, const gpu_mirror *mirror, int64_t offset, int64_t bytes)
{
    bytes = mirror && mirror->written ? juml_min(bytes, mirror->bytes - offset) : 0;
    if (bytes <= 0)
        return JUML_OK;
    return self->runtime->download(self->queue, mirror->buffer, offset, (char *)mirror->host + offset, bytes);
}

juml_status juml_gpu_evict(juml_gpu *self)
{
    gpu_mirror *largest = self->mirrors;
    for (gpu_mirror *mirror = largest->next; mirror; mirror = mirror->next)
        if (mirror->bytes > largest->bytes)
            largest = mirror;
    JUML_TRY(fetch(self, largest, 0, largest->bytes));
    drop_buffer(self, &largest->buffer, &largest->bytes);
    return JUML_OK;
}

/* The ceiling is only a guess, so it refuses nothing. */
juml_status juml_gpu_reserve(juml_gpu *self, int64_t bytes)
{
    const int64_t limit = juml_min(self->budget - juml_gpu_mirrored(self), self->facts.largest_buffer);
    if (bytes <= self->work_bytes)
        return JUML_OK;
    if (bytes > limit)
        return juml_fail(
            JUML_ERROR_MEMORY,
            "this step needs at least %s at once on %s, where this rank may have %s; use a larger "
            "device, fewer ranks for each, a higher JUML_DEVICE_MEMORY or the cpu back end",
            juml_spell_bytes((double)bytes).text, self->device.name, juml_spell_bytes((double)limit).text);
    drop_buffer(self, &self->work, &self->work_bytes);
    const juml_status status = make_buffer(self, bytes, "", 1, &self->work, &self->work_bytes);
    if (status != JUML_ERROR_MEMORY)
        return status;
    return juml_fail(status, "the device %s has no room for %s (%s); end other programs that use it",
                     self->device.name, juml_spell_bytes((double)bytes).text, juml_last_error());
}

juml_status juml_gpu_fetch(juml_device *device, juml_array *array, int64_t offset, int64_t bytes)
{
    juml_gpu *self = (juml_gpu *)device;
    JUML_TRY(juml_gpu_check(self));
    return juml_gpu_note(self, fetch(self, array->mirror, offset, bytes));
}

juml_status juml_gpu_send(juml_device *device, juml_array *array, int64_t offset, int64_t bytes)
{
    juml_gpu *self = (juml_gpu *)device;
    const gpu_mirror *mirror = array->mirror;
    JUML_TRY(juml_gpu_check(self));
    bytes = mirror ? juml_min(bytes, mirror->bytes - offset) : 0;
    if (bytes <= 0)
        return JUML_OK;
    return juml_gpu_note(self, self->runtime->upload(self->queue, mirror->buffer, offset,
                                                     (char *)array->host + offset, bytes));
}

static void remove_mirror(juml_gpu *self, gpu_mirror **link)
{
    gpu_mirror *mirror = *link;
    *link = mirror->next;
    drop_buffer(self, &mirror->buffer, &mirror->bytes);
    free(mirror);
}

void juml_gpu_release(juml_device *device, juml_array *array)
{
    if (!array->mirror)
        return;
    juml_gpu *self = (juml_gpu *)device;
    gpu_mirror **link = &self->mirrors;
    while (*link != array->mirror)
        link = &(*link)->next;
    remove_mirror(self, link);
    array->mirror = NULL;
    if (!self->mirrors) /* other programs may have ended by the next job */
        self->ceiling = INT64_MAX;
}

void juml_gpu_close(juml_device *device)
{
    juml_gpu *self = (juml_gpu *)device;
    while (self->mirrors)
        remove_mirror(self, &self->mirrors);
    drop_buffer(self, &self->work, &self->work_bytes);
    if (self->queue)
        self->runtime->close(self->queue);
    free(self->staging);
    free(self);
}
