#include "comm/profile.h"

#include "base/memory.h"

#ifdef JUML_HAS_JANSSON

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_FILE = 64 << 20 };

/* [least, most], where null sets no upper bound. Left out, it is everything. */
static juml_status read_bounds(const json_t *rule, const char *key, int64_t *least, int64_t *most)
{
    const json_t *pair = json_object_get(rule, key), *first = json_array_get(pair, 0),
                 *last = json_array_get(pair, 1);
    *least = json_integer_value(first);
    *most = json_is_integer(last) ? json_integer_value(last) : INT64_MAX;
    if (pair && !(json_array_size(pair) == 2 && json_is_integer(first) &&
                  (json_is_integer(last) || json_is_null(last)) && *least >= 0 && *least <= *most))
        return juml_fail(JUML_ERROR_FILE,
                         "\"%s\" must be [least, most] or [least, null], in whole numbers from 0", key);
    return JUML_OK;
}

juml_status juml_profile_read_rule(json_t *entry, juml_rule *rule, const char **method)
{
    json_int_t segment = 0;
    json_t *bounds = NULL;
    json_error_t error;
    if (json_unpack_ex(entry, &error, JSON_STRICT, "{ss s?I s?o s?o}", "method", method, "segment", &segment,
                       "ranks", &bounds, "bytes", &bounds) != 0)
        return juml_fail(JUML_ERROR_FILE,
                         "%s; a rule has a \"method\", and may have \"segment\", \"ranks\" and \"bytes\"",
                         error.text);
    if (segment < 0)
        return juml_fail(JUML_ERROR_FILE, "\"segment\" is negative");
    rule->variant.segment = segment;
    JUML_TRY(read_bounds(entry, "ranks", &rule->least_ranks, &rule->most_ranks));
    return read_bounds(entry, "bytes", &rule->least_bytes, &rule->most_bytes);
}

static juml_status read_rule(json_t *entry, juml_rule *rule)
{
    const char *method = NULL;
    JUML_TRY(juml_profile_read_rule(entry, rule, &method));
    return juml_method_find(rule->collective, method, &rule->variant.method);
}

static juml_status find_collective(const char *name, juml_rule *kind)
{
    for (juml_collective collective = JUML_ALLREDUCE; juml_collective_name(collective); collective++) {
        *kind = (juml_rule){.collective = collective,
                            .is_split = juml_split_name(collective) &&
                                        strcmp(juml_split_name(collective), name) == 0};
        if (kind->is_split || strcmp(juml_collective_name(collective), name) == 0)
            return JUML_OK;
    }
    return juml_fail(JUML_ERROR_FILE,
                     "there is no collective '%.60s'; there are allreduce, allreduce_begin, broadcast, "
                     "broadcast_begin, alltoall and sparse_alltoall",
                     name);
}

static juml_status read_list(const char *name, const json_t *list, juml_rule *rules, int64_t *count)
{
    juml_rule kind;
    JUML_TRY(find_collective(name, &kind));
    if (!json_is_array(list))
        return juml_fail(JUML_ERROR_FILE, "the rules of %s are not a list", name);
    for (size_t i = 0; i < json_array_size(list); i++) {
        rules[*count] = kind;
        if (read_rule(json_array_get(list, i), &rules[(*count)++]) != JUML_OK)
            return juml_fail(JUML_ERROR_FILE, "rule %zu of %s: %s", i + 1, name, juml_last_error());
    }
    return JUML_OK;
}

static juml_status check_format(json_t *profile)
{
    const char *format = "";
    json_int_t version = 0;
    if (json_unpack(profile, "{ss sI}", "format", &format, "version", &version) != 0 ||
        strcmp(format, JUML_PROFILE_FORMAT) != 0 || version < 1)
        return juml_fail(JUML_ERROR_FILE, "it lacks the \"format\": \"" JUML_PROFILE_FORMAT
                                          "\" and the whole \"version\" that juml tune writes");
    if (version > JUML_PROFILE_VERSION)
        return juml_fail(JUML_ERROR_FILE, "it has format version %lld, and this juml reads up to %d",
                         (long long)version, JUML_PROFILE_VERSION);
    return JUML_OK;
}

juml_status juml_profile_parse(const char *text, json_t **profile)
{
    json_error_t error;
    *profile =
        json_loads(text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0), JSON_REJECT_DUPLICATES, &error);
    if (!*profile)
        return juml_fail(JUML_ERROR_FILE, "line %d is not JSON in UTF-8: %s", error.line, error.text);
    const juml_status status = check_format(*profile);
    if (status != JUML_OK) {
        json_decref(*profile);
        *profile = NULL;
    }
    return status;
}

static juml_status read_lists(json_t *lists, juml_rule **rules, int64_t *count)
{
    const char *name = NULL;
    json_t *list = NULL;
    if (!json_is_object(lists))
        return juml_fail(JUML_ERROR_FILE, "it has no \"rules\"");
    int64_t total = 0;
    json_object_foreach (lists, name, list)
        total += (int64_t)json_array_size(list);
    JUML_TRY(JUML_NEW(*rules, total));
    json_object_foreach (lists, name, list)
        JUML_TRY(read_list(name, list, *rules, count));
    return JUML_OK;
}

static juml_status read_platform(json_t *whole, juml_platform *platform)
{
    const char *mpi = "", *processor = "", *placement = "";
    if (json_unpack(whole, "{s?s s?s s?s s?i s?i}", "mpi", &mpi, "processor", &processor, "placement",
                    &placement, "ranks", &platform->ranks, "ranks_per_host", &platform->ranks_per_host) != 0)
        return juml_fail(JUML_ERROR_FILE,
                         "its \"mpi\", \"processor\" and \"placement\" must be text, and its \"ranks\" and "
                         "\"ranks_per_host\" whole numbers");
    platform->mpi = juml_make_from(mpi, "");
    platform->placement = juml_make_from(placement, "");
    platform->processor = juml_make_from(processor, "");
    return JUML_OK;
}

juml_status juml_profile_take(const char *text, juml_profile *profile)
{
    json_t *whole = NULL;
    JUML_TRY(juml_profile_parse(text, &whole));
    juml_status status = read_platform(whole, &profile->platform);
    if (status == JUML_OK)
        status = read_lists(json_object_get(whole, "rules"), &profile->rules, &profile->count);
    json_decref(whole);
    return status;
}

static juml_status read_text(int descriptor, char **text)
{
    struct stat facts;
    if (descriptor < 0 || fstat(descriptor, &facts) != 0)
        return juml_fail(JUML_ERROR_FILE, "%s", strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return juml_fail(JUML_ERROR_FILE, "it is not a regular file");
    if (facts.st_size > LARGEST_FILE)
        return juml_fail(JUML_ERROR_FILE, "it is larger than %d MiB", LARGEST_FILE >> 20);
    JUML_TRY(JUML_NEW(*text, facts.st_size + 1));
    return read(descriptor, *text, (size_t)facts.st_size) < 0
               ? juml_fail(JUML_ERROR_FILE, "%s", strerror(errno))
               : JUML_OK;
}

juml_status juml_profile_read(const char *path, juml_profile *profile)
{
    const int descriptor =
        open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe would wait for its writer */
    char *text = NULL;
    juml_status status = read_text(descriptor, &text);
    if (descriptor >= 0)
        close(descriptor);
    if (status == JUML_OK)
        status = juml_profile_take(text, profile);
    free(text);
    return status == JUML_OK
               ? JUML_OK
               : juml_fail(status, "cannot use the tuning profile %s: %s", path, juml_last_error());
}

#else

juml_status juml_profile_read(const char *path, juml_profile *profile)
{
    (void)profile;
    return juml_fail(JUML_ERROR_FILE, "cannot use the tuning profile %s: juml was built without Jansson",
                     path);
}

#endif
