/* Any file that `report` opens. Each format has seeds, and so a run, of its own. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_read_file(bytes, size);
    return 0;
}
