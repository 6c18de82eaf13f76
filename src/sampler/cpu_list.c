#include "sampler/cpu_list.h"

#include <ctype.h>
#include <sched.h>
#include <unistd.h>

#include "base/file.h"

#define MOST_CPUS 65536

static long read_cpu(const char **text)
{
    if (!isdigit((unsigned char)**text))
        return -1;
    char *end;
    long number = strtol(*text, &end, 10);
    *text = end;
    return number < MOST_CPUS ? number : -1;
}

bool cpu_list_parse(const char *text, struct cpu_list *list)
{
    for (long previous = -1;; text++) {
        long first = read_cpu(&text);
        long last = first;
        if (*text == '-') {
            text++;
            last = read_cpu(&text);
        }
        if (first <= previous || last < first)
            break;
        for (long cpu = first; cpu <= last; cpu++)
            vector_push(&list->numbers, (int)cpu);
        previous = last;
        if (!*text || *text == '\n')
            return true;
        if (*text != ',')
            break;
    }
    cpu_list_free(list);
    return false;
}

void cpu_list_add_allowed(struct cpu_list *list)
{
    cpu_set_t set[MOST_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof set, set) != 0)
        return;
    vector_each (cpu, &list->numbers)
        CPU_SET_S(*cpu, sizeof set, set);
    size_t count = CPU_COUNT_S(sizeof set, set);
    list->numbers.count = 0;
    for (int cpu = 0; list->numbers.count < count; cpu++) {
        if (CPU_ISSET_S(cpu, sizeof set, set))
            vector_push(&list->numbers, cpu);
    }
}

struct cpu_list cpu_list_online(void)
{
    struct cpu_list list = {0};
    CLEANUP(buffer_free) struct buffer text = {0};
    error_free(file_read("/sys/devices/system/cpu/online", MIB, &text));
    if (!cpu_list_parse(buffer_text(&text), &list)) {
        long count = sysconf(_SC_NPROCESSORS_CONF);
        for (int cpu = 0; cpu < MAX(count, 1); cpu++)
            vector_push(&list.numbers, cpu);
    }
    cpu_list_add_allowed(&list);
    return list;
}

void cpu_list_free(struct cpu_list *list)
{
    vector_free(&list->numbers);
}
