#include "context/context.h"

#include "backend/backend.h"
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/text.h"
#include "comm/launch.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum { MAX_THREADS = 1024, NEGLIGIBLE_BYTES = 1 << 20 };

static void use_threads(juml_context *context, int threads)
{
    context->threads = context->device->threads =
        threads ? threads : (int)juml_min(context->host.threads, MAX_THREADS);
}

static juml_status set_up(juml_backend backend, juml_context *draft, juml_context **context)
{
    backend = juml_backend_resolve(backend);
    JUML_TRY(juml_host_divide(&draft->comm, backend, &draft->host));
    const juml_status status =
        juml_device_open(backend, draft->host.device_rank, draft->host.device_ranks, &draft->device);
    if (status != JUML_OK)
        return juml_fail(status, "on rank %d, %s", draft->comm.rank, juml_last_error());
    draft->device->rank = draft->comm.rank;
    use_threads(draft, 0);
    draft->memory = draft->host.memory;
    return JUML_COPY(*context, draft, 1);
}

static void tear_down(juml_context *context)
{
    if (context->device)
        context->device->kernels->close(context->device);
    juml_comm_close(&context->comm);
    juml_site_free(&context->site);
    free(context->weights);
}

juml_status juml_context_create(juml_backend backend, MPI_Comm comm, juml_context **context)
{
    if (!context)
        return juml_null_argument(__func__);
    *context = NULL;
    JUML_TRY(juml_launch_mpi());

    /* It starts on the stack, so that even a failure to allocate it can be agreed on. */
    juml_context draft = {.tile_rows = JUML_TILE_ROWS, .phase = JUML_PHASE_IDLE};
    juml_status status = juml_comm_open(comm, &draft.comm);
    if (status == JUML_OK)
        status = juml_comm_agree(&draft.comm, set_up(backend, &draft, context));
    if (status != JUML_OK) {
        tear_down(&draft);
        free(*context);
        *context = NULL;
    }
    return status;
}

juml_status juml_context_create_foreign(juml_backend backend, int64_t comm, juml_context **context)
{
    if (comm == JUML_COMM_WORLD || comm == JUML_COMM_SELF)
        return juml_context_create(backend, comm == JUML_COMM_SELF ? MPI_COMM_SELF : MPI_COMM_WORLD, context);
    int initialized = 0, finalized = 0;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    const bool is_handle = initialized && !finalized && comm == (MPI_Fint)comm;
    return juml_context_create(backend, is_handle ? MPI_Comm_f2c((MPI_Fint)comm) : MPI_COMM_NULL, context);
}

void juml_context_destroy(juml_context *context)
{
    if (context)
        tear_down(context);
    free(context);
}

int juml_context_rank(const juml_context *context)
{
    return context->comm.rank;
}

int juml_context_ranks(const juml_context *context)
{
    return context->comm.size;
}

juml_comm *juml_context_comm(juml_context *context)
{
    return &context->comm;
}

juml_backend juml_context_backend(const juml_context *context)
{
    return context->device->backend;
}

const char *juml_context_device(const juml_context *context)
{
    return context->device->name;
}

int juml_context_threads(const juml_context *context)
{
    return context->threads;
}

int juml_context_idle_cores(const juml_context *context)
{
    return context->host.idle_cores;
}

juml_status juml_context_agree(juml_context *context, juml_status status)
{
    return context ? juml_comm_agree(&context->comm, status)
                   : juml_fail(JUML_ERROR_ARGUMENT, "a handle is NULL");
}

juml_status juml_context_set_threads(juml_context *context, int threads)
{
    const bool valid = threads >= 0 && threads <= MAX_THREADS;
    JUML_TRY(juml_context_agree(context, valid ? JUML_OK
                                               : juml_fail(JUML_ERROR_ARGUMENT,
                                                           "a rank can have 1 to %d threads, not %d",
                                                           MAX_THREADS, threads)));
    use_threads(context, threads);
    return JUML_OK;
}

juml_status juml_context_set_memory(juml_context *context, int64_t bytes)
{
    JUML_TRY(juml_context_agree(
        context, bytes >= 0 ? JUML_OK : juml_fail(JUML_ERROR_ARGUMENT, "the memory limit is negative")));
    context->memory = bytes ? bytes : context->host.memory;
    return JUML_OK;
}

static juml_status afford(const juml_context *context, double bytes, const char *what, bool is_shared)
{
    if (bytes <= (double)context->memory)
        return JUML_OK;
    char ranks[80] = "";
    if (is_shared)
        (void)snprintf(ranks, sizeof ranks, ", or about %.0f ranks with as much memory each",
                       ceil(bytes / (double)context->memory * context->comm.size));
    return juml_fail(JUML_ERROR_MEMORY,
                     "%s would take %s on rank %d, whose memory limit is %s; use --memory %.0fM%s", what,
                     juml_spell_bytes(bytes).text, context->comm.rank,
                     juml_spell_bytes((double)context->memory).text, ceil(ldexp(bytes, -20)), ranks);
}

juml_status juml_context_afford(const juml_context *context, double bytes, const char *what)
{
    return afford(context, bytes, what, true);
}

juml_status juml_context_afford_whole(const juml_context *context, double bytes, const char *what)
{
    return bytes <= NEGLIGIBLE_BYTES ? JUML_OK : afford(context, bytes, what, false);
}

void juml_context_on_progress(juml_context *context, juml_progress_handler *handler, void *user)
{
    context->on_progress = handler;
    context->progress_user = user;
}

juml_status juml_context_progress(juml_context *context, const char *task, int64_t done, int64_t total)
{
    if (!context->on_progress || context->on_progress(context->progress_user, task, done, total))
        return JUML_OK;
    context->is_asked_to_stop = context->defers_stops;
    return context->defers_stops ? JUML_OK : juml_fail(JUML_STOPPED, "stopped on request");
}

juml_status juml_context_linger(juml_context *context)
{
    const juml_progress now = context->progress;
    return now.task ? juml_context_progress(context, now.task, now.done, now.total) : JUML_OK;
}

void juml_context_on_warning(juml_context *context, juml_warning_handler *handler, void *user)
{
    context->on_warning = handler;
    context->warning_user = user;
}

void juml_warn(juml_context *context, const char *format, ...)
{
    char message[JUML_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (context->on_warning)
        context->on_warning(context->warning_user, message);
}
