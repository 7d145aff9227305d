/* What Open MPI's monitoring writes: PREFIX.RANK.prof for each rank, or all of those joined in one .prof
 * file.
 *
 * A line such as "E 0 1 4096 bytes 2 msgs sent" is of the program's own messages (E), of those inside
 * collectives (I), or of one-sided bytes that were put (S) or got (R). The others count those bytes again.
 * The line of MPI_COMM_WORLD tells the number of ranks, and so which files an earlier, larger run left. */
#include "base/integers.h"
#include "base/lines.h"
#include "base/memory.h"
#include "base/text.h"
#include "mapping/pattern.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

typedef struct monitor {
    juml_pattern *pattern;
    char *prefix, *path;
    int sections;         /* each rank writes one */
    int world;            /* its ranks; 0 until a line tells */
    int64_t highest_rank; /* that a line names */
} monitor;

static juml_status read_communicator(monitor *self, char *rest)
{
    const char *name = juml_next_word(&rest);
    if (!name || strcmp(name, "MPI_COMM_WORLD") != 0 || !juml_next_word(&rest)) /* "procs:" */
        return JUML_OK;
    int ranks = 0;
    while (juml_next_word(&rest))
        ranks++;
    if (self->world > 0 && ranks != self->world)
        return juml_fail(JUML_ERROR_FILE, "it is from a run of %d ranks, and the lines before from one of %d",
                         ranks, self->world);
    self->world = ranks;
    return JUML_OK;
}

static juml_status read_line(void *user, char *line, int64_t number)
{
    (void)number;
    monitor *self = user;
    self->sections += strncmp(line, "# POINT TO POINT", strlen("# POINT TO POINT")) == 0;
    const char *kind = juml_next_word(&line);
    if (kind && strcmp(kind, "D") == 0)
        return read_communicator(self, line);
    if (!kind || strlen(kind) != 1 || !strchr("EISR", *kind))
        return JUML_OK;
    int64_t numbers[3];
    const char *word = NULL;
    bool is_valid = true;
    for (int i = 0; i < 3 && is_valid; i++)
        is_valid = (word = juml_next_word(&line)) && juml_parse_integer(word, &numbers[i]);
    if (!is_valid || !(word = juml_next_word(&line)) || strcmp(word, "bytes") != 0)
        return juml_fail(JUML_ERROR_FILE, "it should read like '%s 0 1 4096 bytes'", kind);
    self->highest_rank = juml_max(self->highest_rank, juml_max(numbers[0], numbers[1]));
    return juml_pattern_add(self->pattern, numbers[*kind == 'R'], numbers[*kind != 'R'], (double)numbers[2]);
}

static juml_status read_file(monitor *self, const char *path)
{
    const int before = self->sections;
    JUML_TRY(juml_read_lines(path, read_line, self));
    if (self->sections == before)
        return juml_fail(JUML_ERROR_FILE,
                         "%s is not from Open MPI's monitoring: it has no '# POINT TO POINT'", path);
    return JUML_OK;
}

/* The length of PREFIX in PREFIX.3.prof or PREFIX.*.prof; else that of all. */
static size_t prefix_length(const char *name, bool *is_joined)
{
    const size_t length = strlen(name), ending = strlen(".prof");
    if (length < ending || strcasecmp(name + length - ending, ".prof") != 0)
        return length;
    size_t start = length - ending;
    while (start > 0 && strchr("0123456789*", name[start - 1]))
        start--;
    *is_joined = start == 0 || start == length - ending || name[start - 1] != '.';
    return *is_joined ? length : start - 1;
}

static juml_status read_files(monitor *self, const char *name, bool *found)
{
    bool is_joined = false;
    JUML_TRY(juml_format(&self->path, "%s.0.prof", name)); /* a prefix may itself end in .prof */
    const size_t length = access(self->path, F_OK) == 0 ? strlen(name) : prefix_length(name, &is_joined);
    JUML_TRY(juml_format(&self->prefix, "%.*s", (int)length, name));
    *found = is_joined || name[length];
    self->pattern->ranks = JUML_MOST_RANKS; /* until they are counted */
    JUML_TRY(is_joined ? read_file(self, name) : JUML_OK);
    for (int rank = 0; !is_joined && (self->world == 0 || rank < self->world); rank++) {
        JUML_TRY(juml_format(&self->path, "%s.%d.prof", self->prefix, rank));
        if (access(self->path, F_OK) != 0 &&
            (rank > 0 ? rank > self->highest_rank && self->world == 0 : !*found))
            break;
        *found = true;
        JUML_TRY(read_file(self, self->path));
    }
    if (self->world > 0 && self->sections != self->world)
        return juml_fail(JUML_ERROR_FILE, "%s is from a run of %d ranks, but holds the lines of %d", name,
                         self->world, self->sections);
    if (self->highest_rank >= self->sections && *found)
        return juml_fail(JUML_ERROR_FILE, "%s names rank %d, but holds the lines of only %d ranks", name,
                         (int)self->highest_rank, self->sections);
    self->pattern->ranks = self->sections;
    return JUML_OK;
}

juml_status juml_read_monitoring(const char *name, juml_pattern *self, bool *found)
{
    monitor files = {.pattern = self};
    const juml_status status = read_files(&files, name, found);
    free(files.prefix);
    free(files.path);
    return status;
}
