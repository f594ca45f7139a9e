// The shim's code. It is copied into another file, so it may name no symbol.
//
// Each architecture defines the registers, MOVE, and:
//
//	ENTER                 sets ARGC to the address of the argument count, and ARGV and ENVP
//	SYS(n, a, b, c)       makes a system call, whose other arguments are zero
//	UNLESS(r, n, label)   jumps unless register r holds n

TEXT start<>(SB), NOSPLIT|NOFRAME, $0
	ENTER
	MOVE	$const_dataAt, DATA

	SYS($const_sysPrctl, $const_setTracer, data_Tracer(DATA), $0)
	SYS($const_sysSocket, $const_family, $const_stream, $0)
	MOVE	RESULT, SOCKET
	MOVE	$(const_dataAt+data_Address), VALUE
	SYS($const_sysConnect, SOCKET, VALUE, $const_addressSize)
	SYS($const_sysRead, SOCKET, ARGC, $1) // the count has served, so it takes the byte
	MOVE	RESULT, VALUE
	SYS($const_sysClose, SOCKET, $0, $0)
	UNLESS(VALUE, $1, become)

	SYS($const_sysPrctl, $const_noNewPrivs, $1, $0)
	MOVE	$(const_dataAt+data_FilterLen), VALUE
	SYS($const_sysSeccomp, $const_setFilter, $const_filterFlags, VALUE)
	UNLESS(RESULT, $0, fail)

become:
	MOVE	data_Name(DATA), VALUE
	MOVE	VALUE, (ARGV)
	SYS($const_sysExecve, data_Path(DATA), ARGV, ENVP)

fail:
	SYS($const_sysWrite, $2, data_Failure(DATA), data_FailureSize(DATA))
	SYS($const_sysExit, $const_cannotRun, $0, $0)
	RET

TEXT ·code(SB), NOSPLIT, $0-8
	MOVE	$start<>(SB), RESULT
	MOVE	RESULT, ret+0(FP)
	RET
