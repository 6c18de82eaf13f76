#include "base/capped.h"
#include "import/mlpd/log.h"

#define SLICE_NS 500000000
#define KEY_LIMIT (1 << 18)

struct tally_key {
    struct mlpd_site site;
    uint32_t slice;
};

void mlpd_add_activity(struct mlpd_log *log, struct activity_record activity)
{
    activity.process = log->process;
    activity.name = activity.name ? activity.name : "";
    activity.detail = activity.detail ? activity.detail : "";
    builder_add(log->builder, &(struct record){RECORD_ACTIVITY, .activity = activity});
}

void mlpd_add_counter(struct mlpd_log *log, struct counter_record counter)
{
    counter.process = log->process;
    builder_add(log->builder, &(struct record){RECORD_COUNTER, .counter = counter});
}

void mlpd_add_coverage(struct mlpd_log *log, enum activity_kind kind, const char *method)
{
    struct coverage_record coverage = {.process = log->process, .kind = kind, .method = method};
    builder_add(log->builder, &(struct record){RECORD_COVERAGE, .coverage = coverage});
}

void mlpd_tally_add(struct mlpd_log *log, struct mlpd_site site, struct mlpd_amount amount)
{
    struct mlpd_tally *tally = &log->tally;
    if (tally->amounts.count == KEY_LIMIT)
        mlpd_tally_flush(log);
    struct tally_key key = {site, mlpd_elapsed(log->start, amount.time) / SLICE_NS};
    bool added;
    uint32_t number = interner_add(&tally->keys, &key, sizeof key, &added);
    if (added) {
        vector_push(&tally->amounts, amount);
        return;
    }
    struct mlpd_amount *sum = &tally->amounts.items[number - 1];
    sum->count += amount.count;
    sum->duration = sum_capped(sum->duration, amount.duration);
    sum->bytes = sum_capped(sum->bytes, amount.bytes);
}

void mlpd_tally_flush(struct mlpd_log *log)
{
    struct mlpd_tally *tally = &log->tally;
    for (size_t i = 0; i < tally->amounts.count; i++) {
        const struct mlpd_amount *amount = &tally->amounts.items[i];
        struct mlpd_site site;
        memcpy(&site, tally->keys.keys.items[i].bytes, sizeof site);
        mlpd_add_activity(log, (struct activity_record){
                                   .time = amount->time,
                                   .thread = site.thread,
                                   .kind = site.kind,
                                   .name = interner_text(&log->texts, site.type),
                                   .count = amount->count,
                                   .duration = amount->duration,
                                   .bytes = amount->bytes,
                                   .stack = site.stack.id,
                                   .flags = site.stack.flags,
                               });
    }
    interner_free(&tally->keys);
    vector_free(&tally->amounts);
}
