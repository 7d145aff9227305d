/* The juml command. Every rank runs all of it and gets the same exit status; only rank 0 prints. */
#include "job/placement.h"
#include "job/profile.h"
#include "job/resume.h"
#include "machine/tune.h"
#include "pool.h"
#include "report/escape.h"
#include "report/report.h"
#include "report/terminal.h"
#include "usage/help.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_STOPPED = 3 };

static void prepare_process(void)
{
    /* Past a limit on file size, a write should fail as it does on a full disk, and its draft be removed. */
    (void)signal(SIGXFSZ, SIG_IGN);

    /* A closed stream's number would go to the next file opened, and what we print with it. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            (void)!open("/dev/null", O_RDONLY);
    (void)setvbuf(stderr, NULL, _IOLBF, BUFSIZ); /* so that a launcher passes on whole lines */
    escape_start();
}

static bool mpi_is_running(void)
{
    int initialized = 0;
    MPI_Initialized(&initialized);
    return initialized;
}

/* It asks MPI, since there may be no context. */
static bool is_first_rank(void)
{
    int rank = 0;
    if (mpi_is_running())
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank == 0;
}

/* The first context is on the CPU, to agree on any mistake in the arguments that choose another. */
static juml_status start(job *self, int count, char *const *words)
{
    JUML_TRY(juml_context_create(JUML_BACKEND_CPU, MPI_COMM_WORLD, &self->context));
    juml_status status = arguments_parse(count, words, &self->arguments);
    if (status == JUML_OK)
        status = options_read(&self->arguments, &self->options);
    JUML_TRY(juml_context_agree(self->context, status));
    return placement_choose(self);
}

static juml_status run_command(job *self)
{
    if (is_first_rank()) {
        self->report = report_create();
        terminal_attach(self->context, !argument(&self->arguments, FLAG_QUIET));
    }
    JUML_TRY(juml_context_set_memory(self->context, self->options.memory));
    JUML_TRY(tune_load(self));
    const int idle = juml_context_idle_cores(self->context);
    if (idle > 0)
        juml_warn(self->context,
                  "the launcher's binding leaves %d core%s of this host idle; use mpirun --bind-to none, or "
                  "start a rank for each core",
                  idle, idle == 1 ? "" : "s");
    JUML_TRY(juml_context_agree(self->context, profile_begin(self)));
    JUML_TRY(juml_context_agree(self->context, self->arguments.command->run(self)));
    JUML_TRY(juml_context_agree(self->context, profile_end(self)));
    placement_report(self);
    return JUML_OK;
}

static juml_status print_answer(job *self)
{
    terminal_erase_progress();
    if (self->arguments.request == REQUEST_HELP)
        help_print(&self->arguments);
    else if (self->arguments.request == REQUEST_VERSION)
        printf("juml %s\n", juml_version());
    else
        JUML_TRY(report_print(self));
    if (fflush(stdout) != 0 || ferror(stdout))
        return juml_fail(JUML_ERROR_FILE, "cannot write to standard output: %s", strerror(errno));
    return JUML_OK;
}

static juml_status run(job *self, int count, char *const *words)
{
    JUML_TRY(start(self, count, words));
    if (self->arguments.request == REQUEST_RUN)
        JUML_TRY(run_command(self));
    return juml_context_agree(self->context, is_first_rank() ? print_answer(self) : JUML_OK);
}

static int exit_status(juml_status status)
{
    switch (status) {
    case JUML_OK:
        return EXIT_DONE;
    case JUML_ERROR_ARGUMENT:
        return EXIT_USAGE;
    case JUML_STOPPED:
        return EXIT_STOPPED;
    default:
        return EXIT_FAILED;
    }
}

int main(int count, char **words)
{
    prepare_process();
    resume_listen(count, words);
    tune_prepare(count, words);
    job self = {0};
    const juml_status status = run(&self, count, words);
    if (status != JUML_OK && is_first_rank())
        terminal_say(status == JUML_STOPPED ? "stopped" : "error", juml_last_error());
    if (status == JUML_STOPPED && is_first_rank())
        report_stop(&self);
    job_end(&self);
    pool_clear();

    /* Finalising waits for all ranks, so the launcher cannot end rank 0 before it has spoken. But once MPI
     * itself has failed, the others may never come. */
    if (mpi_is_running() && status != JUML_ERROR_MPI)
        MPI_Finalize();
    return exit_status(status);
}
