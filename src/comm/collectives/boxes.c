/* The window is POSIX's and not MPI's, for two reasons: freeing it waits for nobody, and a full /dev/shm is
 * an error here and not a SIGBUS later. */
#include "comm/collectives/boxes.h"

#include "base/hash.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* A simulator runs one rank at a time, so one that polled memory would wait for ever. */
#ifdef JUML_SIMULATED
enum { CAN_SHARE = false };
#else
enum { CAN_SHARE = true };
#endif

static int64_t draw_token(void)
{
    struct timespec now = {0};
    (void)timespec_get(&now, TIME_UTC);
    const int64_t words[] = {now.tv_sec, now.tv_nsec, getpid()};
    return (int64_t)(juml_hash_words(JUML_HASH_START, words, 3) >> 1);
}

static bool map(const char *name, bool creates, juml_boxes *boxes)
{
    const int descriptor = shm_open(name, creates ? O_RDWR | O_CREAT | O_EXCL : O_RDWR, 0600);
    if (descriptor < 0)
        return false;
    void *window = MAP_FAILED;
    if (!creates || posix_fallocate(descriptor, 0, (off_t)boxes->bytes) == 0)
        window = mmap(NULL, boxes->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    boxes->window = window == MAP_FAILED ? NULL : window;
    return boxes->window != NULL;
}

static juml_status open_window(const juml_comm *comm, const char *name, int member, int members,
                               juml_boxes *boxes)
{
    int64_t failed[JUML_AGREED_WORDS] = {members > 1 && member == 0 && !map(name, true, boxes)};
    JUML_TRY(juml_comm_agree_on(comm, JUML_OK, failed));
    failed[0] = failed[0] || (member > 0 && !map(name, false, boxes));
    JUML_TRY(juml_comm_agree_on(comm, JUML_OK, failed));
    boxes->exist = !failed[0];
    return JUML_OK;
}

juml_status juml_boxes_open(const juml_comm *comm, const juml_seating *seating, juml_boxes *boxes)
{
    if (boxes->is_tried || !CAN_SHARE)
        return JUML_OK;
    int64_t token[JUML_AGREED_WORDS] = {draw_token()};
    JUML_TRY(juml_comm_agree_on(comm, JUML_OK, token));
    const int host = juml_seating_group(seating, 0, comm->rank), *starts = seating->levels[0].starts + host;
    const int member = seating->places[comm->rank] - starts[0], members = starts[1] - starts[0];
    char name[64];
    (void)snprintf(name, sizeof name, "/juml-%" PRIx64 "-%d", token[0], host);
    *boxes = (juml_boxes){.bytes = (size_t)members * JUML_BOXES_EACH * sizeof(juml_mailbox),
                          .first_place = starts[0]};
    const juml_status status = open_window(comm, name, member, members, boxes);
    if (member == 0 && members > 1)
        shm_unlink(name);
    if (!boxes->exist)
        juml_boxes_close(boxes);
    boxes->is_tried = status == JUML_OK;
    return status;
}

void juml_boxes_close(juml_boxes *boxes)
{
    if (boxes->window)
        munmap(boxes->window, boxes->bytes);
    *boxes = (juml_boxes){0};
}
