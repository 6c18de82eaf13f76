#include "testing.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "runtime/dotnet/spool.h"

#define PIECE_BYTES (64 * KIB)
#define FILE_BYTES (4 * MIB)
#define PATIENCE_MILLISECONDS 60000
#define LOOK_MILLISECONDS 10

static size_t space_of(int file)
{
    struct stat status;
    assert_int_equal(fstat(file, &status), 0);
    return status.st_blocks * S_BLKSIZE;
}

static void fill(int file)
{
    static const uint8_t piece[PIECE_BYTES] = {1};
    for (size_t size = 0; size < FILE_BYTES; size += sizeof piece)
        assert_true(file_write_all(file, piece, sizeof piece));
}

static size_t drain(struct spool *spool)
{
    uint8_t piece[PIECE_BYTES];
    size_t total = 0;
    for (size_t size = 1; size; total += size)
        assert_ok(spool_read(spool, piece, sizeof piece, &size));
    return total;
}

static void a_file_gives_its_space_back_with_a_reader_or_without(void **state)
{
    (void)state;
    char path[] = "/tmp/jitsight-spool-XXXXXX";
    AUTO_CLOSE int file = mkstemp(path);
    struct spool spool;
    assert_true(spool_open_file(path, getpid(), &spool));
    assert_int_not_equal(access(path, F_OK), 0);
    fill(file);
    assert_int_equal(drain(&spool), FILE_BYTES);
    assert_in_range(space_of(file), 0, MIB);

    spool_close(&spool);
    fill(file);
    for (int waited = 0; space_of(file) > MIB; waited += LOOK_MILLISECONDS) {
        assert_in_range(waited, 0, PATIENCE_MILLISECONDS);
        poll(NULL, 0, LOOK_MILLISECONDS);
    }
}

static void a_socket_never_waits_for_the_reader_and_is_closed_when_it_leaves(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    AUTO_CLOSE int writer = ends[1];
    struct spool spool;
    assert_ok(spool_open_socket(ends[0], &spool));
    close(ends[0]);
    fill(writer);
    spool_close(&spool);
    assert_int_equal(poll(&(struct pollfd){writer, POLLIN, 0}, 1, PATIENCE_MILLISECONDS), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_gives_its_space_back_with_a_reader_or_without),
        cmocka_unit_test(a_socket_never_waits_for_the_reader_and_is_closed_when_it_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
