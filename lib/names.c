/* The names of labels. A label holds only a number, which is never used for another name. */
#include <string.h>

#include "described.h"
#include "kept.h"
#include "library.h"

jitsight_name jitsight_name_new(const struct jitsight_function *function, enum jitsight_tier tier)
{
    size_t function_size = described_function_size(function);
    size_t size = sizeof(struct api_name) + function_size;
    struct api_name *made = function_size ? kept_new(CHANNEL_NAME_MADE, size) : NULL;
    if (!made)
        return 0;
    jitsight_name name = kept_id(made);
    *made = (struct api_name){{.time = sender_now(), .address = name}, tier};
    described_function_write((char *)(made + 1), function);
    kept_show(made);
    described_send(CHANNEL_NAME_MADE, made, size);
    return name;
}

void jitsight_name_free(jitsight_name name)
{
    void *made = kept_find(name, CHANNEL_NAME_MADE);
    if (!made)
        return;
    kept_free(made);
    struct channel_code_event freed = {.time = sender_now(), .address = name};
    described_send(CHANNEL_NAME_FREED, &freed, sizeof freed);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the exchange writes to it. */
jitsight_name jitsight_name_keep_(jitsight_name *kept, const char *text, enum jitsight_tier tier)
{
    struct jitsight_function function = {.size = sizeof function, .name = text};
    jitsight_name name = jitsight_name_new(&function, tier);
    jitsight_name first = 0;
    if (__atomic_compare_exchange_n(kept, &first, name, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        return name;
    jitsight_name_free(name);
    return first;
}
