#include "testing.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "runtime/dotnet/spool.h"

#define PIECE_BYTES (64 * KIB)
#define FILE_BYTES (4 * MIB)
#define PATIENCE_MILLISECONDS 60000
#define LOOK_MILLISECONDS 10
#define FAREWELL "stop"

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

/* The writer of a stream, and the socket on which it takes the farewell. */
struct writer {
    int stream;
    int server;
};

static void writer_close(struct writer *writer)
{
    close_descriptor_at(&writer->stream);
    close_descriptor_at(&writer->server);
}

static struct writer open_spool(struct spool *spool)
{
    char folder[] = "/tmp/jitsight-spool-XXXXXX";
    assert_non_null(mkdtemp(folder));
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", folder);
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    struct writer writer = {ends[1], socket(AF_UNIX, SOCK_STREAM, 0)};
    assert_true(writer.server >= 0 &&
                bind(writer.server, (struct sockaddr *)&address, sizeof address) == 0 &&
                listen(writer.server, 1) == 0);
    AUTO_CLOSE int place = open(address.sun_path, O_PATH);
    unlink(address.sun_path);
    rmdir(folder);
    assert_ok(
        spool_open_socket(ends[0], &(struct farewell){place, FAREWELL, sizeof FAREWELL}, spool));
    close(ends[0]);
    return writer;
}

static void expect_farewell(const struct writer *writer)
{
    assert_int_equal(poll(&(struct pollfd){writer->server, POLLIN, 0}, 1, PATIENCE_MILLISECONDS),
                     1);
    AUTO_CLOSE int connection = accept(writer->server, NULL, NULL);
    char message[sizeof FAREWELL];
    assert_int_equal(recv(connection, message, sizeof message, MSG_WAITALL), sizeof message);
    assert_string_equal(message, FAREWELL);
}

static void a_socket_never_waits_for_the_reader_and_is_stopped_when_it_leaves(void **state)
{
    (void)state;
    struct spool spool;
    CLEANUP(writer_close) struct writer writer = open_spool(&spool);
    fill(writer.stream);
    spool_close(&spool);
    expect_farewell(&writer);
}

static void what_follows_the_farewell_is_kept(void **state)
{
    (void)state;
    CLEANUP(spool_close) struct spool spool;
    CLEANUP(writer_close) struct writer writer = open_spool(&spool);
    spool_ask_for_end(&spool);
    expect_farewell(&writer);
    fill(writer.stream);
    assert_false(spool_await_end(&spool, 0));
    close_descriptor_at(&writer.stream);
    assert_true(spool_await_end(&spool, PATIENCE_MILLISECONDS * MILLISECOND));
    assert_int_equal(lseek(spool.file, 0, SEEK_END), FILE_BYTES);
}

static void a_stream_that_is_over_gets_no_farewell(void **state)
{
    (void)state;
    CLEANUP(spool_close) struct spool spool;
    CLEANUP(writer_close) struct writer writer = open_spool(&spool);
    fill(writer.stream);
    close_descriptor_at(&writer.stream);
    spool_ask_for_end(&spool);
    assert_true(spool_await_end(&spool, PATIENCE_MILLISECONDS * MILLISECOND));
    assert_int_equal(poll(&(struct pollfd){writer.server, POLLIN, 0}, 1, 0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_gives_its_space_back_with_a_reader_or_without),
        cmocka_unit_test(a_socket_never_waits_for_the_reader_and_is_stopped_when_it_leaves),
        cmocka_unit_test(what_follows_the_farewell_is_kept),
        cmocka_unit_test(a_stream_that_is_over_gets_no_farewell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
