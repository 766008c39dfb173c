#!/bin/bash
# GoNB runs this in place of a cell's program while it grades.
set -o pipefail
ulimit -c 0 -f 262144
ulimit -d $((MOGICA_MEMORY_MB * 1024)) 2>/dev/null # macOS has no such limit

program() {
	[ -z "$MOGICA_BWRAP" ] && exec "$0.real" "$@"
	# Unlike the kernel, the program gets neither Go's caches nor any source code.
	exec "$MOGICA_BWRAP" --unshare-all --die-with-parent --new-session --cap-drop ALL \
		--size 268435456 --tmpfs /tmp --bind "$PWD" /work --chdir /work \
		--dev-bind /dev/null /dev/null --ro-bind "$0.real" /cell \
		--bind "$GONB_PIPE" "$GONB_PIPE" --bind "$GONB_PIPE_BACK" "$GONB_PIPE_BACK" \
		--setenv TMPDIR /tmp --setenv HOME /work --setenv GONB_TMP_DIR /work --remount-ro / /cell "$@"
}

timed() {
	program "$@" &
	local pid=$!
	(sleep "$MOGICA_SECONDS" && kill -KILL $pid) >/dev/null 2>&1 &
	wait $pid 2>/dev/null
	local status=$?
	kill $! 2>/dev/null
	[ $status = 137 ] && printf '\nStopped at the limit of %s seconds. Is there an endless loop?\n' "$MOGICA_SECONDS"
	return $status
}

# Of a flood of output, keep the start, the end, the tests' messages and the grader's marks.
# A program may print on for a moment after it is stopped, so that message is moved to the end.
timed "$@" 2>&1 | cut -b 1-400 | LC_ALL=C awk '
	/Stopped at the limit of / { stopped = $0; next }
	NR <= 100 || /^mogica-/ || (/_test\.go:[0-9]+: / && ++messages <= 50) { flush(); print; next }
	{ held[++n % 30] = $0 }
	function flush(i) {
		if (n > 30) print "[" n - 30 " lines left out]"
		for (i = n > 30 ? n - 29 : 1; i <= n; i++) print held[i % 30]
		n = 0
	}
	END { flush(); if (stopped) print stopped }'
