/* What `juml map` found, for people. The terminal and the page show the same tables. */
#include "machine/map.h"

#include "report/table.h"

enum { MOST_WIDENED = 40 };

static json_t *at(const json_t *object, const char *key)
{
    return json_object_get(object, key);
}

/* Takes over the first row. Returns the rows. */
static json_t *add_table(json_t *tables, json_t *title, json_t *first_row)
{
    json_t *rows = json_pack("[o]", first_row);
    return json_array_append_new(tables, json_pack("[oo]", title, rows)) == 0 ? rows : NULL;
}

static void add_network(json_t *tables, const json_t *report)
{
    static const char *const keys[] = {"switches", "links", "diameter", "mean_distance"},
                             *const names[] = {"switches", "links", "diameter", "mean distance"};
    json_t *rows = add_table(tables, json_sprintf("Network %s", json_string_value(at(report, "topology"))),
                             json_pack("[sO]", "nodes", at(report, "nodes")));
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        json_array_append_new(rows, json_pack("[sO]", names[i], at(report, keys[i])));
    json_array_append_new(
        rows, json_pack("[sOs]", "bisection", at(report, "bisection"),
                        json_is_true(at(report, "bisection_is_exact")) ? "(exact)" : "(upper bound)"));
}

static void add_costs(json_t *tables, const json_t *report)
{
    static const char *const figures[][3] = {
        {"hop-bytes", "hop_bytes_before", "hop_bytes"},
        {"hops per byte", "hops_per_byte_before", "hops_per_byte"},
        {"dilation (longest way)", "dilation_before", "dilation"},
        {"bytes on the busiest cable", "max_load_before", "max_load"},
        {"bytes across the bisection", "bisection_bytes_before", "bisection_bytes"}};
    json_t *rows = add_table(
        tables,
        json_sprintf("Traffic %s: %zu ranks in %s slots, %s bytes", json_string_value(at(report, "traffic")),
                     json_array_size(at(report, "placement")), spell_value(at(report, "slots")).text,
                     spell_value(at(report, "bytes")).text),
        json_pack("[sss]", "", "before", "after"));
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        json_array_append_new(
            rows, json_pack("[sOO]", figures[i][0], at(report, figures[i][1]), at(report, figures[i][2])));
}

static void add_bounds(json_t *tables, const json_t *report)
{
    static const char *const bounds[][2] = {
        {"by the bisection", "bisection"}, {"by the longest way", "distance"}, {"by both", "seconds"}};
    json_t *rows = add_table(tables,
                             json_sprintf("Lower bound on the seconds, at %g Gbit/s and %g us a hop",
                                          json_number_value(at(report, "bytes_per_second")) * 8 / 1e9,
                                          json_number_value(at(report, "seconds_per_hop")) * 1e6),
                             json_pack("[sss]", "", "before", "after"));
    for (size_t i = 0; i < sizeof bounds / sizeof *bounds; i++)
        json_array_append_new(rows, json_pack("[sOO]", bounds[i][0],
                                              at(at(report, "time_bound_before"), bounds[i][1]),
                                              at(at(report, "time_bound"), bounds[i][1])));
}

/* The objects' keys are the heading. */
static void add_list(json_t *tables, json_t *title, const json_t *objects, size_t most)
{
    if (json_array_size(objects) == 0) {
        json_decref(title);
        return;
    }
    json_t *rows = add_table(tables, title, json_array()), *value = NULL;
    const char *key = NULL;
    json_object_foreach (json_array_get(objects, 0), key, value)
        json_array_append_new(json_array_get(rows, 0), json_string(key));
    for (size_t i = 0; i < json_array_size(objects) && i < most; i++) {
        json_t *row = json_array();
        json_object_foreach (json_array_get(objects, i), key, value)
            json_array_append_new(row, json_is_string(value) ? json_incref(value)
                                                             : json_string(spell_value(value).text));
        json_array_append_new(rows, row);
    }
    if (json_array_size(objects) > most)
        json_array_append_new(
            rows, json_pack("[o]", json_sprintf("and %zu more", json_array_size(objects) - most)));
}

json_t *map_tables(const json_t *report)
{
    json_t *tables = json_array();
    add_network(tables, report);
    if (!at(report, "placement"))
        return tables;
    add_costs(tables, report);
    add_bounds(tables, report);
    add_list(tables, json_string("Methods"), at(report, "methods"), SIZE_MAX);
    add_list(tables, json_string("Most loaded links"), at(report, "busiest_links"), SIZE_MAX);
    const json_t *budget = at(report, "link_budget");
    if (budget)
        add_list(tables,
                 json_sprintf("%s more links take the busiest cable from %s to %s bytes",
                              spell_value(at(budget, "budget")).text,
                              spell_value(at(report, "max_load")).text,
                              spell_value(at(budget, "max_load")).text),
                 at(budget, "links"), MOST_WIDENED);
    return tables;
}

void map_summarise(json_t *report)
{
    json_t *tables = map_tables(report);
    for (size_t i = 0; i < json_array_size(tables); i++) {
        printf("%s", i ? "\n" : "");
        print_value(json_array_get(json_array_get(tables, i), 0));
        printf("\n");
        print_table(json_array_get(json_array_get(tables, i), 1));
    }
    json_decref(tables);
    const json_t *written = at(report, "written");
    for (size_t i = 0; i < json_array_size(written); i++) {
        printf("%s", i ? ", " : "\nWritten: ");
        print_value(json_array_get(written, i));
    }
    if (written)
        printf("\n");
    else if (at(report, "placement"))
        printf("\n--rankfile, --hostfile or --json gives the placement.\n");
}
