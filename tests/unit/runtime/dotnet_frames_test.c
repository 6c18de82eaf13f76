#include "testing.h"

#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "runtime/dotnet/frames.h"

/* An instruction in hexadecimal, and the frame before it runs. */
struct line {
    const char *bytes;
    const char *frame;
};

static char *describe(const struct frame_row *row)
{
    if (row->base == FRAME_UNKNOWN)
        return text_copy("?");
    char base[16] = "bp";
    if (row->base == FRAME_BY_SP)
        snprintf(base, sizeof base, "sp+%u", row->depth);
    return text_format("%s%s%s%s", base, row->bp_below ? " saved" : "",
                       row->in_funclet ? " funclet" : "", row->on_tier0_frame ? " osr" : "");
}

static void assert_flagged_frames(const struct line *lines, size_t count, uint32_t flags)
{
    struct buffer bytes = {0};
    for (size_t i = 0; i < count; i++)
        for (const char *at = lines[i].bytes; *at; at += 2)
            buffer_add_byte(&bytes, strtoul((char[]){at[0], at[1], 0}, NULL, 16));
    struct code *code = code_new(0x1000, bytes.size, "f", 1);
    code->bytes = bytes.bytes;
    code->flags |= flags;
    uint32_t offset = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t left = strlen(lines[i].bytes) / 2; left; left--) {
            AUTO_FREE char *frame = describe(dotnet_frame_row(code, offset++));
            assert_string_equal(frame, lines[i].frame);
        }
    }
    code_release(code);
}

static void assert_frames(const struct line *lines, size_t count)
{
    assert_flagged_frames(lines, count, 0);
}

static void a_method_without_frame_pointer_is_left_by_sp(void **state)
{
    (void)state;
    static const struct line lines[] = {
        {"53", "sp+0"},              /* push rbx */
        {"55", "sp+8"},              /* push rbp */
        {"50", "sp+16 saved"},       /* push rax */
        {"488d2c24", "sp+24 saved"}, /* lea rbp, [rsp]: a local's address */
        {"4883c408", "sp+24 saved"}, /* add rsp, 8 */
        {"5d", "sp+16 saved"},       /* pop rbp */
        {"5b", "sp+8"},              /* pop rbx */
        {"ffe0", "sp+0"},            /* jmp rax */
        {"ffd0", "sp+24 saved"},     /* call rax */
        {"06", "?"},                 /* no instruction */
    };
    assert_frames(lines, COUNT_OF(lines));
}

static void a_funclet_has_a_frame_of_its_own(void **state)
{
    (void)state;
    static const struct line lines[] = {
        {"55", "sp+0"},                /* push rbp */
        {"53", "sp+8 saved"},          /* push rbx */
        {"488d6c2408", "sp+16 saved"}, /* lea rbp, [rsp+8] */
        {"4829c4", "bp saved"},        /* sub rsp, rax */
        {"488d65f8", "bp saved"},      /* lea rsp, [rbp-8] */
        {"5b", "bp saved"},            /* pop rbx */
        {"5d", "bp saved"},            /* pop rbp */
        {"c3", "sp+0"},                /* ret */
        {"50", "sp+0 funclet"},        /* push rax */
        {"ffd0", "sp+8 funclet"},      /* call rax */
        {"4883c408", "sp+8 funclet"},  /* add rsp, 8 */
        {"c3", "sp+0 funclet"},        /* ret */
    };
    assert_frames(lines, COUNT_OF(lines));
}

static void an_osr_epilogue_takes_down_the_tier0_frame_too(void **state)
{
    (void)state;
    static const struct line lines[] = {
        {"488b4500", "sp+0 osr"},          /* mov rax, [rbp] */
        {"50", "sp+0 osr"},                /* push rax */
        {"4883ec20", "sp+8 saved osr"},    /* sub rsp, 0x20 */
        {"488d6c2420", "sp+40 saved osr"}, /* lea rbp, [rsp+0x20] */
        {"4883c458", "bp saved osr"},      /* add rsp, 0x58 */
        {"5b", "sp+16 saved"},             /* pop rbx */
        {"5d", "sp+8 saved"},              /* pop rbp */
        {"c3", "sp+0"},                    /* ret */
        {"ffd0", "bp saved osr"},          /* call rax */
    };
    assert_frames(lines, COUNT_OF(lines));
}

static void an_osr_method_need_not_link_its_frame(void **state)
{
    (void)state;
    static const struct line lines[] = {
        {"4883ec18", "sp+0 osr"},  /* sub rsp, 0x18 */
        {"ffd0", "sp+24 osr"},     /* call rax */
        {"4883c468", "sp+24 osr"}, /* add rsp, 0x68 */
        {"5d", "sp+8 saved"},      /* pop rbp */
        {"c3", "sp+0"},            /* ret */
    };
    assert_flagged_frames(lines, COUNT_OF(lines), CODE_OSR);
}

static void a_large_frame_is_probed_before_it_is_made(void **state)
{
    (void)state;
    static const struct line lines[] = {
        {"55", "sp+0"},                         /* push rbp */
        {"4c8d9c2400c0ffff", "sp+8 saved"},     /* lea r11, [rsp-0x4000] */
        {"e800000000", "sp+8 saved"},           /* call the probe */
        {"498be3", "sp+8 saved"},               /* mov rsp, r11 */
        {"488dac2400400000", "sp+16392 saved"}, /* lea rbp, [rsp+0x4000] */
        {"ffd0", "bp saved"},                   /* call rax */
    };
    assert_frames(lines, COUNT_OF(lines));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_method_without_frame_pointer_is_left_by_sp),
        cmocka_unit_test(a_funclet_has_a_frame_of_its_own),
        cmocka_unit_test(an_osr_epilogue_takes_down_the_tier0_frame_too),
        cmocka_unit_test(an_osr_method_need_not_link_its_frame),
        cmocka_unit_test(a_large_frame_is_probed_before_it_is_made),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
