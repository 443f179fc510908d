// HeapreelProbe.class as javac made it, and its size.

  .section .rodata
  .globl heapreel_probe_bytes, heapreel_probe_size
  .hidden heapreel_probe_bytes, heapreel_probe_size
heapreel_probe_bytes:
  .incbin HEAPREEL_PROBE_CLASS
1:
  .balign 4
heapreel_probe_size:
  .long 1b - heapreel_probe_bytes

  .section .note.GNU-stack, "", @progbits
