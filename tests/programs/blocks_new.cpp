// Keeps one block of 1 MiB from each form of new, and deletes another. It may be a plug-in too.
#include <cstdint>
#include <cstdio>
#include <new>

#define KEPT extern "C" __attribute__((noinline))

struct Plain {
    char bytes[1 << 20];
};

struct alignas(256) Aligned {
    char bytes[1 << 20];
};

static void *volatile last;
static volatile std::size_t too_much = SIZE_MAX / 4;

template <typename Type> static inline Type *seen(Type *block)
{
    last = block;
    return block;
}

KEPT void leak_new()
{
    delete seen(new Plain);
    delete[] seen(new char[sizeof(Plain)]);
    delete seen(new (std::nothrow) Plain);
    delete seen(new Aligned);
    last = new Plain;
    last = new char[sizeof(Plain)];
    last = new (std::nothrow) Plain;
    last = new Aligned;
}

KEPT int run()
{
    try {
        last = new char[too_much];
    } catch (const std::bad_alloc &) {
        std::puts("thrown");
    }
    leak_new();
    return new (std::nothrow) char[too_much] != nullptr ||
           reinterpret_cast<std::uintptr_t>(last) % alignof(Aligned) != 0;
}

int main()
{
    return run();
}
