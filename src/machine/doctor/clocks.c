/* The clock, and the price of the thread level. */
#include "base/integers.h"
#include "machine/doctor/probe.h"

#include <math.h>

enum { READINGS = 1000, MOST_CLOCKS = 64, ROUND_TRIPS = 16, BATCHES = 50, BATCH = 200 };

/* The least step that the clock is seen to take; its own claim may be finer than a call of it. */
static double least_step(void)
{
    double least = INFINITY, last = MPI_Wtime();
    for (int64_t i = 0; i < READINGS || (isinf(least) && i < READINGS * INT64_C(100000)); i++) {
        const double now = MPI_Wtime();
        if (now > last)
            least = fmin(least, now - last);
        last = now;
    }
    return isinf(least) ? NAN : least;
}

/* The peer read its clock within the round trip, so the quickest trip bounds the offset best. */
static juml_status compare_clocks(const probe *self, int peer, double *offset, double *error)
{
    *error = INFINITY;
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        double theirs = 0;
        const double start = MPI_Wtime();
        JUML_TRY(juml_probe_pass(self, 0, peer, &theirs));
        theirs = MPI_Wtime();
        JUML_TRY(juml_probe_pass(self, peer, 0, &theirs));
        const double half = (MPI_Wtime() - start) / 2;
        if (half < *error) {
            *error = half;
            *offset = theirs - (start + half);
        }
    }
    return JUML_OK;
}

juml_status juml_probe_wtime(probe *self)
{
    const int others = self->comm->size - 1, clocks = (int)juml_min(others, MOST_CLOCKS);
    double earliest = 0, latest = 0, worst_error = 0;
    for (int i = 1; i <= clocks; i++) {
        double offset = 0, error = 0;
        JUML_TRY(compare_clocks(self, (int)((int64_t)others * i / clocks), &offset, &error));
        earliest = fmin(earliest, offset);
        latest = fmax(latest, offset);
        worst_error = fmax(worst_error, error);
    }
    int *is_global = NULL, found = 0;
    JUML_TRY_MPI(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_WTIME_IS_GLOBAL, (void *)&is_global, &found));
    const double skew = latest - earliest, skew_error = (others > 1 ? 2 : 1) * worst_error;
    juml_probe_number(self, "value", JUML_FACT_SECONDS, least_step());
    juml_probe_number(self, "declared_tick", JUML_FACT_SECONDS, MPI_Wtick());
    juml_probe_number(self, "declared_global", JUML_FACT_SWITCH, found && *is_global);
    juml_probe_number(self, "skew", JUML_FACT_SECONDS, others ? skew : NAN);
    juml_probe_number(self, "skew_error", JUML_FACT_SECONDS, others ? skew_error : NAN);
    juml_probe_say(self, "MPI_Wtime cannot time anything shorter than this%s.",
                   !others ? ""
                   : skew > skew_error
                       ? ", and the ranks' clocks differ, so subtract only times that one rank took"
                   : found && *is_global
                       ? ", and the ranks' times can be compared"
                       : "; the ranks' clocks agree as far as can be measured, but MPI does not promise it");
    return JUML_OK;
}

/* A message to oneself crosses no wire, so what it costs is the library's own work, locks included. */
static juml_status time_message(const probe *self, double *least)
{
    *least = INFINITY;
    for (int batch = 0; batch < BATCHES; batch++) {
        const double start = MPI_Wtime();
        for (int i = 0; i < BATCH; i++) {
            MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
            MPI_Status statuses[2];
            JUML_TRY(juml_probe_post_receive(self, 0, 1, &requests[0]));
            JUML_TRY(juml_probe_post_send(self, 0, 1, &requests[1]));
            JUML_TRY_MPI(MPI_Waitall(2, requests, statuses));
        }
        *least = fmin(*least, (MPI_Wtime() - start) / BATCH);
    }
    return JUML_OK;
}

juml_status juml_probe_thread_level(probe *self)
{
    static const struct {
        int level;
        const char *name, *callers;
    } levels[] = {
        {MPI_THREAD_SINGLE, "single", "a rank may have only one thread"},
        {MPI_THREAD_FUNNELED, "funneled", "only the main thread may call MPI"},
        {MPI_THREAD_SERIALIZED, "serialized", "any thread may call MPI, but only one at a time"},
        {MPI_THREAD_MULTIPLE, "multiple", "all threads may call MPI at once"},
    };
    int granted = 0, i = 0;
    double cost = NAN;
    JUML_TRY_MPI(MPI_Query_thread(&granted));
    while (levels[i].level < granted && levels[i].level != MPI_THREAD_MULTIPLE)
        i++;
    if (self->comm->rank == 0)
        JUML_TRY(time_message(self, &cost));
    juml_probe_word(self, "value", levels[i].name);
    juml_probe_number(self, "message_to_itself", JUML_FACT_SECONDS, cost);
    juml_probe_say(self, "In this job %s.", levels[i].callers);
    return JUML_OK;
}
