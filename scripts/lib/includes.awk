# Reads src/CMakeLists.txt, then C files, and names each include that no chain of USES allows.
# A part may use only those above it in that list, which rules out cycles.

function complain(message) {
    printf "%s:%d: %s\n", FILENAME, FNR, message
    failed = 1
}

function declare(call,    words, count, i, part, other) {
    count = split(call, words, /[() \t]+/)
    part = words[2]
    for (i = 4; words[3] == "USES" && i < count && words[i] != "LIBRARIES"; i++) {
        if (!(words[i] in parts))
            complain(part " uses " words[i] ", which is not declared above it")
        for (other in parts)
            if ((words[i], other) in may_use)
                may_use[part, other] = 1
    }
    parts[part] = 1
    may_use[part, part] = 1
}

FNR == NR {
    if (call != "" || /^jitsight_part\(/)
        call = call $0 " "
    if (call ~ /\)/) {
        declare(call)
        call = ""
    }
    next
}

/^#[ \t]*include/ {
    split(FILENAME, path, "/")
    split($0, quoted, /["<>]/)
    split(quoted[2], included, "/")
    if (included[1] == "..")
        complain("name " quoted[2] " by its path below src/")
    else if ((included[1] in parts) && !((path[2], included[1]) in may_use))
        complain(path[2] " may not use " included[1] ": see src/CMakeLists.txt")
}

END { exit failed }
