#include "comm/shortlist.h"

#include "base/memory.h"

#include <math.h>

static bool precedes(juml_entry a, juml_entry b)
{
    return a.key < b.key || (a.key == b.key && a.row < b.row);
}

juml_status juml_shortlist_create(int64_t places, juml_shortlist *list)
{
    list->places = places;
    JUML_TRY(JUML_NEW(list->entries, places));
    for (int64_t i = 0; i < places; i++)
        list->entries[i] = (juml_entry){INFINITY, INT64_MAX};
    return JUML_OK;
}

/* The entries are a heap with the worst on top. Puts `entry` in the place of that one. */
static void replace_worst(juml_entry *heap, int64_t count, juml_entry entry)
{
    int64_t hole = 0;
    for (int64_t child = 1; child < count; child = 2 * hole + 1) {
        child += child + 1 < count && precedes(heap[child], heap[child + 1]);
        if (!precedes(entry, heap[child]))
            break;
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = entry;
}

void juml_shortlist_offer(juml_shortlist *list, double key, int64_t row)
{
    const juml_entry entry = {key, row};
    if (precedes(entry, list->entries[0]))
        replace_worst(list->entries, list->places, entry);
}

/* An MPI reduction on one element, a whole sorted list. */
// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
static void merge(void *theirs, void *ours, int *length, MPI_Datatype *type)
{
    if (*length == 0)
        return;
    int size = 0;
    MPI_Type_size(*type, &size);
    const int64_t places = size / (int64_t)sizeof(juml_entry);
    const juml_entry *a = theirs;
    juml_entry *b = ours;
    int64_t from_a = 0;
    int64_t from_b = 0;
    while (from_a + from_b < places)
        precedes(a[from_a], b[from_b]) ? from_a++ : from_b++;
    for (int64_t place = places - 1; from_a > 0; place--) /* from the back, so that it works in place */
        b[place] = from_b > 0 && precedes(a[from_a - 1], b[from_b - 1]) ? b[--from_b] : a[--from_a];
}

juml_status juml_shortlist_allreduce(juml_shortlist *list, const juml_comm *comm, int64_t *found)
{
    for (int64_t last = list->places - 1; last > 0; last--) {
        const juml_entry worst = list->entries[0];
        replace_worst(list->entries, last, list->entries[last]);
        list->entries[last] = worst;
    }

    MPI_Datatype whole = MPI_DATATYPE_NULL;
    MPI_Op op = MPI_OP_NULL;
    JUML_TRY(juml_mpi_check(MPI_Type_contiguous((int)(list->places * sizeof(juml_entry)), MPI_BYTE, &whole)));
    juml_status status = juml_mpi_check(MPI_Type_commit(&whole));
    if (status == JUML_OK)
        status = juml_mpi_check(MPI_Op_create(merge, 1, &op));
    if (status == JUML_OK) {
        status = juml_comm_allreduce(comm, list->entries, 1, whole, op);
        MPI_Op_free(&op);
    }
    MPI_Type_free(&whole);

    for (*found = 0; *found < list->places && list->entries[*found].row != INT64_MAX;)
        ++*found;
    return status;
}
