<?php
// known_split.php SECONDS [fork]: three leaves take 50, 30 and 20 percent of the time.

function leaf50(int $steps): int
{
    for ($value = 1, $i = 0; $i < $steps; $i++) $value = ($value * 1664525 + 12345) & 0xffffff;
    return $value;
}

function leaf30(int $steps): int
{
    for ($value = 1, $i = 0; $i < $steps; $i++) $value = ($value * 1664525 + 12345) & 0xffffff;
    return $value;
}

function leaf20(int $steps): int
{
    for ($value = 1, $i = 0; $i < $steps; $i++) $value = ($value * 1664525 + 12345) & 0xffffff;
    return $value;
}

function cpu_seconds(): float
{
    $usage = getrusage();
    return $usage['ru_utime.tv_sec'] + $usage['ru_utime.tv_usec'] / 1e6;
}

if (isset($argv[2]) && pcntl_fork() > 0) {
    pcntl_wait($status);
    exit;
}
echo "ready\n";
mt_srand(1);
for ($end = cpu_seconds() + (float) $argv[1]; cpu_seconds() < $end;) {
    $unit = mt_rand(10000, 20000);
    leaf50(5 * $unit);
    leaf30(3 * $unit);
    leaf20(2 * $unit);
}
