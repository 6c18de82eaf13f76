# Reads src/CMakeLists.txt, then files of src and viewer, and names each include or import that goes
# the wrong way. A part may use only those above it in that list, and a folder of the viewer only
# those before it, which rules out cycles. A VM's folder is for itself and the table of runtimes.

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

function check_include(name,    path, included) {
    split(FILENAME, path, "/")
    split(name, included, "/")
    if (name ~ /(^|\/)\.\.?\//)
        complain("name " name " by its path below src/")
    else if ((included[1] in parts) && !((path[2], included[1]) in may_use))
        complain(path[2] " may not use " included[1] ": see src/CMakeLists.txt")
    else if (name ~ /^runtime\/.*\// && FILENAME != "src/runtime/table.c" &&
             index(FILENAME, "src/runtime/" included[2] "/") != 1)
        complain("only its own folder and src/runtime/table.c may use runtime/" included[2])
}

# Types count too. All may use types.js, and the files at the top may use all.
function check_import(name,    path, imported) {
    if (name == "#viewer/types.js")
        return
    split(name, imported, "/")
    if (name !~ /^#viewer\// || name ~ /\/\.\.?\//)
        complain("name " name " by its path below #viewer/")
    else if (split(FILENAME, path, "/") > 2 &&
             !((path[2] in layer) && (imported[2] in layer) && layer[imported[2]] <= layer[path[2]]))
        complain(path[2] " may not use " imported[2] ": see src/CMakeLists.txt")
}

FNR == NR {
    if (/^set\(viewer_folders /) {
        for (at = split($0, folders, /[() \t]+/) - 1; at > 2; at--)
            layer[folders[at]] = at
    }
    if (call != "" || /^jitsight_part\(/)
        call = call $0 " "
    if (call ~ /\)/) {
        declare(call)
        call = ""
    }
    next
}

FILENAME ~ /^src\// && /^[ \t]*#[ \t]*include/ {
    split($0, quoted, /["<>]/)
    check_include(quoted[2])
}

FILENAME ~ /^viewer\// {
    for (rest = $0; match(rest, /(from |import[ (])['"][^'"]*\.js['"]/); rest = after) {
        after = substr(rest, RSTART + RLENGTH)
        split(substr(rest, RSTART, RLENGTH), quoted, /['"]/)
        check_import(quoted[2])
    }
}

END { exit failed }
