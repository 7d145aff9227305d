/* The decision maps: for each collective, which method runs on how many ranks and bytes. */
#include "machine/tune.h"
#include "report/html.h"

#include <math.h>

enum { LEFT = 90, WIDTH = 800, ROW_HEIGHT = 28 };

static const char usual_colour[] = "#e3e7eb";
static const char *const colours[] = {"#2b6cb0", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00",
                                      "#f0e442", "#6b46c1", "#8c6d31", "#9ae6b4", "#1d242b", "#feb2b2"};

typedef struct map {
    FILE *out;
    double octaves; /* from 4 bytes to twice the largest */
    json_t *keys;   /* the variants' names, in the order of their colours */
} map;

static double bound(const json_t *rule, const char *key, size_t side)
{
    const json_t *value = json_array_get(json_object_get(rule, key), side);
    return json_is_integer(value) ? json_number_value(value) : side ? INFINITY : 0;
}

static double across(const map *self, double bytes)
{
    return LEFT + WIDTH * fmin(log2(fmax(bytes, 4) / 4) / self->octaves, 1);
}

static const char *colour_of(size_t key)
{
    return colours[key % (sizeof colours / sizeof *colours)];
}

static void draw_rule(const map *self, const json_t *rule, size_t top)
{
    json_t *name = json_variant(rule);
    size_t key = 0;
    while (key < json_array_size(self->keys) && !json_equal(name, json_array_get(self->keys, key)))
        key++;
    if (key == json_array_size(self->keys))
        json_array_append(self->keys, name);
    const double left = across(self, bound(rule, "bytes", 0));
    html(self->out, "<rect x=\"%.1f\" y=\"%zu\" width=\"%.1f\" height=\"%d\" fill=\"%s\"><title>", left, top,
         across(self, bound(rule, "bytes", 1) + 1) - left, ROW_HEIGHT - 8, colour_of(key));
    html_value(self->out, name);
    html(self->out, "</title></rect>\n");
    json_decref(name);
}

static void draw_row(const map *self, const json_t *row, const json_t *rules, size_t top)
{
    const double least = bound(row, "ranks", 0), most = bound(row, "ranks", 1);
    html(self->out, "<text x=\"%d\" y=\"%zu\" text-anchor=\"end\">%.0f", LEFT - 8, top + 15, least);
    if (most > least)
        html(self->out, "&#8211;%.0f", most);
    html(self->out, " ranks</text><rect x=\"%d\" y=\"%zu\" width=\"%d\" height=\"%d\" fill=\"%s\"/>\n", LEFT,
         top, WIDTH, ROW_HEIGHT - 8, usual_colour);
    for (size_t i = json_array_size(rules); i-- > 0;) { /* the first that matches counts, so it lies on top */
        const json_t *rule = json_array_get(rules, i);
        if (bound(rule, "ranks", 0) <= least && least <= bound(rule, "ranks", 1))
            draw_rule(self, rule, top);
    }
    const json_t *sizes = json_object_get(row, "bytes");
    for (size_t i = 0; i < json_array_size(sizes); i++)
        html(self->out, "<circle cx=\"%.1f\" cy=\"%zu\" r=\"1.3\" fill=\"#46525e\"/>",
             across(self, json_number_value(json_array_get(sizes, i))), top + ROW_HEIGHT - 5);
}

static void draw_map(FILE *out, const json_t *rules, const json_t *rows, double largest)
{
    const map self = {out, log2(fmax(largest, 1024) / 2), json_array()};
    const size_t count = json_array_size(rows), height = count * ROW_HEIGHT;
    html(out, "<svg role=\"img\" aria-label=\"methods by ranks and bytes\" viewBox=\"0 0 %d %zu\">\n",
         LEFT + WIDTH + 30, height + 22);
    for (size_t row = 0; row < count; row++)
        draw_row(&self, json_array_get(rows, count - 1 - row), rules, row * ROW_HEIGHT);
    for (int power = 3; power <= self.octaves + 1; power += 3) {
        json_t *label = json_bytes(ldexp(1, power));
        html(out, "<text x=\"%.1f\" y=\"%zu\" text-anchor=\"middle\">", across(&self, ldexp(1, power)),
             height + 14);
        html_value(out, label);
        html(out, "</text>\n");
        json_decref(label);
    }
    html(out, "</svg>\n<p class=\"key\"><span><i style=\"background:%s\"></i>MPI's default</span>",
         usual_colour);
    for (size_t key = 0; key < json_array_size(self.keys); key++) {
        html(out, "<span><i style=\"background:%s\"></i>", colour_of(key));
        html_value(out, json_array_get(self.keys, key));
        html(out, "</span>");
    }
    html(out, "</p>\n");
    json_decref(self.keys);
}

static void draw_maps(FILE *out, const char *owner, const json_t *holder, const json_t *profile)
{
    const char *name = NULL;
    json_t *rules = NULL;
    /* A profile that was written by hand tells of no measurements. */
    json_t *own_row =
        json_pack("[{s[OO]}]", "ranks", json_object_get(profile, "ranks"), json_object_get(profile, "ranks"));
    json_object_foreach (json_object_get(holder, "rules"), name, rules) {
        const json_t *rows =
            json_object_get(json_object_get(json_object_get(holder, "learning"), name), "measured");
        html(out, "<h2>%s", owner);
        html_text(out, name);
        html(out, "</h2>\n");
        draw_map(out, rules, rows ? rows : own_row, json_number_value(json_object_get(profile, "largest")));
    }
    json_decref(own_row);
}

void tune_write_page(FILE *out, const json_t *report, const json_t *profile)
{
    html_begin(out, "juml tune");
    html(out, "<p>Tuned with ");
    html_value(out, json_object_get(profile, "mpi"));
    html(out, ". A map shows the method for each size of communicator and of message; for an all-to-all, of "
              "one block. "
              "Dots mark the sizes that were timed.</p>\n");
    draw_maps(out, "", profile, profile);
    draw_maps(out, "Open MPI's ", json_object_get(profile, "open_mpi"), profile);
    html(out, "<h2>Measured afresh</h2>\n");
    json_t *gains = tune_gains_table(report);
    html_table(out, gains, 0);
    json_decref(gains);
    html(out, "<p>Made by juml %s.</p>\n</body></html>\n", juml_version());
}
