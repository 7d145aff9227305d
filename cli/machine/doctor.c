#include "machine/doctor.h"

#include "report/report.h"
#include "report/table.h"

#include <juml/doctor.h>

#include <stdlib.h>
#include <string.h>

enum { NAME_WIDTH = 20, LINE_WIDTH = 100 };

/* --- The report --- */

static json_t *json_fact(const juml_fact *fact)
{
    switch (fact->type) {
    case JUML_FACT_SWITCH:
        return json_boolean(fact->number != 0);
    case JUML_FACT_COUNT:
    case JUML_FACT_BYTES:
        return json_integer((json_int_t)fact->number);
    case JUML_FACT_SECONDS:
    case JUML_FACT_RATIO:
        return json_number(fact->number);
    default:
        return json_text(fact->word);
    }
}

static void report_finding(void *user, const juml_finding *finding)
{
    const job *self = user;
    json_t *entry = json_object(), *units = json_object();
    for (const juml_fact *fact = finding->facts; fact < finding->facts + finding->fact_count; fact++) {
        json_object_set_new(entry, fact->name, json_fact(fact));
        if (fact->type == JUML_FACT_BYTES || fact->type == JUML_FACT_SECONDS)
            json_object_set_new(units, fact->name,
                                json_string(fact->type == JUML_FACT_BYTES ? "bytes" : "s"));
    }
    json_object_set_new(entry, "units", units);
    json_object_set_new(entry, "meaning", json_text(finding->meaning));
    if (finding->ranks_needed > juml_context_ranks(self->context))
        json_object_set_new(entry, "ranks_needed", json_integer(finding->ranks_needed));
    json_object_set_new(json_object_get(self->report, "probes"), finding->probe, entry);
}

static double message_seconds(const json_t *entry)
{
    return json_number_value(json_object_get(entry, "message_to_itself"));
}

static void report_thread_levels(json_t *entry)
{
    json_t *lowest = doctor_try_thread_level("single"), *highest = doctor_try_thread_level("multiple");
    const char *granted = json_string_value(json_object_get(highest, "value"));
    const bool is_priced = lowest && granted && strcmp(granted, "multiple") == 0;
    const double cost = message_seconds(highest) / message_seconds(lowest);
    json_object_set_new(entry, "highest", json_text(granted));
    json_object_set_new(entry, "cost_of_multiple", is_priced ? json_number(cost) : json_null());
    if (is_priced)
        json_object_set_new(entry, "meaning",
                            json_sprintf("%s A job that asks for MPI_THREAD_MULTIPLE gets it, and a small "
                                         "message then takes %.1f times the work of MPI_THREAD_SINGLE.",
                                         json_string_value(json_object_get(entry, "meaning")), cost));
    json_decref(lowest);
    json_decref(highest);
}

static void report_library(job *self)
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0, version = 0, subversion = 0;
    MPI_Get_library_version(library, &length);
    MPI_Get_version(&version, &subversion);
    library[strcspn(library, ",\n")] = '\0';
    char *label = strstr(library, "Version:"); /* as in "MPICH Version:    4.0.2" */
    if (label) {
        const char *number = label + strlen("Version:");
        number += strspn(number, " \t");
        memmove(label, number, strlen(number) + 1);
    }
    report_set(self, "mpi",
               json_pack("{so so}", "library", json_text(library), "standard",
                         json_sprintf("%d.%d", version, subversion)));
}

static juml_status doctor(job *self)
{
    const word_list *asked = &self->arguments.values[FLAG_PROBE];
    choices known = {0};
    const char *names[MOST_CHOICES];
    for (int i = 0; (names[i] = juml_doctor_probe_name(i)); i++)
        choices_add(&known, names[i]);
    const int all = known.count;
    choices_add(&known, "all");
    bool is_asked[MOST_CHOICES] = {false};
    for (int i = 0; i < asked->count; i++) {
        if (choices_find(&known, asked->items[i]) < 0)
            return choices_refuse(&known, "probe", asked->items[i]);
        is_asked[choices_find(&known, asked->items[i])] = true;
    }
    int count = 0;
    for (int i = 0; i < all; i++)
        if (is_asked[i] || is_asked[all])
            names[count++] = names[i];

    report_library(self);
    report_set(self, "probes", json_object());
    JUML_TRY(juml_doctor(self->context, names, count, report_finding, self));
    json_t *probes = json_object_get(self->report, "probes");
    if (count == 0 && probes)
        json_object_set_new(probes, "large_count",
                            json_pack("{sn s{} ss}", "value", "units", "meaning",
                                      "Whether a message of more than 2 GiB arrives was not tried, since it "
                                      "takes that much memory; use --probe large_count."));
    if (json_object_get(probes, "thread_level") && !getenv("JUML_THREAD_LEVEL"))
        report_thread_levels(json_object_get(probes, "thread_level"));
    return JUML_OK;
}

/* --- The summary --- */

/* Goes on in the column to the right of the names. */
static void print_wrapped(const char *words, int length, int *column)
{
    if (*column + 1 + length > LINE_WIDTH)
        *column = printf("\n%*s", NAME_WIDTH, "") - 1;
    *column += printf(" %.*s", length, words);
}

static spelled_value spell_fact(const json_t *entry, const char *name)
{
    const json_t *value = json_object_get(entry, name);
    const char *unit = json_string_value(json_object_get(json_object_get(entry, "units"), name));
    spelled_value spelled = {""};
    if (json_is_number(value))
        (void)snprintf(spelled.text, sizeof spelled.text, json_is_real(value) ? "%.2g%s%s" : "%.0f%s%s",
                       json_number_value(value), unit ? " " : "", unit ? unit : "");
    else
        (void)snprintf(spelled.text, sizeof spelled.text, "%s",
                       json_is_string(value) ? json_string_value(value)
                       : json_is_null(value) ? "unknown"
                       : json_is_true(value) ? "yes"
                                             : "no");
    return spelled;
}

static bool is_detail(const char *key, const json_t *value)
{
    return !json_is_null(value) && !json_is_object(value) && strcmp(key, "value") != 0 &&
           strcmp(key, "meaning") != 0;
}

static void print_finding(const char *name, json_t *entry)
{
    printf("\n%-*s %s", NAME_WIDTH, name, spell_fact(entry, "value").text);
    int column = LINE_WIDTH;
    for (const char *word = json_string_value(json_object_get(entry, "meaning")); *word;
         word += strspn(word, " ")) {
        print_wrapped(word, (int)strcspn(word, " "), &column);
        word += strcspn(word, " ");
    }
    column = LINE_WIDTH;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (entry, key, value) {
        char detail[LINE_WIDTH];
        if (is_detail(key, value))
            print_wrapped(detail,
                          snprintf(detail, sizeof detail, "[%s: %s]", key, spell_fact(entry, key).text),
                          &column);
    }
    printf("\n");
}

static void summarise(json_t *report)
{
    const json_t *mpi = json_object_get(report, "mpi");
    const json_int_t ranks = json_integer_value(json_object_get(report, "ranks"));
    print_value(json_object_get(mpi, "library"));
    printf(", MPI %s, on %" JSON_INTEGER_FORMAT " rank%s\n",
           json_string_value(json_object_get(mpi, "standard")), ranks, ranks == 1 ? "" : "s");
    const char *name = NULL;
    json_t *entry = NULL;
    json_int_t needed = 0;
    json_object_foreach (json_object_get(report, "probes"), name, entry) {
        print_finding(name, entry);
        if (json_integer_value(json_object_get(entry, "ranks_needed")) > needed)
            needed = json_integer_value(json_object_get(entry, "ranks_needed"));
    }
    if (needed)
        printf("\nThe probes with ranks_needed have more to say under mpirun -n %" JSON_INTEGER_FORMAT ".\n",
               needed);
}

const command doctor_command = {
    .name = "doctor",
    .usage = "[--probe NAME]...",
    .summary = "Probe how this MPI and these hosts behave, and say what that means for a program.",
    .subject = SUBJECT_MACHINE,
    .flags = FLAG_LIST(FLAG_PROBE),
    .run = doctor,
    .summarise = summarise,
};
