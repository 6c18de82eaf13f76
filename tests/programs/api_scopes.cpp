// Scopes that an exception leaves, among them a label that nothing pops.
#include "api_work.h"

WORKER(leaf_a)

static APART void fail()
{
    jitsight_label unpopped;
    jitsight_label_push(&unpopped, name_of("abandoned", JITSIGHT_TIER_NONE));
    throw 1;
}

// Far enough down that the handler does not overwrite the label.
static APART void fail_far_down()
{
    char gap[8192];
    __asm__ volatile("" : : "r"(gap) : "memory");
    fail();
}

static APART void attempt()
{
    JITSIGHT_SCOPE("attempting", JITSIGHT_TIER_NONE);
    fail_far_down();
}

static APART void recover()
{
    char untouched[10000];
    __asm__ volatile("" : : "r"(untouched) : "memory");
    JITSIGHT_LABEL(frame, name_of("recovering", JITSIGHT_TIER_INTERPRETER));
    jitsight_label_set_line(&frame, 12);
    leaf_a(200000000);
}

int main()
{
    JITSIGHT_SCOPE("all", JITSIGHT_TIER_NONE);
    try {
        attempt();
    } catch (int) {
        recover();
    }
}
