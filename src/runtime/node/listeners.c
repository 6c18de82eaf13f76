#include "runtime/node/listeners.h"

#include <dirent.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"

#define TABLE_LIMIT (256 * MIB)
#define LINK_BYTES 64
#define DECIMAL 10
#define HEXADECIMAL 16
#define LISTENING "0A"

/* The columns of /proc/net/tcp. */
enum {
    LOCAL_ADDRESS = 1,
    STATE = 3,
    INODE = 9,
    COLUMN_COUNT
};

/* `sockets` is a set of inodes. */
static void read_descriptors(pid_t pid, struct listeners *listeners, struct map *sockets)
{
    AUTO_FREE char *path = text_format("/proc/%d/fd", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char link[LINK_BYTES] = {0};
        if (readlinkat(dirfd(folder), entry->d_name, link, sizeof link - 1) < 0)
            continue;
        const char *inode = text_after(link, "socket:[");
        if (inode)
            map_put(sockets, strtoull(inode, NULL, DECIMAL), true);
        else if (strcmp(link, "anon_inode:[eventpoll]") == 0)
            vector_push(&listeners->loops, (int)strtol(entry->d_name, NULL, DECIMAL));
    }
    closedir(folder);
}

/* "0100007F:240D": the address is in words of the machine's own order. */
static bool read_address(const char *text, struct listener *listener)
{
    enum {
        WORD_DIGITS = 8
    };
    uint32_t words[sizeof(struct in6_addr) / sizeof(uint32_t)] = {0};
    size_t digits = strcspn(text, ":");
    if (!text[digits] || (digits != WORD_DIGITS && digits != WORD_DIGITS * COUNT_OF(words)))
        return false;
    for (size_t i = 0; i < digits / WORD_DIGITS; i++) {
        char word[WORD_DIGITS + 1] = {0};
        memcpy(word, text + i * WORD_DIGITS, WORD_DIGITS);
        words[i] = strtoul(word, NULL, HEXADECIMAL);
    }
    listener->port = strtoul(text + digits + 1, NULL, HEXADECIMAL);
    bool takes_any = strspn(text, "0") == digits;
    if (digits == WORD_DIGITS) {
        listener->address.four =
            (struct sockaddr_in){.sin_family = AF_INET,
                                 .sin_port = htons(listener->port),
                                 .sin_addr = {takes_any ? htonl(INADDR_LOOPBACK) : words[0]}};
        return true;
    }
    listener->address.six = (struct sockaddr_in6){
        .sin6_family = AF_INET6, .sin6_port = htons(listener->port), .sin6_addr = in6addr_loopback};
    if (!takes_any)
        memcpy(&listener->address.six.sin6_addr, words, sizeof words);
    return true;
}

static void read_row(char *row, const struct map *sockets, struct listeners *listeners)
{
    const char *columns[COLUMN_COUNT];
    char *rest = NULL;
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        columns[i] = strtok_r(i ? NULL : row, " ", &rest);
        if (!columns[i])
            return;
    }
    struct listener listener = {.inode = strtoull(columns[INODE], NULL, DECIMAL)};
    if (strcmp(columns[STATE], LISTENING) == 0 && map_get(sockets, listener.inode) &&
        read_address(columns[LOCAL_ADDRESS], &listener))
        vector_push(&listeners->all, listener);
}

void listeners_read(pid_t pid, struct listeners *listeners)
{
    static const char *const tables[] = {"tcp", "tcp6"};
    CLEANUP(map_free) struct map sockets = {0};
    read_descriptors(pid, listeners, &sockets);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        AUTO_FREE char *path = text_format("/proc/%d/net/%s", pid, tables[i]);
        CLEANUP(buffer_free) struct buffer table = {0};
        error_free(file_read(path, TABLE_LIMIT, &table));
        for (char *rest = buffer_text(&table), *row; (row = strsep(&rest, "\n"));)
            read_row(row, &sockets, listeners);
    }
}

bool listeners_have(const struct listeners *listeners, uint64_t inode)
{
    vector_each (listener, &listeners->all) {
        if (listener->inode == inode)
            return true;
    }
    return false;
}

static bool has_loop(const struct listeners *listeners, int descriptor)
{
    vector_each (loop, &listeners->loops) {
        if (*loop == descriptor)
            return true;
    }
    return false;
}

static bool loop_has(pid_t pid, int loop, const struct listener *listener)
{
    AUTO_FREE char *path = text_format("/proc/%d/fdinfo/%d", pid, loop);
    AUTO_FREE char *inode = text_format(" ino:%" PRIx64 " ", listener->inode);
    CLEANUP(buffer_free) struct buffer text = {0};
    error_free(file_read(path, MIB, &text));
    return strstr(buffer_text(&text), inode) != NULL;
}

bool listeners_new_loop_has(pid_t pid, const struct listeners *before, const struct listeners *now,
                            const struct listener *listener)
{
    vector_each (loop, &now->loops) {
        if (!has_loop(before, *loop) && loop_has(pid, *loop, listener))
            return true;
    }
    return false;
}

void listeners_free(struct listeners *listeners)
{
    vector_free(&listeners->all);
    vector_free(&listeners->loops);
}
