#include "machine/tune.h"
#include "report/table.h"

#include <string.h>

json_t *json_bytes(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    int unit = 0;
    for (; bytes >= 1024 && unit < 3; unit++)
        bytes /= 1024;
    return json_sprintf(bytes < 1000 ? "%.3g %s" : "%.0f %s", bytes, units[unit]);
}

static double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

json_t *json_variant(const json_t *rule)
{
    const char *method = json_string_value(json_object_get(rule, "method"));
    if (number_at(rule, "segment") == 0)
        return json_string(method);
    json_t *segment = json_bytes(number_at(rule, "segment"));
    json_t *both = segment && method ? json_sprintf("%s, %s", method, json_string_value(segment)) : NULL;
    json_decref(segment);
    return both;
}

json_t *tune_gains_table(const json_t *report)
{
    json_t *rows = json_pack("[[ssssss]]", "", "size", "method, segment", "MPI, us", "tuned, us", "gain");
    const json_t *gains = json_object_get(report, "gains");
    for (juml_collective collective = JUML_ALLREDUCE; juml_collective_name(collective); collective++)
        for (size_t i = 0; i < json_array_size(gains); i++) {
            const json_t *gain = json_array_get(gains, i);
            if (strcmp(json_string_value(json_object_get(gain, "collective")),
                       juml_collective_name(collective)) == 0)
                json_array_append_new(rows,
                                      json_pack("[sooooo]", juml_collective_name(collective),
                                                json_bytes(number_at(gain, "bytes")), json_variant(gain),
                                                json_sprintf("%.2f", 1e6 * number_at(gain, "mpi_seconds")),
                                                json_sprintf("%.2f", 1e6 * number_at(gain, "tuned_seconds")),
                                                json_sprintf("%.2fx", number_at(gain, "gain"))));
        }
    return rows;
}

static void print_link(const char *label, const json_t *link)
{
    const json_t *model = json_object_get(link, "hockney");
    if (number_at(model, "per_byte") > 0)
        printf("%-15s %.2f us, %.2f GB/s\n", label, 1e6 * number_at(model, "latency"),
               1e-9 / number_at(model, "per_byte"));
}

static void print_rules(const char *label, const json_t *holder)
{
    const char *name = NULL;
    json_t *list = NULL;
    size_t rules = 0, measured = 0;
    json_object_foreach (json_object_get(holder, "rules"), name, list) {
        const json_t *rows =
            json_object_get(json_object_get(json_object_get(holder, "learning"), name), "measured");
        rules += json_array_size(list);
        for (size_t row = 0; row < json_array_size(rows) && !strstr(name, "_begin"); row++)
            measured += json_array_size(json_object_get(json_array_get(rows, row), "bytes"));
    }
    if (holder)
        printf("%-15s %zu, from %zu sizes timed\n", label, rules, measured);
}

static void print_paths(const char *label, const json_t *paths)
{
    for (size_t i = 0; i < json_array_size(paths); i++) {
        printf("%-15s ", i ? "" : label);
        print_value(json_array_get(paths, i));
        printf("\n");
    }
}

void tune_summarise(json_t *report)
{
    print_link("in a host", json_object_get(json_object_get(report, "links"), "host"));
    print_link("between hosts", json_object_get(json_object_get(report, "links"), "network"));
    print_rules("rules", report);
    print_rules("for Open MPI", json_object_get(report, "open_mpi"));
    printf("measured afresh on %.0f ranks:\n", number_at(report, "ranks"));
    json_t *gains = tune_gains_table(report);
    print_table(gains);
    json_decref(gains);
    print_paths("written", json_object_get(report, "written"));
    if (!json_object_get(report, "written") && !json_object_get(report, "checked"))
        printf("The profile was not saved; add --output FILE to keep it.\n");
}
