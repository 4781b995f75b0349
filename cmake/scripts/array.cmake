# Turns a file into a C++ array, for the scripts beside this one.

# Keeps a name out of a shared library's exports, where another library's array could take its place.
set(hidden "#if defined(__GNUC__) && !defined(_WIN32)\n__attribute__((visibility(\"hidden\")))\n#endif\n")

# Gives the declaration of a file's bytes and then `zeros` zeros as the array `name`. Its symbol has `scope` in it.
function(declare_array result name file scope method zeros)
    file(SIZE "${file}" size)
    math(EXPR total "${size} + ${zeros}")
    set(array "${hidden}extern const unsigned char ${name}[${total}]")
    if(method STREQUAL "portable")
        set(${result} "inline namespace ${scope} {\n${array};\n}\n" PARENT_SCOPE)
    else()
        set(${result} "${array} __asm__(\"${scope}_${name}\");\n" PARENT_SCOPE)
    endif()
endfunction()

# Appends its definition to a source file that has the declaration.
function(define_array source name file scope method zeros)
    file(SIZE "${file}" size)
    math(EXPR total "${size} + ${zeros}")
    if(method STREQUAL "portable")
        file(APPEND "${source}" "#ifdef __GNUC__\n__attribute__((aligned(16)))\n#else\nalignas(16)\n#endif\n")
        file(APPEND "${source}" "const unsigned char ${scope}::${name}[${total}] = {\n")
        string(REPEAT "." 64 line)
        math(EXPR last "${size} - 1")
        foreach(offset RANGE 0 ${last} 16384)
            file(READ "${file}" bytes OFFSET ${offset} LIMIT 16384 HEX)
            string(REGEX REPLACE "${line}" "\\0\n" bytes "${bytes}")
            string(REGEX REPLACE "[0-9a-f][0-9a-f]" "0x\\0," bytes "${bytes}")
            file(APPEND "${source}" "${bytes}")
        endforeach()
        file(APPEND "${source}" "};\n")
        return()
    endif()

    set(symbol ${scope}_${name})
    if(method STREQUAL "elf")
        set(enter ".pushsection .rodata.${symbol}, \"a\"\n.hidden ${symbol}\n.type ${symbol}, %object")
        set(leave ".size ${symbol}, ${total}\n.popsection")
    else()
        set(enter ".section .rdata, \"dr\"")
        set(leave ".text")
    endif()
    string(REGEX REPLACE "[\\\"]" "\\\\\\0" quoted "${file}")
    string(CONCAT assembly "${enter}\n.globl ${symbol}\n.balign 16\n${symbol}:\n"
        ".incbin \"${quoted}\", 0, ${size}\n.fill ${zeros}, 1, 0\n${leave}")
    string(REGEX REPLACE "[\\\"?]" "\\\\\\0" assembly "${assembly}")
    string(REPLACE "\n" "\\n\"\n    \"" assembly "${assembly}")
    file(SHA1 "${file}" hash)
    file(APPEND "${source}" "// The file's hash, for compiler caches: ${hash}\n__asm__(\"${assembly}\");\n")
endfunction()

# Leaves a file alone if it has this text, so that what includes it is not compiled again.
function(write_if_changed file text)
    file(WRITE "${file}.new" "${text}")
    file(COPY_FILE "${file}.new" "${file}" ONLY_IF_DIFFERENT)
    file(REMOVE "${file}.new")
endfunction()
