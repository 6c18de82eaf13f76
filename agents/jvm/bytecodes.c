#include "bytecodes.h"

#include <classfile_constants.h>

#define NO_VARIABLE (-1)
#define SHORT_FORMS 4 /* aload_0 to aload_3 */
#define WIDE_BYTES 4
#define WIDE_INCREMENT_BYTES 6
#define WORD_BYTES 4

struct method_code {
    const uint8_t *bytes;
    size_t size;
};

/* Big-endian. What lies past the end is zero. */
static uint32_t number_at(struct method_code code, size_t at, size_t size)
{
    uint32_t number = 0;
    for (size_t i = at; i < at + size; i++)
        number = number << 8 | (i < code.size ? code.bytes[i] : 0);
    return number;
}

/* Always further on, but perhaps past the end. */
static uint64_t next_instruction(struct method_code code, size_t at)
{
    static const uint8_t lengths[JVM_OPC_MAX + 1] = JVM_OPCODE_LENGTH_INITIALIZER;
    uint8_t opcode = code.bytes[at];
    /* Both switches start with an aligned word for their default. */
    size_t table = at - at % WORD_BYTES + 2 * WORD_BYTES;
    uint32_t first = number_at(code, table, WORD_BYTES);
    switch (opcode) {
    case JVM_OPC_tableswitch: {
        uint32_t span = number_at(code, table + WORD_BYTES, WORD_BYTES) - first;
        return table + 2 * WORD_BYTES + ((uint64_t)span + 1) * WORD_BYTES;
    }
    case JVM_OPC_lookupswitch:
        return table + WORD_BYTES + (uint64_t)first * 2 * WORD_BYTES;
    case JVM_OPC_wide:
        return at +
               (number_at(code, at + 1, 1) == JVM_OPC_iinc ? WIDE_INCREMENT_BYTES : WIDE_BYTES);
    default:
        return at + (opcode <= JVM_OPC_MAX && lengths[opcode] ? lengths[opcode] : 1);
    }
}

/* The variable of an instruction that is `opcode` in any of its forms. */
static int32_t variable_of(struct method_code code, size_t at, uint8_t opcode, uint8_t short_form)
{
    uint8_t found = code.bytes[at];
    if (found >= short_form && found < short_form + SHORT_FORMS)
        return found - short_form;
    if (found == opcode)
        return (int32_t)number_at(code, at + 1, 1);
    if (found == JVM_OPC_wide && number_at(code, at + 1, 1) == opcode)
        return (int32_t)number_at(code, at + 2, 2);
    return NO_VARIABLE;
}

struct throw_site bytecodes_throw_site(const uint8_t *bytes, size_t size, size_t position)
{
    struct method_code code = {bytes, size};
    struct throw_site site = {.is_throw = position < size && bytes[position] == JVM_OPC_athrow};
    int32_t loaded = NO_VARIABLE;
    for (uint64_t at = 0; site.is_throw && at < position; at = next_instruction(code, at))
        loaded = variable_of(code, at, JVM_OPC_aload, JVM_OPC_aload_0);
    for (uint64_t at = 0; loaded != NO_VARIABLE && at < position; at = next_instruction(code, at)) {
        if (variable_of(code, at, JVM_OPC_astore, JVM_OPC_astore_0) == loaded) {
            site.is_of_variable = true;
            site.store = at;
        }
    }
    return site;
}
