/* Where a program may have root save a snapshot. The program is the test, and no order is obeyed.
 */
#include "testing.h"

#include <unistd.h>

#include "record/recording.h"

#define NOBODY 65534

/* The linker puts this in its place, since there is no store. */
__typeof__(store_is_file) __wrap_store_is_file;
bool __wrap_store_is_file(const struct store *store)
{
    (void)store;
    return true;
}

/* `first_user` is whom the program or a forebear once ran as. */
static bool may_choose(const char *path, uid_t first_user)
{
    if (geteuid() != 0)
        skip();
    struct subject subject = {0};
    process_init(&subject.process, getpid(), NULL);
    subject.process.first_user = first_user;
    struct recording recording = {0};
    journal_init(&recording.journal);
    map_put_pointer(&recording.tracker.subjects, getpid(), &subject);
    recording_steer(
        &recording,
        &(struct steering_order){.action = STEERING_SNAPSHOT, .path = path, .program = getpid()});
    assert_int_equal(recording.helm.orders.count, 1);
    bool is_chosen = recording.helm.orders.items[0].path != NULL;
    assert_int_equal(recording.journal.catalog.notes.keys.count, !is_chosen);
    helm_free(&recording.helm);
    map_free(&recording.tracker.subjects);
    journal_free(&recording.journal);
    process_free(&subject.process);
    return is_chosen;
}

static void roots_program_chooses_only_the_name_of_a_recording(void **state)
{
    (void)state;
    assert_true(may_choose("/absent/a.jitsight", 0));
    assert_false(may_choose("/absent/a.conf", 0));
}

static void a_program_that_has_become_root_chooses_no_path(void **state)
{
    (void)state;
    assert_false(may_choose("/absent/a.jitsight", NOBODY));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roots_program_chooses_only_the_name_of_a_recording),
        cmocka_unit_test(a_program_that_has_become_root_chooses_no_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
