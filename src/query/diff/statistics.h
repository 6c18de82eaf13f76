/* The little statistics that a comparison needs. GSL has it too, but is under the GPL. */
#pragma once

#include <stddef.h>

/* The t that Student's distribution passes, either way, with this chance. 0 degrees: the normal. */
double statistics_critical_value(double chance, unsigned degrees);

/* Sorts the values, of which there is at least one. */
double statistics_median(double *values, size_t count);

/* The median of a sample variance, as a share of the true one. */
double statistics_variance_median(unsigned degrees);
