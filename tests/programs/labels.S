/* A hand-written function with two labelled loops. The second takes three times the steps. */
    .text
    .globl two_loops
    .type two_loops, @function
two_loops:
    .cfi_startproc
    mov %edi, %ecx
short_loop:
    imul %eax, %eax
    dec %ecx
    jnz short_loop
    lea (%rdi, %rdi, 2), %ecx
long_loop:
    imul %eax, %eax
    dec %ecx
    jnz long_loop
    ret
    .cfi_endproc
    .size two_loops, . - two_loops

    .section .note.GNU-stack, "", @progbits
