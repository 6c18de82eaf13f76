// Functions with mangled names, each busy for as long as the others.
#include "busy.h"

constexpr double SECONDS = 0.15;

namespace shapes
{
template <typename Number> struct Grid {
    FRAME void fill() const
    {
        burn_seconds(SECONDS);
    }
};

FRAME void scale(int)
{
    burn_seconds(SECONDS);
}

FRAME void scale(double)
{
    burn_seconds(SECONDS);
}
} // namespace shapes

int main()
{
    shapes::Grid<long>().fill();
    shapes::scale(1);
    shapes::scale(1.0);
}
