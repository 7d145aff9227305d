/* Writes Open MPI's rules file. Open MPI ignores a faulty one in silence, so every block starts at 0 bytes,
 * and blocks with its defaults fence the sizes that were tuned on both sides. */
#include "base/integers.h"
#include "base/memory.h"
#include "comm/profile.h"
#include "machine/tuner/open_mpi.h"

#include <juml/tune.h>

#include <inttypes.h>
#include <jansson.h>
#include <limits.h>
#include <string.h>

enum { MOST_RULES = 4096 };

typedef struct listing {
    juml_contest contest;
    juml_rule *rules; /* a variant's method is the number of a candidate */
    int64_t count;
} listing;

static juml_status read_rule(json_t *entry, const juml_contest *contest, juml_rule *rule)
{
    const char *name = NULL;
    JUML_TRY(juml_profile_read_rule(entry, rule, &name));
    if (rule->variant.segment > INT_MAX)
        return juml_fail(JUML_ERROR_FILE, "a segment is too long for Open MPI");
    for (rule->variant.method = 0; rule->variant.method < contest->count; rule->variant.method++)
        if (strcmp(name, contest->candidates[rule->variant.method].name) == 0)
            return JUML_OK;
    return juml_fail(JUML_ERROR_FILE, "juml exports no algorithm '%.60s'", name);
}

static juml_status read_rules(const json_t *list, listing *self)
{
    if (json_array_size(list) > MOST_RULES)
        return juml_fail(JUML_ERROR_FILE, "the profile has more than %d rules for Open MPI's %s", MOST_RULES,
                         self->contest.name);
    JUML_TRY(JUML_NEW(self->rules, (int64_t)json_array_size(list)));
    for (; self->count < (int64_t)json_array_size(list); self->count++)
        if (read_rule(json_array_get(list, (size_t)self->count), &self->contest, &self->rules[self->count]) !=
            JUML_OK)
            return juml_fail(JUML_ERROR_FILE, "rule %" PRId64 " for Open MPI's %s: %s", self->count + 1,
                             self->contest.name, juml_last_error());
    return JUML_OK;
}

/* The least value above `after` at which a range begins or ends; INT64_MAX for none. */
static int64_t next_edge(int64_t next, int64_t after, int64_t least, int64_t most)
{
    return juml_min(next, least > after ? least : most >= after && most < INT64_MAX ? most + 1 : INT64_MAX);
}

static int64_t next_ranks(const listing *self, int64_t after)
{
    int64_t next = INT64_MAX;
    for (const juml_rule *rule = self->rules; rule < self->rules + self->count; rule++)
        next = next_edge(next, after, rule->least_ranks, rule->most_ranks);
    return next;
}

/* Returns the number of lines, and writes them if there is a stream. */
static int write_block(const listing *self, int64_t ranks, FILE *out)
{
    /* The key of an all-to-all or an allgather is the bytes of all blocks. */
    const int64_t blocks = self->contest.collective == JUML_ALLTOALL ? ranks : 1;
    int lines = 0;
    for (int64_t bytes = 0, next = 0; bytes <= INT64_MAX / 2 / blocks; bytes = next, lines++) {
        const juml_rule *match = NULL;
        next = INT64_MAX;
        for (const juml_rule *rule = self->rules; rule < self->rules + self->count; rule++) {
            if (ranks < rule->least_ranks || ranks > rule->most_ranks)
                continue;
            match = !match && rule->least_bytes <= bytes && bytes <= rule->most_bytes ? rule : match;
            next = next_edge(next, bytes, rule->least_bytes, rule->most_bytes);
        }
        const juml_entrant *chosen = &self->contest.candidates[match ? match->variant.method : 0];
        if (out)
            (void)fprintf(out, "%" PRId64 " %d 0 %" PRId64 " # %s\n", bytes * blocks, chosen->variant.method,
                          match ? match->variant.segment : 0, chosen->name);
    }
    return lines;
}

static void write_collective(const listing *self, FILE *out)
{
    int blocks = 0;
    for (int64_t ranks = 1; ranks <= INT_MAX; ranks = next_ranks(self, ranks))
        blocks++;
    (void)fprintf(out, "\n%d # %s\n%d # sizes of communicators\n", self->contest.ompi, self->contest.name,
                  blocks);
    for (int64_t ranks = 1; ranks <= INT_MAX; ranks = next_ranks(self, ranks)) {
        (void)fprintf(out, "%" PRId64 " %d # from so many ranks, so many rules\n", ranks,
                      write_block(self, ranks, NULL));
        write_block(self, ranks, out);
    }
}

static juml_status check_lists(const json_t *lists)
{
    if (!json_is_object(lists))
        return juml_fail(
            JUML_ERROR_DATA,
            "the profile has no rules for Open MPI; they are measured when it is made with --export-ompi");
    size_t known = 0;
    for (int i = 0; i < JUML_OMPI_CONTESTS; i++) {
        juml_contest contest;
        juml_ompi_contest(i, true, &contest);
        known += json_is_array(json_object_get(lists, contest.name));
    }
    if (known < json_object_size(lists))
        return juml_fail(JUML_ERROR_FILE, "the profile's rules for Open MPI must be lists named allreduce, "
                                          "bcast, alltoall or allgather");
    return JUML_OK;
}

static juml_status write_file(const json_t *lists, FILE *out)
{
    JUML_TRY(check_lists(lists));
    (void)fprintf(
        out,
        "# Written by juml tune. Use it with:\n"
        "#   mpirun --mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_dynamic_rules_filename FILE\n"
        "# A rule is: from so many bytes, the algorithm, its fan-out, the bytes of a segment.\n"
        "%d # collectives\n",
        JUML_OMPI_CONTESTS);
    juml_status status = JUML_OK;
    for (int i = 0; i < JUML_OMPI_CONTESTS && status == JUML_OK; i++) {
        listing each = {0};
        juml_ompi_contest(i, true, &each.contest);
        status = read_rules(json_object_get(lists, each.contest.name), &each);
        if (status == JUML_OK)
            write_collective(&each, out);
        free(each.rules);
    }
    return status;
}

juml_status juml_tune_export(const char *profile, char **rules)
{
    if (!profile || !rules)
        return juml_null_argument(__func__);
    *rules = NULL;
    json_t *parsed = NULL;
    JUML_TRY(juml_profile_parse(profile, &parsed));
    size_t size = 0;
    FILE *out = open_memstream(rules, &size);
    juml_status status =
        out ? write_file(json_object_get(json_object_get(parsed, "open_mpi"), "rules"), out) : JUML_OK;
    const bool is_written = out && !ferror(out);
    if (!out || fclose(out) != 0 || !is_written)
        status = juml_fail(JUML_ERROR_MEMORY, "out of memory for the rules");
    json_decref(parsed);
    if (status != JUML_OK) {
        free(*rules);
        *rules = NULL;
    }
    return status;
}
