#include "vm_counters.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define LAYOUT_VERSION 2
#define NAME_BYTES 64

struct counters_prologue {
    uint32_t magic;
    uint8_t byte_order, major_version, minor_version, accessible;
    int32_t used, overflow;
    int64_t change_time;
    int32_t first_entry, entry_count;
};

struct counters_entry {
    int32_t size, name_offset, vector_length;
    uint8_t type, flags, units, variability;
    int32_t data_offset;
};

static uint64_t exported_number(void *library, const char *name)
{
    const uint64_t *number = dlsym(library, name);
    return number ? *number : 0;
}

static const void *pointer_at(uint64_t address)
{
    return *(const void *const *)address;
}

/* The JVM lists the addresses of its variables for its debugger. */
static const void *find_variable(void *library, const char *type, const char *field)
{
    uint64_t entry = exported_number(library, "gHotSpotVMStructs");
    uint64_t stride = exported_number(library, "gHotSpotVMStructEntryArrayStride");
    uint64_t type_at = exported_number(library, "gHotSpotVMStructEntryTypeNameOffset");
    uint64_t field_at = exported_number(library, "gHotSpotVMStructEntryFieldNameOffset");
    uint64_t address_at = exported_number(library, "gHotSpotVMStructEntryAddressOffset");
    for (; entry && stride && pointer_at(entry + type_at); entry += stride) {
        if (strcmp(pointer_at(entry + type_at), type) == 0 &&
            strcmp(pointer_at(entry + field_at), field) == 0)
            return pointer_at(entry + address_at);
    }
    return NULL;
}

struct vm_counters vm_counters_locate(jvmtiEnv *jvmti)
{
    Dl_info place;
    void *library =
        dladdr(*jvmti, &place) ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library)
        return (struct vm_counters){0};
    struct vm_counters counters = {find_variable(library, "PerfMemory", "_prologue")};
    dlclose(library);
    return counters;
}

const void *vm_counters_find(struct vm_counters counters, const char *format, ...)
{
    const struct counters_prologue *prologue = counters.prologue ? *counters.prologue : NULL;
    if (!prologue || prologue->major_version != LAYOUT_VERSION)
        return NULL;
    char name[NAME_BYTES];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    for (int64_t at = prologue->first_entry;
         at > 0 && at + (int64_t)sizeof(struct counters_entry) <= prologue->used;) {
        const char *start = (const char *)prologue + at;
        const struct counters_entry *entry = (const void *)start;
        if (entry->size <= 0 || at + entry->size > prologue->used)
            break;
        if (entry->name_offset > 0 && entry->name_offset + length < entry->data_offset &&
            entry->data_offset < entry->size && strcmp(start + entry->name_offset, name) == 0)
            return start + entry->data_offset;
        at += entry->size;
    }
    return NULL;
}
