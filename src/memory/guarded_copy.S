// bool heapreel_guarded_copy(void* out, const void* in, size_t size)
// uint64_t heapreel_guarded_word(uint64_t address)
// bool heapreel_guarded_swap(uint64_t address, uint64_t expected, uint64_t value)
// A fault in any is resumed at the last label, which returns 0: see live_memory.cpp.

        .intel_syntax noprefix
        .text
        .globl  heapreel_guarded_copy, heapreel_guarded_word, heapreel_guarded_swap, heapreel_guarded_copy_failed
        .hidden heapreel_guarded_copy, heapreel_guarded_word, heapreel_guarded_swap, heapreel_guarded_copy_failed
        .type   heapreel_guarded_copy, @function
heapreel_guarded_copy:
        .cfi_startproc
        cmp     rdx, 8
        jne     1f
        mov     rax, [rsi]
        mov     [rdi], rax
        jmp     4f
1:      cmp     rdx, 4
        jne     2f
        mov     eax, [rsi]
        mov     [rdi], eax
        jmp     4f
2:      cmp     rdx, 2
        ja      3f
        test    rdx, rdx
        jz      4f
        movzx   eax, byte ptr [rsi]
        mov     [rdi], al
        movzx   eax, byte ptr [rsi + rdx - 1]
        mov     [rdi + rdx - 1], al
        jmp     4f
        // Short copies are two that overlap, as rep movsb is slow to start.
3:      cmp     rdx, 8
        jb      5f
        cmp     rdx, 32
        ja      6f
        cmp     rdx, 16
        jae     7f
        mov     rax, [rsi]
        mov     rcx, [rsi + rdx - 8]
        mov     [rdi], rax
        mov     [rdi + rdx - 8], rcx
        jmp     4f
7:      movups  xmm0, [rsi]
        movups  xmm1, [rsi + rdx - 16]
        movups  [rdi], xmm0
        movups  [rdi + rdx - 16], xmm1
        jmp     4f
5:      cmp     rdx, 4
        jb      6f
        mov     eax, [rsi]
        mov     ecx, [rsi + rdx - 4]
        mov     [rdi], eax
        mov     [rdi + rdx - 4], ecx
        jmp     4f
6:      mov     rcx, rdx
        rep movsb
4:      mov     eax, 1
        ret
heapreel_guarded_word:
        mov     rax, [rdi]
        ret
heapreel_guarded_swap:
        mov     rax, rsi
        lock cmpxchg [rdi], rdx
        sete    al
        ret
heapreel_guarded_copy_failed:
        xor     eax, eax
        ret
        .cfi_endproc
        .size   heapreel_guarded_copy, . - heapreel_guarded_copy

        .section .note.GNU-stack, "", @progbits
