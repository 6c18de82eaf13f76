#include "target/capture.h"

#include <stdlib.h>

void capture_table_init(struct capture_table *table)
{
    *table = (struct capture_table){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void capture_table_add(struct capture_table *table, pid_t pid, struct capture_reader reader)
{
    struct capture_reader *copy = bytes_copy(&reader, sizeof reader);
    pthread_mutex_lock(&table->lock);
    free(map_get_pointer(&table->readers, pid));
    map_put_pointer(&table->readers, pid, copy);
    pthread_mutex_unlock(&table->lock);
}

void capture_table_remove(struct capture_table *table, pid_t pid, const void *state)
{
    pthread_mutex_lock(&table->lock);
    struct capture_reader *reader = map_get_pointer(&table->readers, pid);
    if (reader && reader->state == state) {
        map_remove(&table->readers, pid);
        free(reader);
    }
    pthread_mutex_unlock(&table->lock);
}

struct capture capture_table_read(struct capture_table *table, pid_t parent,
                                  const struct still_thread *thread, struct buffer *room)
{
    struct capture capture = {0};
    pthread_mutex_lock(&table->lock);
    const struct capture_reader *reader = map_get_pointer(&table->readers, thread->pid);
    if (!reader && parent)
        reader = map_get_pointer(&table->readers, parent);
    if (reader) {
        room->size = 0;
        reader->read(reader->state, thread, room);
        capture = (struct capture){reader->owner, room->bytes, room->size};
    }
    pthread_mutex_unlock(&table->lock);
    return capture;
}

void capture_table_free(struct capture_table *table)
{
    map_each (entry, &table->readers)
        free(entry->pointer);
    map_free(&table->readers);
}
