/* Advice for the VMs that have no folder here. */
#pragma once

/* How this program's JIT code can get names. */
const char *other_vms_fix(const char *program);
