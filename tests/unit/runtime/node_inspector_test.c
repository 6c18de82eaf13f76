/*
 * The linker puts this test in the place of `bind` and `connect`, so no address is ever used. Like
 * the kernel, it binds only to the machine's own addresses, which here are those of loopback.
 */
#include "runtime/node/inspector.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "testing.h"

#define INSPECTOR_PORT 9229

static unsigned connections;

/* A Unix socket, as the machine may lack IPv6. */
int __real_socket(int domain, int type, int protocol);
int __wrap_socket(int domain, int type, int protocol);
int __wrap_socket(int domain, int type, int protocol)
{
    (void)domain;
    return __real_socket(AF_UNIX, type, protocol);
}

int __wrap_bind(int socket, const void *address, socklen_t size);
int __wrap_bind(int socket, const void *address, socklen_t size)
{
    (void)socket, (void)size;
    const struct sockaddr_in *four = address;
    const struct sockaddr_in6 *six = address;
    bool is_four = four->sin_family == AF_INET;
    bool is_ours = is_four ? four->sin_addr.s_addr == htonl(INADDR_LOOPBACK)
                           : memcmp(&six->sin6_addr, &in6addr_loopback, sizeof six->sin6_addr) == 0;
    errno = is_ours ? EADDRINUSE : EADDRNOTAVAIL;
    return is_ours && !(is_four ? four->sin_port : six->sin6_port) ? 0 : -1;
}

int __wrap_connect(int socket, const void *address, socklen_t size);
int __wrap_connect(int socket, const void *address, socklen_t size)
{
    (void)socket, (void)address, (void)size;
    connections++;
    errno = ECONNREFUSED;
    return -1;
}

static bool is_approached(const char *text)
{
    struct listener listener = {.port = INSPECTOR_PORT};
    struct sockaddr_in four = {AF_INET, .sin_port = htons(INSPECTOR_PORT)};
    struct sockaddr_in6 six = {AF_INET6, .sin6_port = htons(INSPECTOR_PORT)};
    if (inet_pton(AF_INET6, text, &six.sin6_addr) == 1) {
        listener.address.six = six;
    } else {
        assert_int_equal(inet_pton(AF_INET, text, &four.sin_addr), 1);
        listener.address.four = four;
    }
    connections = 0;
    CLEANUP(inspector_close) struct inspector inspector;
    struct error *error = inspector_connect(&inspector, &listener);
    assert_int_equal(error ? error->number : 0, connections ? ECONNREFUSED : EADDRNOTAVAIL);
    error_free(error);
    return connections > 0;
}

static void an_inspector_on_another_machines_address_is_refused(void **state)
{
    (void)state;
    assert_true(is_approached("127.0.0.1"));
    assert_true(is_approached("::1"));
    assert_false(is_approached("192.0.2.1"));
    assert_false(is_approached("2001:db8::1"));
}

static void a_session_that_node_closes_is_hung_up_at_once(void **state)
{
    (void)state;
    static const uint8_t frames[] = {0x81, 2, '{', '}', 0x88, 0};
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    CLEANUP(inspector_close) struct inspector inspector = {.socket = ends[0]};
    AUTO_CLOSE int node = ends[1];
    assert_int_equal(send(node, frames, sizeof frames, 0), sizeof frames);
    assert_null(inspector_receive(&inspector, clock_now() + 60 * SECOND));
    assert_string_equal(buffer_text(&inspector.message), "{}");
    struct error *error = inspector_receive(&inspector, 0);
    assert_non_null(error);
    error_free(error);
    char byte;
    assert_int_equal(recv(node, &byte, 1, MSG_DONTWAIT), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_inspector_on_another_machines_address_is_refused),
        cmocka_unit_test(a_session_that_node_closes_is_hung_up_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
