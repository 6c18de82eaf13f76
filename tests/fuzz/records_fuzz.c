/* The body of a recording's chunk, which mutations would never get past the checksums. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_read_records(bytes, size);
    return 0;
}
