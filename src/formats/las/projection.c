#include "formats/las/projection.h"

#include "base/hash.h"
#include "base/integers.h"
#include "base/memory.h"
#include "formats/las/bytes.h"

enum { WKT_ID = 2112, KEYS_ID = 34735, KEY_REALS_ID = 34736, LONGEST = 1 << 20 };
enum { MODEL_KEY = 1024, GEOGRAPHIC_KEY = 2048, PROJECTED_KEY = 3072, VERTICAL_KEY = 4096 };
enum { PROJECTED_MODEL = 1, USER_DEFINED = 32767 };

/* After a count, each key is four numbers: its name, where its value is (0 for here), a count and the value.
 */
static void read_keys(const uint8_t *keys, int64_t size, juml_las_projection *projection)
{
    int64_t geographic = 0;
    bool is_projected = false;
    for (const uint8_t *key = keys + 8; key + 8 <= keys + size; key += 8) {
        const int64_t name = juml_las_get(key, 2);
        const int64_t value = juml_las_get(key + 2, 2) ? 0 : juml_las_get(key + 6, 2) % USER_DEFINED;
        is_projected =
            is_projected || name == PROJECTED_KEY || (name == MODEL_KEY && value == PROJECTED_MODEL);
        if (name == GEOGRAPHIC_KEY)
            geographic = value;
        if (name == PROJECTED_KEY || name == VERTICAL_KEY)
            projection->codes[name == VERTICAL_KEY] = value;
    }
    if (!is_projected)
        projection->codes[0] = geographic;
}

/* The EPSG code of the first element that starts with one of `keywords`; not those of its parts. */
static int64_t code_of(const char *wkt, const char *const *keywords)
{
    const char *element = NULL;
    for (; *keywords && !element; keywords++)
        element = strstr(wkt, *keywords);
    int depth = 0;
    bool is_quoted = false;
    for (const char *at = element; at && *at; at++) {
        is_quoted ^= *at == '"';
        depth += is_quoted ? 0 : (*at == '[') - (*at == ']');
        if (*at == ']' && depth == 0)
            break;
        if (depth == 2 && strncmp(at, "[\"EPSG\",", 8) == 0)
            return strtoll(at + 8 + strspn(at + 8, " \""), NULL, 10);
    }
    return 0;
}

static void read_wkt(const char *wkt, juml_las_projection *projection)
{
    static const char *const horizontal[] = {"PROJCS[", "PROJCRS[", "GEOGCS[", "GEOGCRS[", NULL};
    static const char *const vertical[] = {"VERT_CS[", "VERTCRS[", NULL};
    projection->codes[0] = code_of(wkt, horizontal);
    projection->codes[1] = code_of(wkt, vertical);
}

static juml_status read_record(const juml_las_file *file, int id, juml_las_projection *projection)
{
    const juml_las_record *record = juml_las_find_record(file, "LASF_Projection", id);
    if (!record)
        return JUML_OK;
    int64_t size = juml_min(record->size, LONGEST);
    uint8_t *bytes = NULL;
    JUML_TRY(JUML_NEW(bytes, size + 8));
    const juml_status status = juml_las_read_bytes(file, record->data, size, bytes);
    if (id == WKT_ID) {
        size = (int64_t)strlen((char *)bytes);
        read_wkt((char *)bytes, projection);
    } else if (id == KEYS_ID) {
        read_keys(bytes, size, projection);
    }
    for (int64_t i = 0; i < size; i++)
        projection->hash =
            ((projection->hash ? projection->hash : JUML_HASH_START) ^ bytes[i]) * JUML_HASH_PRIME;
    free(bytes);
    return status;
}

juml_status juml_las_read_projection(const juml_las_file *file, juml_las_projection *projection)
{
    *projection = (juml_las_projection){0};
    JUML_TRY(read_record(file, WKT_ID, projection));
    if (projection->hash)
        return JUML_OK;
    JUML_TRY(read_record(file, KEYS_ID, projection));
    return read_record(file, KEY_REALS_ID, projection);
}
