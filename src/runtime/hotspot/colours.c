#include "runtime/hotspot/colours.h"

#include "base/file.h"
#include "runtime/hotspot/flag_table.h"

/* One of four bits from here on is set, and the address starts right above it. */
#define REMAPPED_SHIFT 12
#define REMAPPED_MASK 0xf
/* Both are set in a reference from one old object to another. */
#define REMEMBERED_BITS 0x30

#define GRANULE_SHIFT 21
#define HEAP_BYTES_LIMIT (64 * KIB)
#define PROBE_LIMIT 256
#define NAME_BYTES 96

/* An entry: whether it is used, the new offset, and the object's index in its old page. */
#define ENTRY_OFFSET_BITS 45

/* In the order in which the heap holds them. */
enum generation {
    GENERATION_OLD,
    GENERATION_YOUNG,
};

/* JDK 21 has both kinds of ZGC, and the older one's names have an X for each Z. */
static struct vm_field field_of(const struct jvm *jvm, char letter, const char *pattern)
{
    char name[NAME_BYTES] = "";
    for (size_t i = 0; pattern[i] && i + 1 < sizeof name; i++)
        name[i] = (char)(pattern[i] == 'Z' ? letter : pattern[i]);
    return vm_tables_field(&jvm->tables, name);
}

/* Not exported: each generation has the page table's address, then its array's length and address.
 */
static void find_generations(struct colours *colours, struct jvm *jvm, uint64_t heap)
{
    uint64_t first = vm_tables_field(&jvm->tables, "ZHeap::_page_table").offset;
    uint64_t page_table = heap + first;
    uint64_t longest = (colours->offset_mask + 1) >> GRANULE_SHIFT;
    uint64_t size = MIN(vm_tables_size(&jvm->tables, "ZHeap"), HEAP_BYTES_LIMIT);
    size_t found = 0;
    for (uint64_t offset = first; offset < size; offset += sizeof offset) {
        uint64_t at = heap + offset;
        uint64_t length = remote_pointer(&jvm->remote, at + sizeof at);
        if (remote_pointer(&jvm->remote, at) != page_table || !length || length > longest)
            continue;
        if (found < GENERATION_COUNT)
            colours->moves[found] = remote_pointer(&jvm->remote, at + 2 * sizeof at);
        found++;
    }
    if (found != GENERATION_COUNT)
        colours->moves[GENERATION_OLD] = colours->moves[GENERATION_YOUNG] = 0;
}

void colours_init(struct colours *colours, struct jvm *jvm)
{
    bool has_both = field_of(jvm, 'X', "ZGlobalsForVMStructs::_instance_p").present;
    char letter = has_both && !flag_table_is_on(jvm, "ZGenerational") ? 'X' : 'Z';
    uint64_t globals = jvm_read(jvm, 0, field_of(jvm, letter, "ZGlobalsForVMStructs::_instance_p"));
    struct vm_field good = field_of(jvm, letter, "ZGlobalsForVMStructs::_ZPointerLoadGoodMask");
    struct vm_field bad = field_of(jvm, letter, "ZGlobalsForVMStructs::_ZAddressWeakBadMask");
    struct vm_field offsets = field_of(jvm, letter, "ZGlobalsForVMStructs::_ZAddressOffsetMask");
    *colours = (struct colours){
        .is_generational = good.present,
        .mask = jvm_read(jvm, globals, good.present ? good : bad),
        .offset_mask = remote_pointer(&jvm->remote, jvm_read(jvm, globals, offsets)),
        .range = field_of(jvm, letter, "ZForwarding::_virtual"),
        .alignment_shift = field_of(jvm, letter, "ZForwarding::_object_alignment_shift"),
        .entry_count = field_of(jvm, letter, "ZForwarding::_entries"),
        .forwarding_bytes =
            vm_tables_size(&jvm->tables, letter == 'X' ? "XForwarding" : "ZForwarding"),
    };
    if (!colours->offset_mask || !colours->entry_count.present)
        return;
    uint64_t heap = jvm_read(jvm, 0, jvm->layout.collected_heap) +
                    field_of(jvm, letter, "ZCollectedHeap::_heap").offset;
    struct vm_field table = field_of(jvm, letter, "ZHeap::_forwarding_table");
    struct vm_field array = field_of(jvm, letter, "ZGranuleMapForForwarding::_map");
    if (colours->is_generational)
        find_generations(colours, jvm, heap);
    else if (table.present && array.present)
        colours->moves[GENERATION_OLD] =
            remote_pointer(&jvm->remote, heap + table.offset + array.offset);
}

/* Thomas Wang's, as the collector uses it. */
static uint32_t hash_index(uint32_t key)
{
    key = (key << 15) - key - 1;
    key ^= key >> 12;
    key *= 5;
    key ^= key >> 4;
    key *= 2057;
    return key ^ key >> 16;
}

/* An object that has no entry yet is still in its old place. */
static uint64_t follow(const struct colours *colours, struct remote *remote, uint64_t forwarding,
                       uint64_t address)
{
    uint64_t start = remote_pointer(remote, forwarding + colours->range.offset);
    uint64_t shift = vm_field_read(remote, forwarding, colours->alignment_shift) % 64;
    uint64_t count = remote_pointer(remote, forwarding + colours->entry_count.offset);
    uint64_t index = ((address & colours->offset_mask) - start) >> shift;
    for (uint64_t i = 0; i < MIN(count, PROBE_LIMIT); i++) {
        uint64_t slot = (hash_index(index) + i) % count;
        uint64_t entry;
        if (!remote_read(remote, forwarding + colours->forwarding_bytes + slot * sizeof entry,
                         &entry, sizeof entry))
            break;
        if (!(entry & 1))
            return address;
        if (entry >> (1 + ENTRY_OFFSET_BITS) == index)
            return (address & ~colours->offset_mask) | (entry >> 1 & colours->offset_mask);
    }
    return 0;
}

/* `moved` has a bit for each generation that may have moved the object. */
static uint64_t remap(const struct colours *colours, struct remote *remote, uint64_t address,
                      unsigned moved)
{
    uint64_t granule = (address & colours->offset_mask) >> GRANULE_SHIFT;
    for (unsigned generation = GENERATION_COUNT; generation--;) {
        if (!(moved & 1U << generation))
            continue;
        if (!colours->moves[generation])
            return 0;
        uint64_t forwarding =
            remote_pointer(remote, colours->moves[generation] + granule * sizeof forwarding);
        if (forwarding)
            return follow(colours, remote, forwarding, address);
    }
    return address;
}

/* From 1 to 4, or 0 for none. */
static unsigned remapped_bit(uint64_t word)
{
    return __builtin_ffs((int)(word >> REMAPPED_SHIFT & REMAPPED_MASK));
}

uint64_t colours_resolve(const struct colours *colours, struct remote *remote, uint64_t reference)
{
    uint64_t mask = remote_pointer(remote, colours->mask);
    if (!colours->is_generational)
        return remap(colours, remote, reference, reference & mask ? 1U << GENERATION_OLD : 0);
    unsigned bit = remapped_bit(reference);
    unsigned good_bit = remapped_bit(mask);
    if (!bit || !good_bit)
        return 0;
    /* The bit's number flips in its low bit with each young relocation, and in its high with an
     * old. */
    unsigned flips = (bit - 1) ^ (good_bit - 1);
    unsigned moved = (flips & 1) << GENERATION_YOUNG | (flips >> 1) << GENERATION_OLD;
    /* Its old page may since have become a young one, whose moves are those of other objects. */
    if (moved & 1U << GENERATION_OLD && (reference & REMEMBERED_BITS) == REMEMBERED_BITS)
        moved = 1U << GENERATION_OLD;
    return remap(colours, remote, reference >> (REMAPPED_SHIFT + bit), moved);
}
