#include "report/html.h"

#include "report/table.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1d242b;background:#fff;max-width:60rem;margin:2rem "
    "auto;padding:0 1rem;overflow-wrap:anywhere}"
    "h1{font-size:1.6rem;margin:0}h2{font-size:1.15rem;margin:2rem 0 .4rem;border-bottom:1px solid #d5dbe1}"
    "p{margin:.4rem 0;color:#46525e}.wide{overflow-x:auto;margin:.6rem 0}"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums;overflow-wrap:normal}"
    "th,td{padding:.2rem .7rem;text-align:right;border-bottom:1px solid #e8ecf0}"
    "th:first-child,td:first-child,.facts td{text-align:left}.marked{background:#fff3c4;font-weight:600}"
    ".figures{display:flex;flex-wrap:wrap;gap:.8rem;margin:1rem 0}"
    ".figures div{background:#eef3f8;border-radius:6px;padding:.5rem 1rem}.figures "
    "b{display:block;font-size:1.5rem}"
    "img,svg{max-width:100%;height:auto}img{image-rendering:pixelated;border:1px solid #d5dbe1}"
    "svg text{font-size:13px;fill:#46525e}.key span{display:inline-block;margin-right:1rem}"
    "i{display:inline-block;height:.8em;width:.8em;margin-right:.3em;background:#2b6cb0}";

void html(FILE *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(page, format, arguments);
    va_end(arguments);
}

void html_text(FILE *page, const char *text)
{
    for (; *text; text++)
        html(page, strchr("<>&\"'", *text) || (unsigned char)*text < ' ' ? "&#%d;" : "%c", *text);
}

static void write_scalar(FILE *page, const json_t *value)
{
    html_text(page, json_is_string(value) ? json_string_value(value) : spell_value(value).text);
}

void html_value(FILE *page, const json_t *value)
{
    if (!json_is_array(value))
        write_scalar(page, value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        html(page, "%s", i ? ", " : "");
        write_scalar(page, json_array_get(value, i));
    }
}

void html_begin(FILE *page, const char *title)
{
    html(page, "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
               "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
               "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
               "style-src 'unsafe-inline'\">\n<title>");
    html_text(page, title);
    html(page, "</title>\n<style>%s</style></head><body>\n<h1>", style);
    html_text(page, title);
    html(page, "</h1>\n");
}

void html_table(FILE *page, const json_t *rows, size_t marked)
{
    html(page, "<div class=\"wide\"><table>\n");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        html(page, i > 0 && i == marked ? "<tr class=\"marked\">" : "<tr>");
        for (size_t c = 0; c < json_array_size(json_array_get(rows, i)); c++) {
            html(page, i ? "<td>" : "<th>");
            html_value(page, json_array_get(json_array_get(rows, i), c));
            html(page, i ? "</td>" : "</th>");
        }
        html(page, "</tr>\n");
    }
    html(page, "</table></div>\n");
}

/* --- Curves --- */

enum { LEFT = 80, TOP = 12, WIDTH = 560, HEIGHT = 220, MOST_POINTS = 2000 };

/* 1, 2 or 5 times a power of ten, for about five ticks. */
static double tick_step(double range)
{
    const double power = pow(10, floor(log10(range / 5))), ratio = range / 5 / power;
    return power * (ratio < 1.5 ? 1 : ratio < 3.5 ? 2 : ratio < 7.5 ? 5 : 10);
}

void html_curve(FILE *page, const json_t *values, const char *x_name, const char *y_name)
{
    const size_t count = json_array_size(values);
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        low = fmin(low, json_number_value(json_array_get(values, i)));
        high = fmax(high, json_number_value(json_array_get(values, i)));
    }
    const double step = tick_step(fmax(high - low, fmax(fabs(high) * 1e-3, 1e-12))),
                 across = WIDTH / fmax((double)count - 1, 1);
    low = floor(low / step) * step;
    const int ticks = (int)fmax(ceil((high - low) / step), 1);
    const double up = HEIGHT / (ticks * step);
    html(page, "<svg role=\"img\" aria-label=\"%s by %s\" width=\"680\" viewBox=\"0 0 680 280\">\n", y_name,
         x_name);
    for (int i = 0; i <= ticks; i++)
        html(page,
             "<path d=\"M%d %.1fh%d\" stroke=\"#e1e6eb\"/><text x=\"%d\" y=\"%.1f\" "
             "text-anchor=\"end\">%.6g</text>\n",
             LEFT, TOP + HEIGHT - i * step * up, WIDTH, LEFT - 8, TOP + HEIGHT + 4 - i * step * up,
             fabs(low + i * step) < step / 2 ? 0 : low + i * step);
    for (size_t gap = (size_t)fmax(tick_step((double)count), 1), place = gap; place <= count; place += gap)
        html(page, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%zu</text>\n",
             LEFT + (double)(place - 1) * across, TOP + HEIGHT + 18, place);
    html(page, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>\n", LEFT + WIDTH / 2,
         TOP + HEIGHT + 38, x_name);
    html(page, "<text transform=\"translate(12 %d) rotate(-90)\" text-anchor=\"middle\">%s</text>\n",
         TOP + HEIGHT / 2, y_name);
    html(page,
         "<path fill=\"none\" stroke=\"#2b6cb0\" stroke-width=\"%d\" stroke-linecap=\"round\" "
         "stroke-linejoin=\"round\" d=\"M",
         count > 1 ? 2 : 8);
    for (size_t i = 0; i < count; i += count / MOST_POINTS + 1)
        html(page, "%.1f %.1f ", LEFT + (double)i * across,
             TOP + HEIGHT - (json_number_value(json_array_get(values, i)) - low) * up);
    html(page, "h0\"/></svg>\n");
}

void html_picture(FILE *page, const uint8_t *png, int64_t size, const char *description)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    html(page, "<img alt=\"%s\" src=\"data:image/png;base64,", description);
    for (int64_t at = 0; at < size; at += 3) {
        const int bits =
            png[at] << 16 | (at + 1 < size ? png[at + 1] << 8 : 0) | (at + 2 < size ? png[at + 2] : 0);
        for (int i = 0; i < 4; i++)
            (void)fputc(at + i <= size ? digits[bits >> (18 - 6 * i) & 63] : '=', page);
    }
    html(page, "\">\n");
}
