/* The page of `juml map`: its tables, and the network with each link as dark and as wide as it is loaded.
 *
 * A grid is drawn as panels of its last two axes, a network with switches in layers, and any other in a
 * circle. */
#include "machine/map.h"

#include "pool.h"
#include "report/html.h"

#include <math.h>

enum { WIDTH = 900, MARGIN = 24, MOST_LINES = 6000, MOST_DOTS = 2048, SHADES = 5 };

typedef struct point {
    double x, y;
} point;

typedef struct drawing {
    const mapping *mapping;
    FILE *out;
    int nodes, vertices;
    point *points;
    double height, step; /* the step between neighbours in a row */
    double greatest;     /* load, before or after */
} drawing;

/* --- Where the vertices go --- */

static void arrange_grid(drawing *self)
{
    const juml_topology *topology = self->mapping->topology;
    int axes = 0;
    while (juml_topology_axis(topology, axes) > 0)
        axes++;
    const int columns = juml_topology_axis(topology, axes - 1), rows = juml_topology_axis(topology, axes - 2);
    const int panels = self->nodes / (columns * rows);
    const double side_by_side =
        fmax(WIDTH / 24.0 / (columns + 1), sqrt(2.0 * panels * (rows + 1) / (columns + 1)));
    const int across = (int)fmin(panels, ceil(side_by_side));
    self->step = fmin(48, WIDTH / (across * (columns + 1.0) - 2));
    for (int node = 0; node < self->nodes; node++) {
        const int panel = node / (columns * rows), x = panel % across * (columns + 1) + node % columns,
                  y = panel / across * (rows + 1) + node / columns % rows;
        self->points[node] = (point){x * self->step, y * self->step};
        self->height = y * self->step;
    }
}

static void arrange_circle(drawing *self)
{
    const double radius = WIDTH / 3.0;
    self->height = 2 * radius;
    self->step = 2 * M_PI * radius / self->nodes;
    for (int node = 0; node < self->nodes; node++) {
        const double angle = 2 * M_PI * node / self->nodes;
        self->points[node] = (point){radius * (1 + sin(angle)), radius * (1 - cos(angle))};
    }
}

/* A switch's layer is its distance from the nearest node, plus 1. Returns the highest. */
static int find_layers(const drawing *self, int *layers)
{
    const juml_topology *topology = self->mapping->topology;
    for (int node = 0; node < self->nodes; node++)
        layers[node] = 1;
    for (int layer = 1, found = self->nodes;; layer++) {
        if (found == self->vertices)
            return layer;
        for (int i = 0; i < 2 * juml_topology_links(topology); i++) {
            const juml_link_info link = juml_topology_link(topology, i / 2);
            const int near = i % 2 ? link.to : link.from, far = i % 2 ? link.from : link.to;
            if (layers[near] == layer && layers[far] == 0) {
                layers[far] = layer + 1;
                found++;
            }
        }
    }
}

static juml_status arrange_layers(drawing *self)
{
    int *layers = NULL, *counts = NULL, *placed = NULL;
    JUML_TRY(POOL_NEW(layers, self->vertices));
    const int top = find_layers(self, layers);
    JUML_TRY(POOL_NEW(counts, top + 1));
    JUML_TRY(POOL_NEW(placed, top + 1));
    for (int v = 0; v < self->vertices; v++)
        counts[layers[v]]++;
    self->height = 360;
    self->step = (double)WIDTH / self->nodes;
    for (int v = 0; v < self->vertices; v++)
        self->points[v] = (point){WIDTH * (placed[layers[v]]++ + 0.5) / counts[layers[v]],
                                  self->height * (top - layers[v] + 0.5) / (top - 0.5)};
    return JUML_OK;
}

static juml_status arrange(drawing *self)
{
    JUML_TRY(POOL_NEW(self->points, self->vertices));
    if (self->vertices > self->nodes)
        return arrange_layers(self);
    if (juml_topology_axis(self->mapping->topology, 1) > 0)
        arrange_grid(self);
    else
        arrange_circle(self);
    return JUML_OK;
}

/* --- Drawing --- */

static void write_colour(FILE *out, double share)
{
    html(out, "hsl(%.0f,85%%,%.0f%%)", 50 - 50 * share, 70 - 38 * share);
}

/* A link that would pass over other vertices of its row or column is bent. */
static void begin_line(const drawing *self, int index)
{
    const juml_link_info link = juml_topology_link(self->mapping->topology, index);
    const point a = self->points[link.from], b = self->points[link.to];
    const double length = hypot(b.x - a.x, b.y - a.y);
    const bool is_bent =
        self->vertices > self->nodes ? a.y == b.y : length > 1.01 * self->step && (a.x == b.x || a.y == b.y);
    const double bend = !is_bent ? 0 : self->vertices > self->nodes ? 0.5 : 0.7 * self->step / length;
    html(self->out, "<path d=\"M%.1f %.1fQ%.1f %.1f %.1f %.1f\"", a.x, a.y,
         (a.x + b.x) / 2 + bend * (b.y - a.y), (a.y + b.y) / 2 - bend * (b.x - a.x), b.x, b.y);
}

static void write_vertex(const drawing *self, int vertex)
{
    json_t *name = map_vertex(self->mapping, vertex);
    html_value(self->out, name);
    json_decref(name);
}

static void draw_load(const drawing *self, int index, double load)
{
    const juml_link_info link = juml_topology_link(self->mapping->topology, index);
    begin_line(self, index);
    html(self->out, " stroke-width=\"%.1f\" stroke=\"", 1 + fmin(4, self->step / 4) * load / self->greatest);
    write_colour(self->out, load / self->greatest);
    html(self->out, "\"><title>");
    write_vertex(self, link.from);
    html(self->out, " and ");
    write_vertex(self, link.to);
    html(self->out, ": %.6g bytes a cable</title></path>\n", load);
}

static void draw_dots(const drawing *self)
{
    for (int v = 0; v < self->vertices && self->vertices <= MOST_DOTS; v++) {
        html(self->out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\" fill=\"%s\"><title>", self->points[v].x,
             self->points[v].y, fmin(4, self->step / 4) + (v >= self->nodes),
             v < self->nodes ? "#46525e" : "#2b6cb0");
        write_vertex(self, v);
        html(self->out, "</title></circle>\n");
    }
}

/* `outcome` is NULL for the bare network, and `added` for one without more cables. */
static juml_status draw(const drawing *self, const char *title, const map_outcome *outcome, const int *added)
{
    const int all = juml_topology_links(self->mapping->topology);
    int *links = NULL, count = 0;
    JUML_TRY(outcome ? map_rank_links(self->mapping, outcome, &links, &count) : JUML_OK);
    html(self->out, "<h2>%s</h2>\n", title);
    if (all > MOST_LINES)
        html(self->out, "<p>Of %d links, only the busiest are drawn: at most %d.</p>\n", all, MOST_LINES);
    html(self->out,
         "<svg role=\"img\" aria-label=\"%s\" width=\"%d\" viewBox=\"%d %d %d %.0f\" fill=\"none\">\n", title,
         WIDTH, -MARGIN, -MARGIN, WIDTH + 2 * MARGIN, self->height + 2 * MARGIN);
    for (int link = 0; link < all && all <= MOST_LINES; link++)
        if (!outcome || map_load(self->mapping, outcome, link, 0) == 0) {
            begin_line(self, link);
            html(self->out, " stroke=\"#c9d1d9\"/>\n");
        }
    for (int i = count < MOST_LINES ? count : MOST_LINES; i-- > 0;) {
        const int more = added ? added[links[i]] : 0;
        if (more > 0) {
            begin_line(self, links[i]);
            html(self->out, " stroke=\"#2b6cb0\" stroke-width=\"10\"><title>%d more</title></path>\n", more);
        }
        draw_load(self, links[i], map_load(self->mapping, outcome, links[i], more));
    }
    draw_dots(self);
    html(self->out, "</svg>\n");
    return JUML_OK;
}

static juml_status draw_loads(drawing *self)
{
    const mapping *map = self->mapping;
    for (int link = 0; link < juml_topology_links(map->topology); link++)
        self->greatest = fmax(
            self->greatest, fmax(map_load(map, &map->before, link, 0), map_load(map, &map->after, link, 0)));
    html(self->out, "<p class=\"key\">Bytes on a cable, in its busier direction: ");
    for (int shade = 1; shade <= SHADES; shade++) {
        html(self->out, "<span><i style=\"background:");
        write_colour(self->out, (double)shade / SHADES);
        html(self->out, "\"></i>%.3g</span>", self->greatest * shade / SHADES);
    }
    html(self->out, "</p>\n");
    JUML_TRY(draw(self, "Link loads in the given order", &map->before, NULL));
    JUML_TRY(draw(self, "Link loads after mapping", &map->after, NULL));
    return map->budget > 0 ? draw(self, "With more links, on blue", &map->after, map->added) : JUML_OK;
}

juml_status map_write_page(FILE *out, void *user)
{
    const mapping *map = user;
    drawing self = {map, out, .nodes = juml_topology_nodes(map->topology)};
    self.vertices = self.nodes + juml_topology_switches(map->topology);
    JUML_TRY(arrange(&self));
    html_begin(out, "juml map");
    JUML_TRY(map->pattern ? draw_loads(&self) : draw(&self, "Links", NULL, NULL));
    json_t *tables = map_tables(map->job->report);
    for (size_t i = 0; i < json_array_size(tables); i++) {
        html(out, "<h2>");
        html_value(out, json_array_get(json_array_get(tables, i), 0));
        html(out, "</h2>\n");
        html_table(out, json_array_get(json_array_get(tables, i), 1), 0);
    }
    json_decref(tables);
    html(out, "<p>Made by juml %s.</p>\n</body></html>\n", juml_version());
    return JUML_OK;
}
