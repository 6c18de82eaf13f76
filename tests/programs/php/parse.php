<?php
// parse.php SECONDS: has Debian's php-parser parse and print its own source, again and again.

require '/usr/share/php/PhpParser/autoload.php';

function cpu_seconds(): float
{
    $usage = getrusage();
    return $usage['ru_utime.tv_sec'] + $usage['ru_utime.tv_usec'] / 1e6;
}

$parser = new PhpParser\Parser\Php7(new PhpParser\Lexer());
$printer = new PhpParser\PrettyPrinter\Standard();
for ($end = cpu_seconds() + (float) $argv[1]; cpu_seconds() < $end;) {
    foreach (glob('/usr/share/php/PhpParser/*.php') as $file) {
        $printer->prettyPrintFile($parser->parse(file_get_contents($file)));
    }
}
