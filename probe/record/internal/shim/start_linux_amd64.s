#include "go_asm.h"
#include "textflag.h"

#define RESULT AX
#define DATA   BX
#define VALUE  R9
#define SOCKET R12
#define ARGC   R13
#define ARGV   R14
#define ENVP   R15

#define MOVE MOVQ

#define ENTER \
	MOVQ	SP, ARGC; \
	MOVQ	(ARGC), VALUE; \
	LEAQ	8(ARGC), ARGV; \
	LEAQ	8(ARGV)(VALUE*8), ENVP

#define SYS(n, a, b, c) \
	MOVQ	a, DI; \
	MOVQ	b, SI; \
	MOVQ	c, DX; \
	XORL	R10, R10; \
	XORL	R8, R8; \
	MOVQ	n, AX; \
	SYSCALL

#define UNLESS(r, n, label) \
	CMPQ	r, n; \
	JNE	label

#include "start.h"
