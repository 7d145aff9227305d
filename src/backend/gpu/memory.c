/* A device's memory: mirrors of the host's arrays, and one workspace. */
#include "backend/gpu/gpu.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/text.h"

juml_status juml_gpu_check(const juml_gpu *self)
{
    if (self->lost)
        return juml_fail(JUML_ERROR_BACKEND, "%s failed earlier and cannot be used again in this context",
                         self->device.name);
    return JUML_OK;
}

juml_status juml_gpu_note(juml_gpu *self, juml_status status)
{
    self->lost |= status == JUML_ERROR_BACKEND;
    if (status == JUML_ERROR_BACKEND)
        return juml_fail(status, "the device %s was lost: %s", self->device.name, juml_last_error());
    return status;
}

int64_t juml_gpu_allowance(const juml_gpu *self)
{
    return juml_min(juml_min(self->budget / 4, self->facts.largest_buffer), 256 << 20);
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
    return status;
}

/* An array that does not fit leaves some room for the narrow ones that will go with it. */
static int64_t bytes_to_mirror(const juml_gpu *self, const juml_array *array, int64_t row_size)
{
    const int64_t room = self->budget - self->used - juml_max(juml_gpu_allowance(self) - self->work_bytes, 0);
    if (array->bytes <= juml_min(room, self->facts.largest_buffer))
        return array->bytes;
    const int64_t block = JUML_SEED_BLOCK * row_size;
    return juml_min(room - room / 8, self->facts.largest_buffer) / block * block;
}

juml_status juml_gpu_mirror(juml_gpu *self, juml_array *array, int64_t row_size)
{
    const int64_t bytes = array->mirror ? 0 : bytes_to_mirror(self, array, row_size);
    if (bytes <= 0)
        return JUML_OK;
    gpu_mirror *mirror = NULL;
    JUML_TRY(JUML_NEW(mirror, 1));
    *mirror = (gpu_mirror){.next = self->mirrors, .host = array->host};
    array->mirror = self->mirrors = mirror;

    /* If other programs have taken the memory, the mirror stays empty and the array streams. */
    const juml_status status = make_buffer(self, bytes, array->host, bytes, &mirror->buffer, &mirror->bytes);
    return status == JUML_ERROR_MEMORY ? JUML_OK : status;
}

static juml_status fetch(juml_gpu *self, const gpu_mirror *mirror, int64_t offset, int64_t bytes)
{
    bytes = mirror && mirror->written ? juml_min(bytes, mirror->bytes - offset) : 0;
    if (bytes <= 0)
        return JUML_OK;
    return self->runtime->download(self->queue, mirror->buffer, offset, (char *)mirror->host + offset, bytes);
}

static gpu_mirror *largest_mirror(const juml_gpu *self)
{
    gpu_mirror *largest = NULL;
    for (gpu_mirror *mirror = self->mirrors; mirror; mirror = mirror->next)
        if (mirror->bytes > (largest ? largest->bytes : 0))
            largest = mirror;
    return largest;
}

static juml_status refuse(const juml_gpu *self, int64_t bytes, int64_t limit)
{
    if (bytes > limit)
        return juml_fail(JUML_ERROR_MEMORY,
                         "this step needs %s at once on %s, where this rank may have %s; use a larger "
                         "device, fewer ranks for each, a higher JUML_DEVICE_MEMORY or the cpu back end",
                         juml_spell_bytes((double)bytes).text, self->device.name,
                         juml_spell_bytes((double)limit).text);
    return juml_fail(JUML_ERROR_MEMORY,
                     "the device %s has no room for %s (%s); end other programs that use it, or lower "
                     "JUML_DEVICE_MEMORY",
                     self->device.name, juml_spell_bytes((double)bytes).text, juml_last_error());
}

juml_status juml_gpu_reserve(juml_gpu *self, int64_t bytes)
{
    const int64_t limit = juml_min(self->budget, self->facts.largest_buffer);
    if (bytes <= self->work_bytes)
        return JUML_OK;
    if (bytes > limit)
        return refuse(self, bytes, limit);
    drop_buffer(self, &self->work, &self->work_bytes);
    for (;;) {
        const juml_status status = self->used + bytes <= self->budget
                                       ? make_buffer(self, bytes, "", 1, &self->work, &self->work_bytes)
                                       : JUML_ERROR_MEMORY;
        if (status != JUML_ERROR_MEMORY)
            return status;
        gpu_mirror *victim = largest_mirror(self);
        if (!victim)
            return refuse(self, bytes, limit);
        JUML_TRY(fetch(self, victim, 0, victim->bytes));
        drop_buffer(self, &victim->buffer, &victim->bytes);
    }
}

juml_status juml_gpu_fetch(juml_device *device, juml_array *array, int64_t offset, int64_t bytes)
{
    juml_gpu *self = (juml_gpu *)device;
    JUML_TRY(juml_gpu_check(self));
    return juml_gpu_note(self, fetch(self, array->mirror, offset, bytes));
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
