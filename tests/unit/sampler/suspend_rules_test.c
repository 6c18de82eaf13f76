/* The suspend sampler's arithmetic, and its words for a denial. */
#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "sampler/suspend_denial.h"
#include "sampler/suspend_ledger.h"
#include "testing.h"

#define INTERVAL MILLISECOND

static struct sighting on_a_cpu(uint64_t running)
{
    return (struct sighting){.tick_at = SECOND,
                             .stopped_at = SECOND + 10 * MICROSECOND,
                             .at_tick = {running, 0, 1},
                             .at_stop = {running, 0, 1}};
}

static void samples_match_cpu_time_however_ticks_fall(void **state)
{
    (void)state;
    for (uint64_t seed = 1, run = 0; run < 100; run++) {
        struct ledger ledger = {0};
        uint64_t longest_gap = 1 + random_below(&seed, 10 * INTERVAL);
        uint64_t running = 0;
        for (int tick = 0; tick < 1000; tick++) {
            running += random_below(&seed, longest_gap);
            struct sighting sighting = on_a_cpu(running);
            struct payment payment = ledger_judge(&ledger, &sighting, INTERVAL);
            assert_int_equal(payment.missed, 0);
            ledger.paid += payment.samples * INTERVAL;
            ledger.times = sighting.at_stop;
            ledger.released_at = sighting.stopped_at;
            assert_true(ledger.paid <= running + 2 * INTERVAL);
            assert_true(running <= ledger.paid + 7 * INTERVAL);
        }
    }
}

static void an_old_debt_is_lost_and_not_given_to_one_stack(void **state)
{
    (void)state;
    struct sighting sighting = on_a_cpu(5 * SECOND);
    struct payment payment = ledger_judge(&(struct ledger){0}, &sighting, INTERVAL);
    assert_int_equal(payment.samples, 1);
    assert_in_range(payment.missed, 4990, 5000);
}

static void a_thread_that_has_just_woken_gives_no_sample(void **state)
{
    (void)state;
    struct sighting sighting = on_a_cpu(10 * INTERVAL);
    sighting.in_wait = true;
    assert_true(ledger_judge(&(struct ledger){0}, &sighting, INTERVAL).samples);
    sighting.at_stop.turns++;
    assert_int_equal(ledger_judge(&(struct ledger){0}, &sighting, INTERVAL).samples, 0);
}

static void assert_fix(struct ptrace_policy policy, const char *words)
{
    struct error *error = suspend_explain_denial(&policy, EPERM);
    if (!strstr(error->fix, words))
        fail_msg("'%s' lacks '%s'", error->fix, words);
    error_free(error);
}

static void each_denial_names_its_setting(void **state)
{
    (void)state;
    assert_fix((struct ptrace_policy){.scope = 1}, "record -- COMMAND");
    assert_fix((struct ptrace_policy){.scope = 2}, "ptrace_scope=1");
    assert_fix((struct ptrace_policy){.scope = 3, .is_privileged = true}, "reboot");
    assert_fix((struct ptrace_policy){.scope = 2, .filtered = true, .is_privileged = true},
               "SYS_PTRACE");
    assert_fix((struct ptrace_policy){0}, "security module");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_match_cpu_time_however_ticks_fall),
        cmocka_unit_test(an_old_debt_is_lost_and_not_given_to_one_stack),
        cmocka_unit_test(a_thread_that_has_just_woken_gives_no_sample),
        cmocka_unit_test(each_denial_names_its_setting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
