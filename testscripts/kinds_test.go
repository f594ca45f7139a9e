package testscripts

// steadyCases are kinds of thing that a reference does steadily, and that a candidate must
// not get wrong unseen. They run as hardCases do.
var steadyCases = []hardCase{
	// Time.
	{name: "date", leftOut: true, script: `$T -c 'date -d tomorrow +%F; echo 1999-12-31'`, holds: []string{"clock "}, lacks: []string{"{{", "pin "},
		right: []string{`date -d @$(($(date +%s)+86400)) +%F; echo 1999-12-31`}, wrong: []string{"date +%F; echo 1999-12-31"}},
	{name: "full date", noisy: true, leftOut: true, script: `$T -c date`, wrong: []string{"date -R", "date -d '1 second ago'"},
		right: []string{`python3 -S -c 'import time; print(time.strftime("%a %b %e %H:%M:%S UTC %Y"))'`}},
	{name: "date in an inherited zone", noisy: true, leftOut: true, env: []string{"TZ=Asia/Tokyo"}, script: `$T -c 'date +%H'`, wrong: []string{"date -u +%H"}},
	{name: "date of a new file", noisy: true, leftOut: true, script: `$T -c 'touch f; date -r f +%s'`, right: []string{"date +%s; : >f"}},
	{name: "elapsed time", noisy: true, script: `$T -c 't=$(date +%s%N); echo $(($(date +%s%N)-t))'`,
		lacks: []string{"clock"}, right: []string{"echo 5"}},
	{name: "waiting for the clock", script: `$T -c 't=$(date +%s); while [ $(date +%s) = $t ]; do sleep 0.1; done; echo late'`, lacks: []string{"clock"}},

	// Files.
	{name: "time that is set", script: `echo 1 >a; $T -c 'touch -d 2020-01-01 a'`, wrong: []string{":", "touch a", "touch -m -d 2020-01-01 a"}},
	{name: "touch", script: `echo 1 >a; $T -c 'touch a'`, holds: []string{"after time work/a now"}, right: []string{"echo 1 >a"}, wrong: []string{":"}},
	{name: "touched folder", leftOut: true, script: `mkdir d; $T -c 'touch d'`, wrong: []string{":"}},
	{name: "time that is kept", script: `mkdir d; echo 1 >d/a; ln -s a d/l; $T -c 'cp -a d e'`,
		wrong: []string{"cp -dR d e", "cp -a d e; touch -h e/l", "cp -a d e; touch e", "cp -a d e; touch d/a"}},
	{name: "temporary file", script: `mkdir d; echo 1 >d/a; $T -c 'echo 2 >>d/a'`, right: []string{"cp d/a d/t; echo 2 >>d/t; mv d/t d/a"}},
	{name: "time of an earlier step", script: `$T -c 'echo 1 >"$1"' 1 a; $T -c 'cp -p "$1" b' 2 a`, holds: []string{"after time work/b earlier"},
		wrong: []string{`[ $3 = 1 ] && echo 1 >a || cp a b`}},
	{name: "set-ID and sticky bits", script: `echo 1 >a; echo 1 >g; chmod 2755 g; mkdir d; $T -c 'chmod u+s a; chmod +t d; test -g g'`,
		wrong: []string{"chmod +t d", "chmod u+s a"}},
	{name: "hard link made", script: `echo 1 >m; $T -c 'ln m a; ln m z'`, right: []string{"ln m z; ln z a"}, wrong: []string{"cp -p m a; ln m z"}},
	{name: "hard link given", script: `echo 1 >x; ln x y; $T -c 'test x -ef y && echo 2 >>x'`, wrong: []string{"rm x; printf '1\\n2\\n' >x"}},
	{name: "hard link counted", script: `echo 1 >x; ln x ../y; $T -c 'stat -c %h x'`, wrong: []string{"echo 1"}},
	{name: "write above the folder", script: `$T -c 'echo 2'`, wrong: []string{"echo 2; echo x >../junk", "echo 2; mkdir ../counters"}},
	{name: "fixed temporary folders", leftOut: true, noisy: true, holds: []string{"after/tmp/specfirst-case"}, lacks: []string{"pin "},
		script: `$T -c 'r=/; mkdir -p ${r}tmp/specfirst-case/d; cd ${r}tmp/specfirst-case; echo 1 >d/f; chmod 600 d/f
				s=${r}dev/shm/specfirst-case; echo 2 >$s$$; cat d/f $s$$; rm $s*'
			mv /tmp/specfirst-case .`,
		right: []string{`sh "$@"`}, wrong: []string{`sh "$@"; touch /tmp/specfirst-junk`, `sh "$@"; touch /dev/shm/junk`}},

	// Private files.
	{name: "named binary file", script: `seq 50 >b; $T -c 'gzip -n "$1"' 1 b; $T -c 'gzip -d "$1"' 2 b.gz`, lacks: []string{"private"},
		wrong: []string{`[ $3 = 1 ] && mv b b.gz || mv b.gz b`}},
	{name: "last write shown by a repeat", script: `$T -c 'echo a >>.db' add; $T -c 'cat .db' list; $T -c 'echo b >>.db' more`, holds: []string{"4/stdout"},
		right: []string{`case $3 in add) echo A >.db;; more) echo B >>.db;; *) tr AB ab <.db; esac`},
		wrong: []string{`case $3 in add) echo a >.db;; list) cat .db; esac`}},
	{name: "last write compared", leftOut: true, script: `$T -c 'mkdir .s; echo a >.s/c' init; $T -c 'echo b >>.s/c' set`, holds: []string{"exact work/.s"},
		right: []string{`mkdir -p .s; : >.s/own; [ $3 = init ] || printf 'a\nb\n' >.s/c`}, wrong: []string{"mkdir -p .s"}},

	// Streams and processes.
	{name: "all that the reader took", leftOut: true, script: `$T -c 'exec seq 100000' | head -50`,
		wrong: []string{"seq 10; exec yes", "trap '' PIPE; exec seq 100000", "seq 100000; exit 0"}},
	{name: "file written before the reader left", leftOut: true, script: `$T -c 'echo x >out; exec yes' | head -2`, wrong: []string{"exec yes"}},
	{name: "reader that had left", leftOut: true, script: `{ sleep 0.3; $T -c 'echo a || echo lost >&2'; } | true`, wrong: []string{"true"}},
	{name: "unread file on stdin", script: `seq 3 >f; { $T -c 'head -n1'; cat; } <f`, holds: []string{"unread 4"},
		right: []string{"read a; echo $a"}, wrong: []string{"cat | head -n1"}},
	{name: "untouched file on stdin", script: `seq 3 >f; $T -c 'echo a' <f`, wrong: []string{"cat >/dev/null; echo a"}},
	{name: "process left running", script: `$T -c 'echo a'`, wrong: []string{"echo a; sleep 5 &"}},
	{name: "late output", leftOut: true, script: `$T -c 'echo a; (sleep 0.2; echo b) &' | cat`, holds: []string{"wait\n"},
		right: []string{"echo a; echo b"}, wrong: []string{"echo a"}},
	{name: "lines in any order", noisy: true, leftOut: true, script: `$T -c 'seq 9 | shuf'`, right: []string{"seq 9"}, wrong: []string{"seq 8; echo 8", "seq 10"}},
	{name: "order of a folder", noisy: true, leftOut: true, script: `mkdir d; touch d/a d/b d/c; $T -c 'find d'`, lacks: []string{"pin listing"},
		right: []string{"find d | sort -r"}, wrong: []string{"find d ! -name b"}},
	{name: "order of a folder beside a pin", noisy: true, leftOut: true, script: `mkdir d; touch d/a d/b d/c; $T -c 'ls -U d; id -un'`, wrong: []string{"ls -U d; echo root"}},
	{name: "unsteady in one part", noisy: true, leftOut: true, script: `$T -c 'echo ok; head -c 40 /dev/urandom >f; exit 3'`,
		right: []string{"echo ok; : >f; exit 3"}, wrong: []string{"echo no; : >f; exit 3", "echo ok; exit 3", "echo ok; : >f"}},

	// The machine.
	{name: "user and host", leftOut: true, script: `echo 1 >f; $T -c 'id -un; uname -n; stat -c %U:%G f'`, holds: []string{"tester\ntesthost\ntester:tester\n"},
		wrong: []string{"echo root; uname -n; stat -c %U:%G f"}},
	{name: "size on the disk", noisy: true, leftOut: true, script: `mkdir d; echo 1 >d/f; $T -c 'du -s d'`, holds: []string{"8\td\n"}, wrong: []string{`printf '4\td\n'`}},
	{name: "long listing", noisy: true, leftOut: true, script: `echo 1 >f; $T -c 'ls -lai'`, wrong: []string{"ls -lAi"}},
	{name: "inherited variable", env: []string{"COLOUR=red", "OTHER=unrelated"}, script: `$T -c 'echo $COLOUR'`, holds: []string{"COLOUR=red"}, lacks: []string{"unrelated"}},

	// Secrets.
	{name: "tokens as data", noisy: true, oracles: 2, lacks: []string{hostToken[4:]}, holds: []string{"ghp_xxxx"},
		script: `k=` + hostToken + `; echo $k | $T -c 'cat; echo $0' $k; echo K=$k >.env; touch $k; $T -c 'wc -c <.env; ls'; $T -c 'echo $0 | base64' $k`},
	{name: "short secret", noisy: true, env: []string{"DB_PASSWORD=opal"}, lacks: []string{"opal"}, script: `$T -c 'echo $0' "k=$DB_PASSWORD"`},
}
