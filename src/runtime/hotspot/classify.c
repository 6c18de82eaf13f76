#include "runtime/hotspot/classify.h"

#include "base/text.h"

/* What these call is their work too. The heaps' classes also allocate, so only parts are here. */
static const char *const collector_functions[] = {
    /* Pauses, in the VM thread. */
    "VM_CGC_Operation::",
    "VM_CMS_",
    "VM_CollectFor",
    "VM_G1Collect",
    "VM_G1Concurrent",
    "VM_G1IncCollection",
    "VM_G1Pause",
    "VM_G1Try",
    "VM_GC_Operation::",
    "VM_GenCollect",
    "VM_ParallelCollect",
    "VM_ParallelGC",
    "VM_Serial",
    "VM_Shenandoah",
    "VM_X",
    "VM_Z",
    /* What they call last, and so leave their frame to. */
    "DefNewGeneration::collect",
    "G1CollectedHeap::do_collection",
    "G1CollectedHeap::do_full",
    "G1ConcurrentMark::",
    "GenCollectedHeap::do_collection",
    "GenCollectedHeap::do_full",
    "PSParallelCompact::",
    "PSScavenge::",
    "SerialHeap::do_",
    "SerialHeap::collect",
    "TenuredGeneration::collect",
    /* Its own threads. */
    "ConcurrentG1RefineThread::",
    "ConcurrentGCThread::",
    "ConcurrentMarkSweepThread::",
    "ConcurrentMarkThread::",
    "GCTaskThread::",
    "StringDedup::Processor::",
    /* The slow paths of barriers. */
    "BarrierSet::static_write_ref",
    "DirtyCardQueue",
    "G1BarrierSet::write_",
    "G1BarrierSet::invalidate",
    "G1BarrierSetRuntime::",
    "G1DirtyCardQueue",
    "G1RemSet::",
    "G1SATB",
    "PtrQueue",
    "SATBMarkQueue",
    "SharedRuntime::g1_wb_",
    "ShenandoahRuntime::",
    "XBarrier::",
    "XBarrierSetRuntime::",
    "ZBarrier::",
    "ZBarrierSetRuntime::",
    "ZStoreBarrierBuffer::",
    NULL,
};

static const char *const compiler_functions[] = {
    "C2Compiler::", "CompileBroker::", "Compilation::",
    "Compile::",    "Compiler::",      "JVMCICompiler::",
    NULL,
};

/* None is longer than the kernel's names. */
static const char *const collector_threads[] = {
    "CMS Main Thread",
    "CMS Thread#",
    "Concurrent Mark",
    "G1 Conc",
    "G1 Main ",
    "G1 Marker#",
    "G1 Refine",
    "G1 Service",
    "G1 Young RemSet",
    "GC Thread#",
    "GC task thread#",
    "Gang worker#",
    "ParGC Thread#",
    "Shenandoah ",
    "StrDedup",
    "String Deduplic",
    "XDirector",
    "XDriver",
    "XStat",
    "XUncommitter",
    "XUnmapper",
    "XWorker#",
    "ZDirector",
    "ZDriver",
    "ZStat",
    "ZUncommitter",
    "ZUnmapper",
    "ZWorker",
    NULL,
};

static const char *const compiler_threads[] = {
    "C1 CompilerThre", "C2 CompilerThre", "JVMCI CompilerT", "JVMCI-native Co", NULL,
};

enum tier hotspot_classify_function(const char *name)
{
    if (text_starts_with_any(name, collector_functions))
        return TIER_GC;
    if (text_starts_with_any(name, compiler_functions))
        return TIER_COMPILER;
    return TIER_RUNTIME;
}

bool hotspot_is_compiler_thread(const char *name)
{
    return text_starts_with_any(name, compiler_threads);
}

enum tier hotspot_classify_thread(const char *name)
{
    if (text_starts_with_any(name, collector_threads))
        return TIER_GC;
    if (hotspot_is_compiler_thread(name) || text_starts_with(name, "TruffleCompiler"))
        return TIER_COMPILER;
    return TIER_UNKNOWN;
}
