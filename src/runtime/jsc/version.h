#pragma once

#include "binary/binary.h"

struct jsc_version {
    uint32_t major;
    uint32_t minor;
    uint32_t micro;
};

/* Of WebKitGTK or WPE WebKit. False for another build. */
bool jsc_read_version(struct binary *binary, struct jsc_version *version);
