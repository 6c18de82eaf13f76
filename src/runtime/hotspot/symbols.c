#include "runtime/hotspot/symbols.h"

#include <string.h>

bool symbol_append(struct jvm *jvm, uint64_t symbol, struct buffer *texts)
{
    /* JDK 8 marks symbols in a constant pool with their lowest bit. */
    symbol &= ~UINT64_C(1);
    uint16_t length = symbol ? jvm_read(jvm, symbol, jvm->layout.symbol_length) : 0;
    uint8_t *bytes = buffer_room(texts, length + 1);
    bool found =
        length &&
        remote_read(&jvm->remote, symbol + jvm->layout.symbol_body.offset, bytes, length) &&
        !memchr(bytes, 0, length);
    texts->size += found ? length : 0;
    buffer_add_byte(texts, 0);
    return found;
}
