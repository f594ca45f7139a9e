#include "go_asm.h"
#include "textflag.h"

#define RESULT R0
#define DATA   R19
#define VALUE  R20
#define SOCKET R21
#define ARGC   R22
#define ARGV   R23
#define ENVP   R24

#define MOVE MOVD

#define ENTER \
	MOVD	RSP, ARGC; \
	MOVD	(ARGC), VALUE; \
	ADD	$8, ARGC, ARGV; \
	ADD	VALUE<<3, ARGV, ENVP; \
	ADD	$8, ENVP

#define SYS(n, a, b, c) \
	MOVD	a, R0; \
	MOVD	b, R1; \
	MOVD	c, R2; \
	MOVD	ZR, R3; \
	MOVD	ZR, R4; \
	MOVD	n, R8; \
	SVC

#define UNLESS(r, n, label) \
	CMP	n, r; \
	BNE	label

#include "start.h"
