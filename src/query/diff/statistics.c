#include "query/diff/statistics.h"

#include <math.h>

#include "base/vector.h"

#define LARGEST_T 1e6
#define HALVINGS 64

/* For whole degrees, the distribution is a finite series in the cosine of an angle. */
static double chance_beyond(double t, unsigned degrees)
{
    if (!degrees)
        return erfc(t / M_SQRT2);
    double angle = atan(t / sqrt(degrees));
    unsigned odd = degrees % 2;
    double term = odd ? cos(angle) : 1;
    double sum = 0;
    for (unsigned power = odd; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cos(angle) * cos(angle) * (power + 1) / (power + 2);
    }
    return 1 - (odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum);
}

double statistics_critical_value(double chance, unsigned degrees)
{
    double low = 0;
    double high = LARGEST_T;
    for (unsigned i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        if (chance_beyond(middle, degrees) > chance)
            low = middle;
        else
            high = middle;
    }
    return high;
}

static int least_first(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

double statistics_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, least_first);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* Wilson and Hilferty's approximation. */
double statistics_variance_median(unsigned degrees)
{
    return pow(1 - 2 / (9.0 * degrees), 3);
}
