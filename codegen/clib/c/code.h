// What surrounds a block of machine code, or a file of constants, in the assembler's text.

#ifdef __APPLE__
#define AOTC_BEGIN(label, alignment) ".text\n.balign " alignment "\n" label ":\n"
#define AOTC_END(label) ""
#define AOTC_DATA(label, alignment, file) ".const\n.balign " alignment "\n" label ":\n.incbin " file "\n.text\n"
#else
#define AOTC_BEGIN(label, alignment) ".pushsection .text\n.balign " alignment "\n.type " label ", %function\n" label ":\n"
#define AOTC_END(label) ".size " label ", . - " label "\n.popsection\n"
#define AOTC_DATA(label, alignment, file) ".pushsection .rodata\n.balign " alignment "\n" label ":\n.incbin " file "\n" AOTC_END(label)
#endif
