package testscripts

// A hardCase is a kind of call that snapshot tools get wrong. The target is sh.
type hardCase struct {
	name   string
	script string // bash, with the target as $T
	noisy  bool   // its output differs from run to run
	env    []string

	oracles, quarantined int      // with neither, one oracle
	holds, lacks         []string // in the evidence
	right, wrong         []string // bodies of candidate shell scripts
	leftOut              bool     // export cannot compile it
}

const hostToken = "ghp_4Fj29sLq81xZtT0wM3"

var hardCases = []hardCase{
	{name: "exit code", script: `$T -c 'exit 3'; echo $?`, right: []string{"exit 3"}, wrong: []string{"exit 4", "kill -SEGV $$", "exec no-such-program"}},
	{name: "signal", script: `python3 -c 'import subprocess,sys; print(subprocess.call([sys.argv[1],"-c","kill -TERM $$"]))' $T`,
		holds: []string{"signal SIGTERM"}, wrong: []string{"exit 143", "kill -INT $$"}},
	{name: "own kill", script: `$T -c 'kill -KILL $$'; echo $?`, holds: []string{"signal SIGKILL"}, wrong: []string{"exit 137"}},
	{name: "final newline", script: `$T -c 'printf abc'`, wrong: []string{"echo abc", "printf ab"}},
	{name: "bytes", script: `$T -c 'printf "a\r\nb\0\377"'`, lacks: []string{"\r", "\x00"},
		wrong: []string{`printf "a\nb\0\377"`, `printf "a\r\nb\0\376"`}},
	{name: "archive markers", script: `$T -c 'printf "%s\n" "-- x --" "-- --" ">" "%"'`, wrong: []string{`echo "-- x --"`}},
	{name: "placeholders stay text", script: `$T -c 'echo "{{digits}} {{work}} {{{v1}}"'`,
		wrong: []string{`echo "12 {{work}} {{{v1}}"`, `echo "{{digits}} $PWD {{{v1}}"`}},
	{name: "placeholders in names", script: `touch '{{any}}'; $T -c 'echo a >"{{digits}}"; rm "{{any}}"'`, holds: []string{"after/work/{{open}}digits}}"},
		wrong: []string{`echo a >12; rm "{{any}}"`, `echo a >"{{digits}}"`}},
	{name: "arguments", script: `$T -c 'printf "[%s]" "$@"' - '' $'a\nb' "it's" '$HOME' 'a#b' $'\xff' '&'`,
		wrong: []string{`shift 4; printf "[%s]" "$@"`}},
	{name: "streams", script: `$T -c 'echo a; echo b >&2; echo c; echo d >/dev/stderr' 2>&1 | cat`,
		right: []string{"echo a; echo b >&2; echo c; echo d >&2"}, wrong: []string{"echo a; echo b; echo c; echo d", "echo a; echo c; echo b >&2; echo d >&2"}},
	{name: "streams apart", script: `$T -c 'echo a; echo b >&2; echo c' | cat`, right: []string{"echo a; echo c; echo b >&2"}},
	{name: "discarded output", script: `$T -c 'echo a; echo b >/dev/null' >/dev/null`, right: []string{"echo a"}, wrong: []string{"true"}},
	{name: "full disk", script: `$T -c 'echo a || exit 5' >/dev/full 2>/dev/null; echo $?`, holds: []string{"attach stdout full"}, wrong: []string{"echo a"}},
	{name: "unread stdin", script: `seq 3 | while read n; do $T -c "echo $n"; done`, oracles: 3},
	{name: "partly read stdin", script: `seq 4 | { $T -c 'read a; echo $a'; cat; }`, wrong: []string{"echo 2"}},
	{name: "endless stdin", script: `yes | $T -c 'head -1'`, wrong: []string{"head -2"}},
	{name: "open stdin", script: `exec 3< <(sleep 20 2>&-); $T -c 'echo hi' <&3; kill $!`},
	{name: "kind of stdin", oracles: 3, wrong: []string{"true", "false"},
		script: `echo x >f; c='test -p /dev/stdin || test -f /dev/stdin || exit 7; test -p /dev/stdin'; echo | $T -c "$c"; echo $?; $T -c "$c" <f; echo $?; $T -c "$c" </dev/null; echo $?`},
	{name: "copied stdin", script: `seq 5 >f; $T -c cat <f >g; cat g`, wrong: []string{"head -4"}},
	{name: "closed stdout", script: `$T -c yes | head -1`, leftOut: true, wrong: []string{"yes n", "echo y"}},
	{name: "held pipe", script: `$T -c 'sleep 20 & echo hi' >out 2>&1; cat out`, right: []string{"echo hi"}, wrong: []string{"sleep 20 &"}},
	{name: "hang", script: `timeout 1 $T -c 'sleep 60'; echo $?; $T -c true`, oracles: 1, quarantined: 1, holds: []string{"interrupted"}},
	{name: "file effects", script: `touch old; $T -c 'echo x >a; rm old'; ls`, right: []string{"rm old; echo x >a"},
		wrong: []string{"rm old", "echo x >a", "echo x >a; rm old; touch b", "echo y >a; rm old", "echo x >a; chmod +x a; rm old"}},
	{name: "moved tree", script: `mkdir -p d/e; echo 1 >d/e/f; $T -c 'mv d g; cat g/e/f'`, wrong: []string{"cp -r d g; cat g/e/f"}},
	{name: "file kinds", wrong: []string{"true"},
		script: `printf '#!/bin/sh\necho ran\n' >s; chmod 755 s; ln -s s l; mkdir e; echo 1 >'a$b'; echo 2 >'a b'; echo 3 >stdout; echo 4 >'x (base64)'
			$T -c './s; readlink l; test -d e && cat a?b stdout x*'`},
	{name: "unopened argument", script: `echo 1 >f; echo token=hunter2hunter2 >g; $T -c 'exit 2' - f g`, lacks: []string{"hunter2"},
		right: []string{`test "$(cat f)" = 1 && exit 2`}},
	{name: "unnamed input", script: `echo 1 >.rc; mkdir d; cd d; $T -c 'cat ../.r?'`, holds: []string{"chdir work/d"}},
	{name: "searched parents", script: `echo 1 >cfg; mkdir -p d/e; cd d/e; $T -c 'd=$PWD; until test -f "$d/cfg"; do d=${d%/*}; done; cat "$d/cfg"'`},
	{name: "walked folder", script: `mkdir -p d/skip; echo 1 >d/a.txt; echo unread >d/b.md; echo deep >d/skip/c; $T -c 'cat "$1"/*.txt' - d`,
		holds: []string{"unread", "deep"}, wrong: []string{"cat d/*.*"}},
	{name: "absolute path", noisy: true, lacks: []string{"/tmp/"}, wrong: []string{`cat "$4"; echo "$4"`},
		script: `f=$(mktemp); echo 1 >$f; $T -c 'cat "$1"; echo "$1"; rm "$1"' - $f`},
	{name: "home folder", script: `echo 1 >~/.apprc; echo unrelated >~/.other; $T -c 'cat ~/.apprc; cat ~/.other >/dev/null 2>&1; true'`,
		holds: []string{"home/.apprc"}, lacks: []string{"unrelated"}},
	{name: "process substitution", script: `$T -c 'cat "$1"' - <(echo 1)`, wrong: []string{"echo 2"}},
	{name: "unopened substitution", script: `$T -c 'test -p "$1"' - <(:)`},
	{name: "working folder", noisy: true, script: `$T -c 'echo "file://$PWD/x"; echo "\$WORK"'`, lacks: []string{"/tmp/"},
		wrong: []string{`echo "file://$PWD/x"; echo "$PWD"`, `echo "file:///x"; echo '$WORK'`}},
	{name: "short paths", script: `$T -c 'python3 -S -c "$0"' 'import os,socket
p=os.environ.get("TMPDIR","/tmp")+"/s%d.sock"%os.getpid()
s=socket.socket(socket.AF_UNIX); s.bind(p); s.listen(); socket.socket(socket.AF_UNIX).connect(p); os.unlink(p); print("ok")'`},
	{name: "environment", oracles: 2, wrong: []string{"echo unset unset"},
		script: `A= $T -c 'echo ${A-unset} ${B-unset}'; env -i $T -c 'echo ${A-unset} ${HOME-unset} ${TMPDIR-unset}'`},
	{name: "inherited setting", env: []string{"TZ=Asia/Tokyo", "NO_COLOR=1"}, script: `$T -c 'date -d @0 +%H'`,
		holds: []string{"TZ=Asia/Tokyo"}, lacks: []string{"NO_COLOR"}},
	{name: "the program's own setting", env: []string{"SH_COLOR=red", "SH_UNUSED=1"}, script: `$T -c 'echo $SH_COLOR'`,
		holds: []string{"SH_COLOR=red"}, lacks: []string{"SH_UNUSED"}},
	{name: "umask", script: `umask 077; $T -c 'echo x >a'`, wrong: []string{"echo x >a; chmod 644 a"}},
	{name: "file times", script: `touch -d 2010-02-03 f; $T -c 'date -r f +%F'`, wrong: []string{"echo 2000-01-01"}},
	{name: "secrets", noisy: true, env: []string{"API_TOKEN=" + hostToken, "PLAIN=plain-" + hostToken[4:]}, oracles: 5, lacks: []string{hostToken[4:], "hunter2"},
		script: `echo KEY=hunter2hunter2 >.env; echo 'password: hunter2hunter2' >creds.yml; echo a >a
			$T -c 'cat a'; $T -c ls; $T -c 'ls -a .'; $T -c 'grep -rl ^a .'; $T -c 'echo $0' "$API_TOKEN"; $T -c env`},
	{name: "own name", noisy: true, script: `$T -c 'echo "usage: $0"'`, right: []string{`echo "usage: $0"`}, wrong: []string{"echo usage: other"}},
	{name: "noise", noisy: true, leftOut: true, script: `$T -c 'echo "at $(date +%s%N) ok"'`, holds: []string{"{{digits 9}} ok"},
		right: []string{"echo at $(date +%s)000000000 ok"}, wrong: []string{"echo at $(date +%s%N) no", "echo at 0 ok", "echo at $(date +%s%3N) ok"}},
	{name: "temp names", noisy: true, script: `$T -c 'f=$(mktemp); echo "made ${f##*/}"; rm $f'`,
		holds: []string{"made tmp.{{alnum 10}}"}, wrong: []string{"echo made tmp.a"}},
	{name: "flaky", noisy: true, oracles: 4, holds: []string{"unsteady stdout 'the number of lines", "unsteady exit", "is {{any}}."},
		script: `coin='n=$(od -An -N1 -tu1 /dev/urandom)'; $T -c true; $T -c "$coin"'; echo a; [ $((n%2)) = 0 ] && echo b; true'; $T -c "$coin"'; exit $((n%3))'
			$T -c "$coin"'; [ $((n%2)) = 0 ] && echo is yes. || echo is no.'`},
	{name: "state", noisy: true, leftOut: true, holds: []string{"private work/db"},
		script: `$T -c 'id=$(od -An -N8 -tx1 /dev/urandom | tr -d " "); echo "v1:$id" >db; echo made $id' make; $T -c 'cut -d: -f2 db' show`,
		right:  []string{`case $3 in make) echo 0123456789abcdef >db; echo made $(cat db);; *) cat db; esac`},
		wrong:  []string{`case $3 in make) touch db; echo made 0123456789abcdef;; *) echo fedcba9876543210; esac`}},
	{name: "state in arguments", noisy: true, leftOut: true, holds: []string{"{{uuid as v1}}"},
		script: `id=$($T -c 'cat /proc/sys/kernel/random/uuid | tee db'); $T -c 'grep -c $0 db' $id`, wrong: []string{"touch db; echo 1"}},
	{name: "private folder", script: `$T -c 'mkdir s; echo 1 >s/a; echo 2 >s/b' put; $T -c 'cat s/a' get`,
		right: []string{`case $3 in put) mkdir s; echo 1 >s/own;; *) cat s/own; esac`}, wrong: []string{`[ $3 = put ] || echo 1`}},
	{name: "edited file stays checked", oracles: 2, script: `echo a >f; $T -c 'sed -i s/a/b/ f'; $T -c 'wc -l <f'`, lacks: []string{"private"}},
	{name: "named output stays checked", script: `$T -c 'echo a >"$1"' put out; $T -c 'grep -q a "$1"' check out`, lacks: []string{"private"},
		wrong: []string{`[ $3 = check ] || echo b >out`}},
	{name: "named state with a random part", noisy: true, leftOut: true, holds: []string{"after/work/db --\n{{v1}}"},
		script: `$T -c 'od -An -N8 -tx1 /dev/urandom | tr -d " " | tee "$1"' make db; $T -c 'cat "$1"' show db`},
	{name: "restored input stays checked", script: `echo text >a; $T -c 'gzip -n a' 1; $T -c 'gzip -d a.gz' 2; $T -c 'grep -q t a' 3`,
		lacks: []string{"private work/a\n"}, wrong: []string{`case $3 in 1) mv a a.gz;; 2) rm a.gz; echo junk >a;; esac`}},
	{name: "time of a new file", script: `echo y >f; $T -c 'date -r f +%Y'`, holds: []string{"given time"}, wrong: []string{"echo 1"}},
	{name: "age of a file", noisy: true, leftOut: true, script: `echo y >f; touch -d '-9 days' g; $T -c 'ls -gG f; find f g -mtime -7'`,
		holds: []string{"given time", "clock "}, wrong: []string{"ls -gG f; echo f; echo g"}},
	{name: "temp file that stays", noisy: true, leftOut: true, holds: []string{"after/work/tmp.{{v1}}"}, script: `$T -c 'f=$(mktemp -p .); echo a >$f; echo $f'`,
		right: []string{`umask 077; echo a >tmp.0123456789; echo ./tmp.0123456789`},
		wrong: []string{`echo ./tmp.0123456789`, `umask 077; echo a >tmp.012345678x; echo ./tmp.0123456789`, `umask 077; echo b >tmp.0123456789; echo ./tmp.0123456789`}},
	{name: "temp folder that stays", noisy: true, leftOut: true, script: `d=$($T -c 'd=$(mktemp -d); echo a >$d/f; echo $d'); rm -r $d`, wrong: []string{"mktemp -d"}},
	{name: "temp path", noisy: true, script: `$T -c 'mktemp -u'`, holds: []string{"{{tmp}}/tmp.{{alnum 10}}"}, wrong: []string{"echo /a/tmp.0123456789"}},
	{name: "unused secrets", lacks: []string{hostToken[4:], "hunter2", "abcdefgh"},
		script: `export GH=` + hostToken + `0000 MYSQL_PWD=hunter22 OTHER=xhunter2x; echo "Authorization: Bearer abcdefghij" >h; echo "see $GH" >n; unset GH; $T -c 'ls "$1"' - .`},
	{name: "child that is still at work", script: `$T -c 'echo a'`, right: []string{`(i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; echo a) &`},
		wrong: []string{`echo a; (i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; echo b) &`}},
	{name: "parallel", noisy: true, oracles: 200, script: `printf '#!/bin/sh\necho $1\n' >s; chmod +x s; seq 200 | xargs -P16 -I{} $T -c './s {}'`},
	{name: "side effects", oracles: 1, script: `$T -c 'echo x >>"$1"' - ~/log; cat ~/log`, wrong: []string{"true"}},
	{name: "ignored signals and closed descriptors", oracles: 1, quarantined: 2,
		script: `$T -c true; $T -c 'echo hi' >&- 2>&-; echo $?; trap '' TERM PIPE QUIT; $T -c 'kill -TERM $$; grep SigIgn /proc/$$/status'`},
	{name: "nested call", script: `$T -c 'sh -c "echo inner"'`},
	{name: "too large", oracles: 1, quarantined: 1, holds: []string{"too large"}, script: `$T -c 'head -c 20000000 /dev/zero' | wc -c; $T -c true`},
}
