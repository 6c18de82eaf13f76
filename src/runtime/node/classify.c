#include "runtime/node/classify.h"

#include "base/text.h"

/* How names start within v8::internal. Heap also allocates, so only some of it is here. */
static const char *const collector[] = {
    "ArrayBufferSweeper",
    "ConcurrentMarking",
    "Evacuat",
    "FullEvacuator",
    "FullMarking",
    "GCTracer",
    "Heap::CollectAll",
    "Heap::CollectGarbage",
    "Heap::GarbageCollection",
    "Heap::IterateRoots",
    "Heap::MarkCompact",
    "Heap::MinorMark",
    "Heap::PerformGarbageCollection",
    "Heap::Scavenge",
    "IncrementalMarking",
    "IterateAndScavenge",
    "LiveObjectRange",
    "LiveObjectVisitor",
    "MainMarkingVisitor",
    "MarkCompactCollector",
    "MarkingVisitor",
    "MarkingWorklist",
    "MinorMark",
    "PageEvacuationJob",
    "PointersUpdating",
    "RecordMigratedSlot",
    "RememberedSetUpdating",
    "RootMarkingVisitor",
    "RootScavenge",
    "Scavenge",
    "Sweeper",
    "YoungGeneration",
    NULL,
};

static const char *const compiler[] = {
    "Assembler",
    "AstNodeFactory",
    "AstValueFactory",
    "BackgroundCompileTask",
    "Compiler::",
    "DeclarationScope",
    "Deoptimizer",
    "MacroAssembler",
    "OptimizedCompilationJob",
    "OptimizingCompile",
    "Parser",
    "PreParser",
    "Preparse",
    "RegExpCompiler",
    "RegExpParser",
    "RegExp::Compile",
    "RegExpImpl::Compile",
    "Runtime_Compile",
    "Scanner",
    "Scope::",
    "UnoptimizedCompilationJob",
    "baseline::",
    "compiler::",
    "interpreter::",
    "maglev::",
    "parsing::",
    "wasm::BackgroundCompileJob",
    "wasm::CompileLazy",
    "wasm::ExecuteCompilationUnits",
    "wasm::ExecuteLiftoff",
    "wasm::Liftoff",
    "wasm::WasmCompilationUnit",
    "wasm::WasmFullDecoder",
    NULL,
};

static const char *without_anonymous_namespace(const char *name)
{
    const char *rest = text_after(name, "(anonymous namespace)::");
    return rest ? rest : name;
}

enum tier node_classify_function(const char *name)
{
    const char *internal = text_after(name, "v8::internal::");
    if (internal) {
        internal = without_anonymous_namespace(internal);
        if (text_starts_with_any(internal, collector))
            return TIER_GC;
        if (text_starts_with_any(internal, compiler))
            return TIER_COMPILER;
    }
    if (text_starts_with(name, "cppgc::") || text_starts_with(name, "heap::base::"))
        return TIER_GC;
    /* The rest of the binary is Node's own library, OpenSSL, zlib and so on. */
    bool is_v8 = text_starts_with(name, "v8::") || text_starts_with(name, "Builtins_");
    return is_v8 ? TIER_RUNTIME : TIER_NATIVE;
}
