<?php
// See tests/system/runtimes.test.js.

function inner(int $value): int
{
    return ($value * 1664525 + 12345) & 0xffffff;
}

function hot(): int
{
    for ($value = 1, $i = 0; $i < 5000; $i++) {
        $value += 1;
        $value = inner($value); // hot line
    }
    return $value;
}

function rounds(): void
{
    for ($round = 0; ; $round++) {
        hot();
        if ($round === 400) echo "ready\n";
    }
}

function cold(): void
{
    rounds(); // cold line
}

cold();
