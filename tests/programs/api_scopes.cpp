// Scopes that an exception leaves, among them a label that nothing pops.
#include "api_work.h"

WORKER(leaf_a)

static APART void fail()
{
    jitsight_label unpopped;
    jitsight_label_push(&unpopped, name_of("abandoned", JITSIGHT_TIER_NONE));
    throw 1;
}

static APART void attempt()
{
    JITSIGHT_SCOPE("attempting", JITSIGHT_TIER_NONE);
    fail();
}

static APART void recover()
{
    char untouched[2048];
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
