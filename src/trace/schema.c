#include "trace/schema.h"

/* clang-format off */
#define FIELD(owner, member, kind, notation) \
    {#member, offsetof(struct record, owner.member), FIELD_##kind, NOTATION_##notation}
/* clang-format on */

#define NUMBER(owner, member) FIELD(owner, member, NUMBER, DECIMAL)
#define OFFSET(owner, member) FIELD(owner, member, NUMBER, HEX)
#define TIER(owner, member) FIELD(owner, member, NUMBER, TIER)
#define DELTA(owner, member) FIELD(owner, member, DELTA, DECIMAL)
#define ADDRESS(owner, member) FIELD(owner, member, DELTA, HEX)
#define STACK(owner, member) FIELD(owner, member, STACK, DECIMAL)
#define TEXT(owner, member) FIELD(owner, member, TEXT, DECIMAL)
#define BYTES(owner, member) FIELD(owner, member, BYTES, HEX)
#define IDS(owner, member) FIELD(owner, member, IDS, DECIMAL)
#define SCOPES(owner, member) FIELD(owner, member, SCOPES, DECIMAL)

static const struct schema schemas[RECORD_TYPE_LIMIT] = {
    [RECORD_RUN] = {"run",
                    {DELTA(run, time), NUMBER(run, wall_time), TEXT(run, command),
                     TEXT(run, sampler), TEXT(run, tool_version), TEXT(run, system),
                     NUMBER(run, cpus), NUMBER(run, stack_size), NUMBER(run, flags)}},
    [RECORD_END] = {"end", {DELTA(end, time)}},
    [RECORD_SEGMENT] = {"segment", {DELTA(segment, time)}},
    [RECORD_EVENT] = {"event",
                      {DELTA(event, id), TEXT(event, name), TEXT(event, unit),
                       NUMBER(event, period), NUMBER(event, flags)}},
    [RECORD_PROCESS] = {"process",
                        {DELTA(process, id), DELTA(process, time), DELTA(process, pid),
                         NUMBER(process, parent), TEXT(process, name), TEXT(process, command)}},
    [RECORD_PROCESS_END] = {"process_end", {DELTA(life_end, id), DELTA(life_end, time)}},
    [RECORD_RUNTIME] = {"runtime",
                        {NUMBER(runtime, process), TEXT(runtime, name), TEXT(runtime, version)}},
    [RECORD_THREAD] = {"thread",
                       {DELTA(thread, id), DELTA(thread, time), NUMBER(thread, process),
                        DELTA(thread, tid), TEXT(thread, name), TIER(thread, role)}},
    [RECORD_THREAD_END] = {"thread_end", {DELTA(life_end, id), DELTA(life_end, time)}},
    [RECORD_PROBLEM] = {"problem",
                        {DELTA(problem, id), NUMBER(problem, kind), TEXT(problem, cause),
                         TEXT(problem, fix)}},
    [RECORD_MODULE] = {"module", {DELTA(module, id), TEXT(module, path), BYTES(module, build_id)}},
    [RECORD_FUNCTION] = {"function",
                         {DELTA(function, id), NUMBER(function, module), TEXT(function, name),
                          TEXT(function, signature), TEXT(function, file), NUMBER(function, line),
                          NUMBER(function, column), NUMBER(function, flags)}},
    [RECORD_CODE] = {"code",
                     {DELTA(code, id), DELTA(code, time), NUMBER(code, process),
                      DELTA(code, function), ADDRESS(code, address), NUMBER(code, size),
                      TIER(code, tier), TEXT(code, compiler), NUMBER(code, flags)}},
    [RECORD_CODE_BYTES] = {"code_bytes",
                           {DELTA(code_bytes, code), NUMBER(code_bytes, machine),
                            BYTES(code_bytes, bytes), OFFSET(code_bytes, offset),
                            OFFSET(code_bytes, sampled)}},
    [RECORD_CODE_MOVE] = {"code_move",
                          {DELTA(code_move, code), DELTA(code_move, time),
                           ADDRESS(code_move, address)}},
    [RECORD_CODE_END] = {"code_end", {DELTA(life_end, id), DELTA(life_end, time)}},
    [RECORD_LOCATION] = {"location",
                         {DELTA(location, id), DELTA(location, code), OFFSET(location, address),
                          TIER(location, tier), NUMBER(location, problem), SCOPES(location, scopes),
                          NUMBER(location, same_before), NUMBER(location, same_after)}},
    [RECORD_CORRECTION] = {"correction",
                           {DELTA(correction, location), DELTA(correction, time),
                            DELTA(correction, replacement)}},
    [RECORD_STACK] = {"stack", {STACK(stack, id), STACK(stack, parent), IDS(stack, locations)}},
    [RECORD_SAMPLE] = {"sample",
                       {DELTA(sample, time), NUMBER(sample, thread), STACK(sample, stack),
                        DELTA(sample, event), NUMBER(sample, flags), NUMBER(sample, problem),
                        NUMBER(sample, period), NUMBER(sample, repeats), NUMBER(sample, state),
                        TEXT(sample, call), TEXT(sample, tags)}},
    [RECORD_LOST] = {"lost", {DELTA(lost, time), NUMBER(lost, problem), NUMBER(lost, samples)}},
    [RECORD_CPU_TIME] = {"cpu_time",
                         {DELTA(cpu_time, time), NUMBER(cpu_time, user_ns),
                          NUMBER(cpu_time, kernel_ns), NUMBER(cpu_time, paused_ns)}},
    [RECORD_MARKER] = {"marker",
                       {DELTA(marker, time), NUMBER(marker, thread), TEXT(marker, name),
                        TEXT(marker, category), TEXT(marker, text), NUMBER(marker, duration),
                        NUMBER(marker, stack), NUMBER(marker, flags), TEXT(marker, tags)}},
    [RECORD_COUNTER] = {"counter",
                        {DELTA(counter, time), NUMBER(counter, process), TEXT(counter, name),
                         TEXT(counter, unit), DELTA(counter, value)}},
    [RECORD_OVERHEAD] = {"overhead",
                         {TEXT(overhead, name), TEXT(overhead, unit), NUMBER(overhead, count),
                          NUMBER(overhead, minimum), NUMBER(overhead, total),
                          NUMBER(overhead, maximum)}},
    [RECORD_ACTIVITY] = {"activity",
                         {DELTA(activity, time), NUMBER(activity, process),
                          NUMBER(activity, thread), NUMBER(activity, kind), TEXT(activity, name),
                          TEXT(activity, detail), NUMBER(activity, count),
                          NUMBER(activity, duration), NUMBER(activity, bytes),
                          DELTA(activity, stack), NUMBER(activity, flags),
                          ADDRESS(activity, address)}},
    [RECORD_COVERAGE] = {"coverage",
                         {NUMBER(coverage, process), NUMBER(coverage, kind),
                          NUMBER(coverage, flags), TEXT(coverage, method)}},
    [RECORD_CODE_LINE] = {"code_line",
                          {DELTA(code_line, code), ADDRESS(code_line, offset),
                           NUMBER(code_line, size), SCOPES(code_line, scopes)}},
    [RECORD_CODE_TARGET] = {"code_target",
                            {DELTA(code_target, code), ADDRESS(code_target, offset),
                             TEXT(code_target, name), NUMBER(code_target, location)}},
    [RECORD_SOURCE] = {"source",
                       {TEXT(source, path), NUMBER(source, size), OFFSET(source, hash),
                        BYTES(source, text), NUMBER(source, flags)}},
    [RECORD_MAPPING] = {"mapping",
                        {DELTA(mapping, time), NUMBER(mapping, process), NUMBER(mapping, module),
                         ADDRESS(mapping, address), NUMBER(mapping, size),
                         OFFSET(mapping, file_address)}},
    [RECORD_CODE_LABEL] = {"code_label",
                           {DELTA(code_label, code), OFFSET(code_label, offset),
                            TEXT(code_label, name)}},
    [RECORD_TAIL_CALL] = {"tail_call",
                          {DELTA(tail_call, location), DELTA(tail_call, callee),
                           TIER(tail_call, tier), SCOPES(tail_call, scopes)}},
};

const struct schema *schema_find(uint64_t type)
{
    return type < RECORD_TYPE_LIMIT && schemas[type].name ? &schemas[type] : NULL;
}
