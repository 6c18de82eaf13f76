/* Tags in the situation that the argument names. Each leaf is only ever called under one set. */
#include <errno.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api_work.h"

#define SHORT 20000
#define LONG 200000000

WORKER(leaf_a)
WORKER(leaf_b)
WORKER(leaf_bare)

static void expect(int status, int expected)
{
    if (status != expected)
        exit(1);
}

static void *work_bare(void *unused)
{
    leaf_bare(LONG);
    return unused;
}

static APART void changes(void)
{
    pthread_t other;
    jitsight_tag_set("user", "ann");
    pthread_create(&other, NULL, work_bare, NULL);
    FOR_SECONDS (0.4) {
        jitsight_tag_set("user-id", "7");
        jitsight_tag_set("request", "a=1");
        jitsight_tag_set("user", "ann");
        leaf_a(SHORT);
        jitsight_tag_set("request", NULL);
        jitsight_tag_set("user-id", NULL);
        jitsight_tag_set("user", "bob");
        leaf_b(SHORT);
        jitsight_tag_set("user", NULL);
        leaf_bare(SHORT);
    }
    pthread_join(other, NULL);
}

static APART void mistakes(void)
{
    static char large[2000];
    memset(large, 'x', sizeof large - 1);
    expect(jitsight_tag_set("user", "bob"), 0);
    expect(jitsight_tag_set("request", "1"), 0);
    expect(jitsight_tag_set(NULL, "1"), EINVAL);
    expect(jitsight_tag_set("a=b", "1"), EINVAL);
    expect(jitsight_tag_set("note", "two\nlines"), EINVAL);
    expect(jitsight_tag_set("request", large), E2BIG);
    expect(jitsight_tag_set("note", large + sizeof large - 1016), E2BIG);
    leaf_b(LONG);
}

static APART void forks(void)
{
    jitsight_tag_set("user", "bob");
    if (fork() == 0) {
        leaf_b(LONG);
        _exit(0);
    }
    wait(NULL);
}

static APART void dozes(void)
{
    FOR_SECONDS (0.6) {
        jitsight_tag_set("phase", "work");
        leaf_a(100 * SHORT);
        jitsight_tag_set("phase", "rest");
        usleep(1500);
    }
}

static APART void waits(void)
{
    jitsight_tag_set("user", "bob");
    wait_for_recorder();
    leaf_b(LONG);
}

int main(int count, char **arguments)
{
    static const struct situation situations[] = {
        SITUATION(changes), SITUATION(mistakes), SITUATION(forks),
        SITUATION(dozes),   SITUATION(waits),    {0},
    };
    return situation_run(situations, count == 2 ? arguments[1] : "");
}
