#include "testing.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/file.h"
#include "sampler/cpu_list.h"
#include "sampler/perf_attributes.h"
#include "sampler/perf_denial.h"
#include "sampler/perf_machine.h"
#include "sampler/perf_sizes.h"
#include "target/permissions.h"
#include "target/task_text.h"

#define MLOCK_A_CPU (516 * KIB)

#define assert_says(text, words) assert_non_null(strstr(text, words))

static struct perf_event_attr attributes_of(const char *name, bool with_kernel)
{
    const struct event *event = event_find(name);
    return perf_attributes_for_samples(
        &(struct perf_request){.event = event,
                               .period = event_period(event, MILLISECOND),
                               .stack_size = 8192,
                               .with_kernel = with_kernel});
}

static void each_hardware_event_asks_for_its_own_counter(void **state)
{
    (void)state;
    /* In the order of the kernel's enum perf_hw_id. */
    const char *names[] = {"cycles",       "instructions", "cache-references",
                           "cache-misses", "branches",     "branch-misses"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct perf_event_attr attributes = attributes_of(names[i], false);
        assert_int_equal(attributes.type, PERF_TYPE_HARDWARE);
        assert_int_equal(attributes.config, i);
        assert_false(attributes.freq);
        assert_in_range(attributes.sample_period, 10000, 10000000);
        assert_true(attributes.inherit && attributes.use_clockid);
        assert_int_equal(attributes.clockid, CLOCK_MONOTONIC);
        assert_int_equal(attributes.sample_stack_user, 8192);
    }
}

static void the_highest_rate_samples_every_page_fault(void **state)
{
    (void)state;
    assert_int_equal(event_period(event_find("page-faults"), EVENT_SHORTEST_INTERVAL), 1);
    assert_int_equal(attributes_of("cpu", false).sample_period, MILLISECOND);
}

static void only_the_kernels_part_of_a_call_chain_is_asked_for(void **state)
{
    (void)state;
    struct perf_event_attr with = attributes_of("cpu", true);
    assert_true(with.sample_type & PERF_SAMPLE_CALLCHAIN);
    assert_true(with.exclude_callchain_user && !with.exclude_callchain_kernel &&
                !with.exclude_kernel);
    struct perf_event_attr without = attributes_of("cpu", false);
    assert_false(without.sample_type & PERF_SAMPLE_CALLCHAIN);
    assert_true(without.exclude_callchain_kernel && without.exclude_kernel);
}

static void rings_fit_the_budget_of_any_machine_and_hold_a_sample(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 5000; trial++) {
        size_t cpus = 1 + random_below(&seed, 512);
        uint64_t budget = cpus * MLOCK_A_CPU + (trial % 2) * random_below(&seed, 64 * MIB);
        uint64_t interval = EVENT_SHORTEST_INTERVAL << random_below(&seed, 20);
        size_t wanted = STACK_COPY_LEAST + random_below(&seed, 100 * KIB);
        size_t ring = perf_sample_ring_size(interval, wanted, cpus, budget);
        assert_int_equal(ring & (ring - 1), 0);
        assert_in_range(cpus * (ring + perf_news_ring_size(ring) + 2 * PERF_PAGE), 1, budget);
        uint32_t stack = perf_fit_stack(wanted, false, interval, ring);
        assert_in_range(stack, STACK_COPY_LEAST, MIN(wanted, MIN(STACK_COPY_MOST, ring / 4)));
        assert_int_equal(stack % 8, 0);
    }
}

static void the_stack_copy_shrinks_with_rate_and_ring_unless_fixed(void **state)
{
    (void)state;
    assert_int_equal(perf_fit_stack(64 * KIB, false, MILLISECOND, 4 * MIB), 63 * KIB);
    assert_int_equal(perf_fit_stack(64 * KIB, false, 100 * MICROSECOND, 4 * MIB), 12 * KIB);
    assert_int_equal(perf_fit_stack(64 * KIB, false, 25 * MICROSECOND, 8 * MIB), 4 * KIB);
    assert_int_equal(perf_fit_stack(64 * KIB, false, MILLISECOND, 256 * KIB), 8 * KIB);
    assert_int_equal(perf_fit_stack(63 * KIB, true, 25 * MICROSECOND, 256 * KIB), 63 * KIB);
    assert_int_equal(perf_fit_stack(63 * KIB, true, MILLISECOND, 32 * KIB), 16 * KIB);
}

static void a_rate_is_lowered_only_when_the_kernel_would_throttle_it(void **state)
{
    (void)state;
    assert_int_equal(perf_fit_interval(25000, 100000), 25000);
    assert_int_equal(perf_fit_interval(25000, 0), 25000);
    assert_in_range(perf_fit_interval(25000, 1000), MILLISECOND + 1, 2 * MILLISECOND);
}

static void offline_cpus_are_left_out(void **state)
{
    (void)state;
    CLEANUP(cpu_list_free) struct cpu_list list = {0};
    assert_true(cpu_list_parse("0-1,4,254-255\n", &list));
    const int expected[] = {0, 1, 4, 254, 255};
    assert_int_equal(list.numbers.count, COUNT_OF(expected));
    assert_memory_equal(list.numbers.items, expected, sizeof expected);
    const char *wrong[] = {"", "0-", "3-1", "0,,1", "0,0", "0-99999999999", "1x"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_false(cpu_list_parse(wrong[i], &list));
        assert_int_equal(list.numbers.count, 0);
    }
}

static void a_made_up_list_gains_the_cpus_that_we_run_on(void **state)
{
    (void)state;
    CLEANUP(cpu_list_free) struct cpu_list list = {0};
    assert_true(cpu_list_parse("60000\n", &list));
    cpu_list_add_allowed(&list);
    cpu_list_add_allowed(&list);
    int ours = sched_getcpu();
    size_t found = 0;
    vector_each (cpu, &list.numbers)
        found += *cpu == ours;
    assert_int_equal(found, 1);
    assert_int_equal(vector_last(&list.numbers), 60000);
}

static void assert_denial(int64_t paranoid, bool filtered, int number, const char *cause,
                          const char *fix)
{
    struct error *error = perf_explain_denial(&(struct perf_policy){paranoid, filtered}, number);
    assert_says(error->cause, cause);
    assert_says(error->fix, fix);
    error_free(error);
}

static void a_denial_names_the_setting_and_the_least_change(void **state)
{
    (void)state;
    assert_denial(3, false, EACCES, "perf_event_paranoid is 3", "perf_event_paranoid=2");
    assert_denial(4, true, EACCES, "perf_event_paranoid is 4", "perf_event_paranoid=2");
    assert_denial(2, true, EPERM, "seccomp", "PERFMON).");
    assert_denial(4, true, EPERM, "seccomp", "perf_event_paranoid=2 on the host");
    assert_denial(2, false, EACCES, "Permission denied", "SELinux");
    assert_denial(PARANOID_UNKNOWN, true, ENOSYS, "not implemented", "CONFIG_PERF_EVENTS");
    assert_says(perf_kernel_fix(&(struct perf_policy){.paranoid = 2}), "perf_event_paranoid=1");
}

static void refused_memory_names_yama_only_where_it_applies(void **state)
{
    (void)state;
    assert_says(permissions_memory_fix_for(1, true), "ptrace_scope=0");
    assert_says(permissions_memory_fix_for(2, false), "ptrace_scope=1");
    assert_says(permissions_memory_fix_for(3, false), "reboot");
    assert_says(permissions_memory_fix_for(0, true), "process_vm_readv");
    assert_says(permissions_memory_fix_for(0, false), "non-dumpable");
}

static void the_table_of_descriptors_is_widened_ahead(void **state)
{
    (void)state;
    const rlim_t allowed = 1000;
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){allowed / 10, allowed}), 0);
    perf_machine_raise_limits();
    CLEANUP(buffer_free) struct buffer status = {0};
    assert_null(file_read("/proc/self/status", TASK_STATUS_LIMIT, &status));
    assert_true(task_text_number(buffer_text(&status), "\nFDSize:", 10) >= allowed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_hardware_event_asks_for_its_own_counter),
        cmocka_unit_test(the_highest_rate_samples_every_page_fault),
        cmocka_unit_test(only_the_kernels_part_of_a_call_chain_is_asked_for),
        cmocka_unit_test(rings_fit_the_budget_of_any_machine_and_hold_a_sample),
        cmocka_unit_test(the_stack_copy_shrinks_with_rate_and_ring_unless_fixed),
        cmocka_unit_test(a_rate_is_lowered_only_when_the_kernel_would_throttle_it),
        cmocka_unit_test(offline_cpus_are_left_out),
        cmocka_unit_test(a_made_up_list_gains_the_cpus_that_we_run_on),
        cmocka_unit_test(a_denial_names_the_setting_and_the_least_change),
        cmocka_unit_test(refused_memory_names_yama_only_where_it_applies),
        cmocka_unit_test(the_table_of_descriptors_is_widened_ahead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
