/* Streams of small items, each for a handler on any rank. Items travel together in buffers of bounded size,
 * and a run ends by itself once all are handled, those that handlers sent included. It needs MPI alone. */
#ifndef JUML_STREAM_H
#define JUML_STREAM_H

#include <juml/comm.h>

typedef struct juml_stream juml_stream;

/* Both may send, and must not wait for another rank in any other way; the communicator refuses them its
 * collectives. A failure of either ends the run on all ranks. `item` lasts for the call, and is aligned for
 * any type of its size that needs at most 8 bytes. */
typedef juml_status juml_stream_handler(juml_stream *stream, void *user, const void *item);
typedef juml_status juml_stream_producer(juml_stream *stream, void *user);

/* Zero chooses the default. All ranks pass the same, but for the backlog. */
typedef struct juml_stream_options {
    size_t size;          /* of this structure */
    int64_t buffer_items; /* in one message; by default a rank's buffers take at most 3 MiB in all */
    int64_t backlog;      /* the most bytes of handlers' items that may wait for a buffer; 1 GiB */
    int dimensions;       /* of the grid along which items travel; the fewest that keep to 64 neighbours */
} juml_stream_options;

/* COLLECTIVE. Items have 1 to 2^20 bytes. `options` may be NULL. */
JUML_API juml_status juml_stream_create(const juml_comm *comm, size_t item_size, juml_stream_handler *handler,
                                        const juml_stream_options *options, juml_stream **stream);

/* COLLECTIVE, and before that of its communicator. */
JUML_API void juml_stream_destroy(juml_stream *stream);

/* COLLECTIVE. Calls `producer`, which may be NULL, and returns when every item of every rank has been handled
 * once, in no particular order. Handlers get `user` too, and run one at a time on the calling thread. A
 * failure drops the items under way. Either way the stream can run again. */
JUML_API juml_status juml_stream_run(juml_stream *stream, juml_stream_producer *producer, void *user);

/* For a producer or a handler. Copies the item. A producer's call may wait for room, and may run handlers; a
 * handler's does neither. It fails once this rank knows that the run has failed. */
JUML_API juml_status juml_stream_send(juml_stream *stream, int to, const void *item);

#endif
