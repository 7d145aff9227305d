#include "base/spelling.h"

#include "base/integers.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { LONGEST = 64 };

static int fold(char letter)
{
    return letter == '_' ? '-' : tolower((unsigned char)letter);
}

/* Insertions, deletions, replacements and swaps of neighbours that turn one into the other. */
static int64_t edit_distance(const char *a, int64_t a_length, const char *b, int64_t b_length)
{
    int64_t cost[LONGEST + 1][LONGEST + 1];
    for (int64_t i = 0; i <= a_length; i++) {
        for (int64_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = juml_min(juml_min(cost[i - 1][j], cost[i][j - 1]) + 1,
                                  cost[i - 1][j - 1] + (fold(a[i - 1]) != fold(b[j - 1])));
            if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) && fold(a[i - 2]) == fold(b[j - 1]))
                cost[i][j] = juml_min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_length][b_length];
}

const char *juml_closest_name(const char *typed, const char *const *candidates, int64_t count)
{
    const int64_t length = (int64_t)strlen(typed);
    const int64_t tolerance = (length + 1) / 3;
    const char *closest = NULL;
    int64_t least = tolerance + 1;
    for (int64_t i = 0; i < count && length <= LONGEST; i++) {
        const int64_t other = (int64_t)strlen(candidates[i]);
        int64_t distance = other <= LONGEST ? edit_distance(typed, length, candidates[i], other) : INT64_MAX;
        if (length >= 3 && strncasecmp(typed, candidates[i], (size_t)length) == 0)
            distance = juml_min(distance, tolerance); /* an abbreviation */
        if (distance < least) {
            least = distance;
            closest = candidates[i];
        }
    }
    return closest;
}
