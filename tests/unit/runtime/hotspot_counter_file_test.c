/* The JVM here is the test itself, which maps a file where it says that its counters are. */
#include "runtime/hotspot/perf_data.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "testing.h"

#define NOBODY 65534
#define FILE_BYTES (4 * KIB)

static bool is_opened(const void *counters)
{
    struct memory memory = memory_of_process(getpid());
    CLEANUP(remote_free) struct remote remote;
    CLEANUP(vm_tables_free) struct vm_tables tables = {0};
    CLEANUP(perf_data_free) struct perf_data data = {0};
    remote_init(&remote, &memory);
    interner_add_text(&tables.names, "PerfMemory::_start");
    vector_push(&tables.entries, (struct vm_field){(uintptr_t)&counters, sizeof counters, true});
    perf_data_find(&data, &tables, &remote);
    assert_int_equal(data.address, (uintptr_t)counters);
    return data.has_file;
}

static void the_counters_file_is_opened_only_if_the_jvms_user_owns_it(void **state)
{
    (void)state;
    if (geteuid() != 0)
        skip();
    char path[] = "/tmp/jitsight-counters-XXXXXX";
    AUTO_CLOSE int file = mkstemp(path);
    void *counters = mmap(NULL, FILE_BYTES, PROT_READ, MAP_SHARED, file, 0);
    bool opens_own = is_opened(counters);
    bool is_given_away = fchown(file, NOBODY, NOBODY) == 0;
    bool opens_anothers = is_opened(counters);
    munmap(counters, FILE_BYTES);
    unlink(path);
    assert_true(opens_own && is_given_away);
    assert_false(opens_anothers);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_counters_file_is_opened_only_if_the_jvms_user_owns_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
