/* The sampler on the real kernel. Counts of page faults are exact, whatever the machine's load. */
#include "testing.h"

#include <elf.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "sampler/perf_machine.h"
#include "sampler/perf_sizes.h"
#include "sampler/subject.h"

#define FAULTS 3000
#define FAULTS_A_THREAD 100
#define THREADS 8
#define I386_BASE 0x10000
#define I386_MARK 0x87654321

struct fixture {
    struct subject subject;
    struct sampler *sampler;
    struct tally tally;
};

static void fixture_free(struct fixture *fixture)
{
    sampler_close(fixture->sampler);
    subject_end(&fixture->subject);
    tally_free(&fixture->tally);
}

#define FIXTURE(name, prepare, work) \
    CLEANUP(fixture_free) struct fixture name = {.subject = subject_start(prepare, work)}

static void follow(struct fixture *fixture, struct sampler_options options)
{
    options.pid = fixture->subject.pid;
    options.event = options.event ? options.event : "cpu";
    options.interval = options.interval ? options.interval : MILLISECOND;
    assert_ok(sampler_open(&options, &fixture->sampler));
}

static void finish(struct fixture *fixture)
{
    subject_release(&fixture->subject);
    tally_until_end(&fixture->tally, fixture->sampler, &fixture->subject);
}

static const struct sampler_options every_fault = {.event = "page-faults",
                                                   .interval = EVENT_SHORTEST_INTERVAL,
                                                   .stack_size = 256,
                                                   .stack_size_fixed = true};

static void spin(void)
{
    subject_spin(200 * MILLISECOND);
}

static volatile char *fresh_pages(size_t count)
{
    void *pages =
        mmap(NULL, count * PERF_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, count * PERF_PAGE, MADV_NOHUGEPAGE);
    return pages;
}

/* A sanitizer's checks would add faults of their own. */
__attribute__((no_sanitize("address"))) static void touch(volatile char *pages, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pages[i * PERF_PAGE] = 1;
}

static void fault(void)
{
    touch(fresh_pages(FAULTS), FAULTS);
}

static void run_shell(void)
{
    execl("/bin/sh", "sh", "-c", "/bin/true; /bin/true; exit", NULL);
}

static void samples_follow_cpu_time_and_carry_a_stack(void **state)
{
    (void)state;
    FIXTURE(f, NULL, spin);
    follow(&f, (struct sampler_options){0});
    finish(&f);
    assert_in_range(f.tally.kinds[NEWS_SAMPLE] + f.tally.lost, 100, 400);
    assert_true(f.tally.with_stack > f.tally.kinds[NEWS_SAMPLE] / 2);
    assert_int_equal(f.tally.last_in_user.word_size, 8);
    assert_int_equal(f.tally.last_in_user.registers.known, (1U << X86_REGISTER_COUNT) - 1);
}

static void news_of_brief_children_flows_while_sampling_is_paused(void **state)
{
    (void)state;
    FIXTURE(f, NULL, run_shell);
    follow(&f, (struct sampler_options){.before_exec = true, .paused = true, .interval = 25000});
    finish(&f);
    assert_int_equal(f.tally.kinds[NEWS_SAMPLE], 0);
    assert_int_equal(f.tally.kinds[NEWS_FORK], 2);
    assert_int_equal(f.tally.kinds[NEWS_EXEC], 3);
    assert_int_equal(f.tally.kinds[NEWS_EXIT], 3);
    assert_true(f.tally.kinds[NEWS_MAPPING] >= 3);
}

static void nothing_is_sampled_before_the_exec(void **state)
{
    (void)state;
    FIXTURE(f, NULL, spin);
    follow(&f, (struct sampler_options){.before_exec = true});
    finish(&f);
    assert_int_equal(f.tally.kinds[NEWS_SAMPLE], 0);
}

static void resuming_starts_the_samples(void **state)
{
    (void)state;
    FIXTURE(f, NULL, spin);
    follow(&f, (struct sampler_options){.paused = true});
    sampler_set_running(f.sampler, true);
    finish(&f);
    assert_true(f.tally.kinds[NEWS_SAMPLE] > 0);
}

static void fault_then_run_shell(void)
{
    fault();
    run_shell();
}

static void a_full_ring_loses_no_news_and_counts_its_last_losses(void **state)
{
    (void)state;
    struct perf_request request = {.event = &events[0], .period = MILLISECOND, .stack_size = 8};
    assert_ok(perf_machine_probe(&request));
    if (!request.counts_lost)
        skip();
    FIXTURE(f, NULL, fault_then_run_shell);
    struct sampler_options options = every_fault;
    options.stack_size = STACK_COPY_MOST;
    follow(&f, options);
    subject_release(&f.subject);
    siginfo_t ended;
    assert_int_equal(waitid(P_PID, f.subject.pid, &ended, WEXITED | WNOWAIT), 0);
    tally_round(&f.tally, f.sampler);
    assert_true(f.tally.lost > 0);
    assert_in_range(f.tally.kinds[NEWS_SAMPLE] + f.tally.lost, FAULTS, FAULTS + 1000);
    assert_int_equal(f.tally.kinds[NEWS_EXEC], 3);
    assert_int_equal(f.tally.kinds[NEWS_GAP], 0);
}

static void kernel_frames_come_where_they_are_allowed(void **state)
{
    (void)state;
    FIXTURE(f, NULL, fault);
    follow(&f, (struct sampler_options){.interval = 50 * MICROSECOND});
    finish(&f);
    const struct sampler_info *info = sampler_info(f.sampler);
    assert_int_equal(f.tally.with_kernel > 0, info->sees_kernel);
    assert_int_equal(info->kernel_fix == NULL, info->sees_kernel);
}

static pthread_rwlock_t starting_gun = PTHREAD_RWLOCK_INITIALIZER;
static bool stop_breeding;
static pthread_t breeder;

static void *wait_then_fault(void *pages)
{
    pthread_rwlock_rdlock(&starting_gun);
    touch(pages, FAULTS_A_THREAD);
    pthread_rwlock_unlock(&starting_gun);
    return NULL;
}

/* Starts threads all through the attach. */
static void *breed(void *unused)
{
    static pthread_t threads[64];
    size_t count = 0;
    for (; count < COUNT_OF(threads) &&
           (count < THREADS || !__atomic_load_n(&stop_breeding, __ATOMIC_RELAXED));
         count++) {
        pthread_create(&threads[count], NULL, wait_then_fault,
                       (void *)fresh_pages(FAULTS_A_THREAD));
        usleep(100);
    }
    while (count)
        pthread_join(threads[--count], NULL);
    return unused;
}

static void start_breeding(void)
{
    pthread_rwlock_wrlock(&starting_gun);
    pthread_create(&breeder, NULL, breed, NULL);
}

static void let_all_fault(void)
{
    __atomic_store_n(&stop_breeding, true, __ATOMIC_RELAXED);
    pthread_rwlock_unlock(&starting_gun);
    pthread_join(breeder, NULL);
}

static void threads_born_during_an_attach_are_each_sampled_once(void **state)
{
    (void)state;
    int checked = 0;
    for (int trial = 0; trial < 100 && checked < 5; trial++) {
        FIXTURE(f, start_breeding, let_all_fault);
        follow(&f, every_fault);
        finish(&f);
        if (f.tally.lost || f.tally.kinds[NEWS_GAP])
            continue;
        checked++;
        size_t exits = f.tally.kinds[NEWS_EXIT];
        size_t workers = 0;
        map_each (thread, &f.tally.samples_by_thread)
            workers += thread->value >= FAULTS_A_THREAD && thread->value < 2 * FAULTS_A_THREAD;
        /* All but the main thread and the breeder. */
        assert_in_range(workers, exits - 2, exits);
    }
    assert_true(checked > 0);
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

static void start_idler(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
}

static void end_this_thread(void)
{
    syscall(SYS_exit, 0);
}

static void an_ended_thread_wakes_the_recorder_and_then_lets_it_sleep(void **state)
{
    (void)state;
    FIXTURE(f, start_idler, end_this_thread);
    follow(&f, (struct sampler_options){.paused = true});
    subject_release(&f.subject);
    struct pollfd wait = {.fd = sampler_descriptor(f.sampler), .events = POLLIN};
    while (!f.tally.kinds[NEWS_EXIT]) {
        assert_int_equal(poll(&wait, 1, 30000), 1);
        tally_round(&f.tally, f.sampler);
    }
    int wake_ups = 0;
    for (int i = 0; i < 10; i++)
        wake_ups += poll(&wait, 1, 5);
    assert_in_range(wake_ups, 0, 1);
}

/* mov $MARK, %ebx; mov $0x8000000, %ecx; 1: dec %ecx; jnz 1b; exit */
static void run_i386_program(void)
{
    struct {
        Elf32_Ehdr file;
        Elf32_Phdr segment;
        uint8_t code[20];
    } program = {
        {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
         .e_type = ET_EXEC,
         .e_machine = EM_386,
         .e_version = EV_CURRENT,
         .e_entry = I386_BASE + sizeof program.file + sizeof program.segment,
         .e_phoff = sizeof program.file,
         .e_phentsize = sizeof program.segment,
         .e_phnum = 1},
        {.p_type = PT_LOAD,
         .p_vaddr = I386_BASE,
         .p_filesz = sizeof program,
         .p_memsz = sizeof program,
         .p_flags = PF_R | PF_X},
        "\xbb\x21\x43\x65\x87\xb9\x00\x00\x00\x08\x49\x75\xfd\x31\xc0\x40\xcd\x80",
    };
    int file = memfd_create("i386", 0);
    if (file_write_all(file, &program, sizeof program))
        fexecve(file, (char *[]){"i386", NULL}, environ);
}

static void a_32_bit_program_has_32_bit_registers(void **state)
{
    (void)state;
    FIXTURE(f, NULL, run_i386_program);
    follow(&f, (struct sampler_options){.before_exec = true});
    finish(&f);
    if (!f.tally.kinds[NEWS_EXEC]) {
        fixture_free(&f);
        skip();
    }
    const struct raw_sample *sample = &f.tally.last_in_user;
    assert_int_equal(sample->word_size, 4);
    assert_int_equal(sample->registers.value[X86_BX], I386_MARK);
    assert_in_range(sample->registers.value[X86_PC], I386_BASE, I386_BASE + PERF_PAGE);
    assert_false(registers_has(&sample->registers, X86_R8));
}

static void cycles_are_sampled_or_the_lack_of_counters_is_explained(void **state)
{
    (void)state;
    FIXTURE(f, NULL, spin);
    struct sampler_options options = {
        .event = "cycles", .interval = MILLISECOND, .pid = f.subject.pid};
    struct error *error = sampler_open(&options, &f.sampler);
    if (error) {
        assert_non_null(strstr(error->cause, "no hardware counters"));
        assert_string_equal(error->fix, "Use --event cpu.");
        error_free(error);
        return;
    }
    finish(&f);
    assert_true(f.tally.with_stack > 0);
    assert_string_equal(sampler_info(f.sampler)->unit, "events");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_follow_cpu_time_and_carry_a_stack),
        cmocka_unit_test(news_of_brief_children_flows_while_sampling_is_paused),
        cmocka_unit_test(nothing_is_sampled_before_the_exec),
        cmocka_unit_test(resuming_starts_the_samples),
        cmocka_unit_test(a_full_ring_loses_no_news_and_counts_its_last_losses),
        cmocka_unit_test(kernel_frames_come_where_they_are_allowed),
        cmocka_unit_test(threads_born_during_an_attach_are_each_sampled_once),
        cmocka_unit_test(an_ended_thread_wakes_the_recorder_and_then_lets_it_sleep),
        cmocka_unit_test(a_32_bit_program_has_32_bit_registers),
        cmocka_unit_test(cycles_are_sampled_or_the_lack_of_counters_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
