/* The code that tiny_jit.c copies. Each piece is `void (uint32_t steps)`. */

.macro burn
    mov %edi, %ecx
1:  imul %eax, %eax
    dec %ecx
    jnz 1b
.endm

.macro export name
    .globl \name
\name:
.endm

    .section .rodata

/* Keeps a frame pointer. Its two halves take equally long. */
export framed_start
    push %rbp
    mov %rsp, %rbp
    burn
export framed_middle
    burn
    pop %rbp
    ret
export framed_end

/* Has no frame pointer, and a frame whose size only its unwind table tells. */
    .balign 8
export frameless_start
    push %rbp
.Lpushed:
    mov .Lframe_size(%rip), %ebp
    sub %rbp, %rsp
.Lgrown:
    burn
    add %rbp, %rsp
.Lshrunk:
    pop %rbp
.Lpopped:
    ret
.Lframe_size:
    .long 64
export frameless_end

#define ADVANCE_LOC 0x40
#define OFFSET 0x80
#define RESTORE 0xc0
#define DEF_CFA 0x0c
#define DEF_CFA_OFFSET 0x0e
#define RBP 6
#define RSP 7
#define RIP 16
#define UDATA4 0x03
#define PCREL_SDATA4 0x1b
#define DATAREL_SDATA4 0x3b

/* A jitdump's .eh_frame counts as lying at the next multiple of 8 after the code. */
    .balign 8
export unwind_start
    .long .Lfde - . - 4, 0
    .byte 1
    .asciz "zR"
    .byte 1, 0x78 /* -8 */, RIP, 1, PCREL_SDATA4
    .byte DEF_CFA, RSP, 8, OFFSET + RIP, 1
    .balign 8, 0
.Lfde:
    .long .Lterminator - . - 4
    .long . - unwind_start
    .long frameless_start - .
    .long frameless_end - frameless_start
    .byte 0
    .byte ADVANCE_LOC + .Lpushed - frameless_start, DEF_CFA_OFFSET, 16, OFFSET + RBP, 2
    .byte ADVANCE_LOC + .Lgrown - .Lpushed, DEF_CFA_OFFSET, 80
    .byte ADVANCE_LOC + .Lshrunk - .Lgrown, DEF_CFA_OFFSET, 16
    .byte ADVANCE_LOC + .Lpopped - .Lshrunk, DEF_CFA_OFFSET, 8, RESTORE + RBP
    .balign 8, 0
.Lterminator:
    .long 0
export unwind_header
    .byte 1, PCREL_SDATA4, UDATA4, DATAREL_SDATA4
    .long unwind_start - .
    .long 1, frameless_start - unwind_header, .Lfde - unwind_header
export unwind_end

    .section .note.GNU-stack, "", @progbits
