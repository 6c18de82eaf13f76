#include "made_vm.h"

#include <elf.h>

#include "fuzz.h"

#define SECTION_NAMES "\0.rodata\0.eh_frame"
#define RODATA_NAME 1
#define EH_FRAME_NAME sizeof "\0.rodata"

/* Its addresses are its offsets. */
struct head {
    Elf64_Ehdr file;
    Elf64_Phdr load, dynamic;
    Elf64_Shdr names, rodata, eh_frame;
};

static Elf64_Shdr add_part(struct buffer *file, uint32_t name, const void *bytes, size_t size)
{
    Elf64_Shdr part = {name, SHT_PROGBITS, SHF_ALLOC, file->size, file->size, .sh_size = size};
    buffer_add(file, bytes, size);
    return part;
}

/* All symbols are in one chain. Returns the dynamic section. */
static Elf64_Shdr add_exports(struct buffer *file, const struct made_export *exports, size_t count)
{
    CLEANUP(buffer_free) struct buffer names = {0};
    uint64_t symbols = add_part(file, 0, &(Elf64_Sym){0}, sizeof(Elf64_Sym)).sh_addr;
    for (size_t i = 0; i < count; i++) {
        Elf64_Sym symbol = {.st_name = names.size,
                            .st_shndx = 1,
                            .st_value = exports[i].address,
                            .st_size = exports[i].size};
        buffer_add(file, &symbol, sizeof symbol);
        buffer_add(&names, exports[i].name, strlen(exports[i].name) + 1);
    }
    const uint32_t hash_head[] = {1, count + 1, count, 0};
    uint64_t hash = add_part(file, 0, hash_head, sizeof hash_head).sh_addr;
    for (uint32_t next = 0; next < count; next++)
        buffer_add(file, &next, sizeof next);
    uint64_t strings = add_part(file, 0, names.bytes, names.size).sh_addr;
    const Elf64_Dyn tags[] = {{DT_SYMTAB, {symbols}},
                              {DT_HASH, {hash}},
                              {DT_STRTAB, {strings}},
                              {DT_STRSZ, {names.size}},
                              {DT_NULL, {0}}};
    return add_part(file, 0, tags, sizeof tags);
}

struct binary *fuzz_make_binary(const struct made_export *exports, size_t count,
                                struct cursor contents, struct cursor eh_frame)
{
    CLEANUP(buffer_free) struct buffer file = {0};
    struct head head = {
        .file = {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                 .e_type = ET_DYN,
                 .e_machine = EM_X86_64,
                 .e_phoff = offsetof(struct head, load),
                 .e_phentsize = sizeof head.load,
                 .e_phnum = 2,
                 .e_shoff = offsetof(struct head, names),
                 .e_shentsize = sizeof head.names,
                 .e_shnum = 3}};
    buffer_add(&file, (uint8_t[FUZZ_CONTENTS]){0}, FUZZ_CONTENTS);
    head.rodata = add_part(&file, RODATA_NAME, contents.at, contents.left);
    head.eh_frame = add_part(&file, EH_FRAME_NAME, eh_frame.at, eh_frame.left);
    head.names = add_part(&file, 0, SECTION_NAMES, sizeof SECTION_NAMES);
    Elf64_Shdr tags = add_exports(&file, exports, count);
    head.load = (Elf64_Phdr){PT_LOAD, PF_R | PF_X, .p_filesz = file.size};
    head.dynamic = (Elf64_Phdr){PT_DYNAMIC, .p_offset = tags.sh_offset, .p_filesz = tags.sh_size};
    memcpy(file.bytes, &head, sizeof head);
    struct binary *binary;
    FUZZ_CHECK(!binary_open_image(file.bytes, file.size, "[fuzz]", &binary));
    return binary;
}

static void note(struct runtime_host *host, const char *cause, const char *fix)
{
    fuzz_use_text(host->version);
    fuzz_use_text(cause);
    fuzz_use_text(fix);
}

static void tell(struct runtime_host *host, const struct runtime_activity *activity)
{
    note(host, activity->record.name, activity->record.detail);
}

static void cover(struct runtime_host *host, enum activity_kind kind, uint32_t flags,
                  const char *method)
{
    (void)kind, (void)flags;
    note(host, method, NULL);
}

static void count_up(struct runtime_host *host, const struct counter_record *counter)
{
    note(host, counter->name, counter->unit);
}

struct runtime_host fuzz_make_host(struct process *process)
{
    static const struct trace_options no_tracing;
    return (struct runtime_host){.process = process,
                                 .code.take = fuzz_take_code,
                                 .tracing = &no_tracing,
                                 .note = note,
                                 .tell = tell,
                                 .cover = cover,
                                 .count = count_up};
}
