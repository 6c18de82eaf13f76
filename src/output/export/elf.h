/* One shared object that names a process's JIT code at its real addresses, for binutils and gdb. */
#pragma once

#include "output/exporter.h"

extern const struct exporter elf_exporter;
