#include "sampler/suspend_ledger.h"

#include "base/alloc.h"
#include "base/clock.h"

#define SLACK_SAMPLES 2
/* What is owed from before a pause is spread over so many stops. */
#define INSTALMENTS 6
#define MOST_SAMPLES_OWED 16
#define MOST_TIME_OWED (100 * MILLISECOND)
/* What the clocks may disagree by, and what waking up takes. */
#define BLUR (30 * MICROSECOND)

static uint64_t excess(uint64_t a, uint64_t b)
{
    return a - MIN(a, b);
}

bool ledger_wants_stop(const struct ledger *ledger, const struct task_times *times,
                       uint64_t interval)
{
    bool has_run = times->turns != ledger->times.turns || times->running != ledger->times.running;
    return has_run && times->running + SLACK_SAMPLES * interval >= ledger->paid;
}

/* It went straight to the stop, or began to wait for a CPU only when we took one. */
static bool ran_at_tick(const struct sighting *sighting)
{
    return sighting->at_stop.waiting - sighting->at_tick.waiting <=
           sighting->stopped_at - sighting->tick_at + BLUR;
}

static bool has_slept_since_stop(const struct ledger *ledger, const struct sighting *sighting)
{
    uint64_t awake = sighting->at_stop.running - ledger->times.running + sighting->at_stop.waiting -
                     ledger->times.waiting;
    return awake + 2 * BLUR < sighting->stopped_at - ledger->released_at;
}

static bool has_run_since_stop(const struct ledger *ledger, const struct sighting *sighting)
{
    uint64_t ran = sighting->at_stop.running - ledger->times.running;
    return ran + ran / 4 + 2 * BLUR >= sighting->stopped_at - ledger->released_at;
}

/*
 * A thread that waits for a CPU stands where it slept or where it lost the CPU, which depends on
 * what it does. So does one that gave its CPU to a late tick, which has waited for just that.
 */
static bool is_fair(const struct ledger *ledger, const struct sighting *sighting)
{
    if (sighting->at_stop.turns == sighting->at_tick.turns)
        return true;
    return ran_at_tick(sighting) && !sighting->is_late && !sighting->asleep &&
           !(sighting->in_wait && has_slept_since_stop(ledger, sighting));
}

/* On a crowded machine there may be no fair stop for long. */
static bool is_good_enough(const struct sighting *sighting, uint64_t time_owed)
{
    return time_owed >= MOST_TIME_OWED / 2 && !sighting->asleep && !sighting->in_wait;
}

struct payment ledger_judge(const struct ledger *ledger, const struct sighting *sighting,
                            uint64_t interval)
{
    uint64_t running = sighting->at_stop.running;
    uint64_t owed = excess(running, ledger->paid) / interval;
    if (running + (SLACK_SAMPLES - 1) * interval < ledger->paid ||
        !(is_fair(ledger, sighting) || is_good_enough(sighting, owed * interval)))
        return (struct payment){0};
    owed = MAX(excess(owed, SLACK_SAMPLES), 1);
    if (owed > MAX(MOST_SAMPLES_OWED, MOST_TIME_OWED / interval))
        return (struct payment){1, owed - 1};
    uint64_t burst = has_run_since_stop(ledger, sighting) ? running - ledger->times.running : 0;
    uint64_t fresh = MIN(MAX((burst + interval / 2) / interval, 1), owed);
    return (struct payment){fresh + (owed - fresh + INSTALMENTS / 2) / INSTALMENTS, 0};
}

uint64_t ledger_write_off(struct ledger *ledger, uint64_t running, uint64_t interval)
{
    uint64_t owed = excess(running, ledger->paid) / interval;
    ledger->paid = running;
    return owed > SLACK_SAMPLES + 1 ? owed : 0;
}
