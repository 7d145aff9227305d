#include "job/address.h"

#include "pool.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

/* --- Splitting --- */

/* stat() of the first `length` bytes of `text`. */
static bool look_at(const char *text, size_t length, struct stat *facts)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%.*s", (int)length, text) < PATH_MAX &&
           stat(length ? path : ".", facts) == 0;
}

static bool starts_with_file(const char *text, size_t length)
{
    struct stat facts;
    return look_at(text, length, &facts) && !S_ISDIR(facts.st_mode);
}

bool is_file(const char *path)
{
    return starts_with_file(path, strlen(path));
}

static bool starts_with_folder(const char *text, size_t length)
{
    struct stat facts;
    return look_at(text, length, &facts) && S_ISDIR(facts.st_mode);
}

bool is_folder(const char *path)
{
    return *path && starts_with_folder(path, strlen(path));
}

bool has_ending(const char *path, const char *ending)
{
    return strlen(path) >= strlen(ending) && strcasecmp(path + strlen(path) - strlen(ending), ending) == 0;
}

/* A dot, a letter, and more letters or digits; so not the fraction in "12.5:1.csv". */
static bool follows_ending(const char *text, size_t place)
{
    size_t start = place;
    while (start > 0 && isalnum((unsigned char)text[start - 1]))
        start--;
    return start > 0 && text[start - 1] == '.' && isalpha((unsigned char)text[start]);
}

static juml_status split(const char *text, size_t length, address *parts)
{
    parts->names = text[length] && text[length + 1] ? text + length + 1 : NULL;
    return pool_copy(text, length, &parts->path);
}

juml_status address_of_output(const char *text, address *output)
{
    for (size_t place = strlen(text); place-- > 0;) {
        if (text[place] == '/' && starts_with_folder(text, place))
            break;
        if (text[place] == ':' && (follows_ending(text, place) || (place > 0 && text[place - 1] == '/')))
            return split(text, place, output);
    }
    return split(text, strlen(text), output);
}

juml_status address_of_input(const char *text, address *input)
{
    for (size_t place = strlen(text); place > 0; place--)
        if ((text[place] == ':' || text[place] == '\0') && starts_with_file(text, place))
            return split(text, place, input);
    for (size_t place = strlen(text); place > 0; place--)
        if ((text[place] == ':' || text[place] == '\0') && starts_with_folder(text, place))
            return split(text, place, input);
    return address_of_output(text, input);
}

/* --- Comparing --- */

static bool same_node(const char *a, size_t a_length, const char *b, size_t b_length)
{
    struct stat first;
    struct stat second;
    return look_at(a, a_length, &first) && look_at(b, b_length, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Without slashes at the end. */
static size_t bare_length(const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return length;
}

size_t folder_length(const char *path)
{
    const char *slash = memrchr(path, '/', bare_length(path));
    return slash ? (size_t)(slash - path) + 1 : 0;
}

bool same_file(const char *a, const char *b)
{
    const size_t a_folder = folder_length(a);
    const size_t b_folder = folder_length(b);
    const size_t a_length = bare_length(a);
    const size_t b_length = bare_length(b);
    return same_node(a, a_length, b, b_length) ||
           (a_length - a_folder == b_length - b_folder &&
            memcmp(a + a_folder, b + b_folder, a_length - a_folder) == 0 &&
            same_node(a, a_folder, b, b_folder));
}

/* Moves past slashes and "." steps, and returns the length of the next step; 0 at the end of the name. */
static size_t next_step(const char **name)
{
    for (;;) {
        *name += strspn(*name, "/");
        const size_t length = strcspn(*name, "/,");
        if (length != 1 || **name != '.')
            return length;
        ++*name;
    }
}

static bool first_overlaps(const char *names, const char *name)
{
    for (;;) {
        const size_t length = next_step(&names);
        const size_t other_length = next_step(&name);
        if (length == 0 || other_length == 0)
            return true;
        if (length != other_length || memcmp(names, name, length) != 0)
            return false;
        names += length;
        name += length;
    }
}

bool names_overlap(const char *names, const char *name)
{
    while (!first_overlaps(names, name)) {
        names = strchr(names, ',');
        if (!names)
            return false;
        names++;
    }
    return true;
}
