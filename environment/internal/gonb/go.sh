#!/bin/sh
# Stands before go on the kernel's PATH, and speeds up the commands that GoNB
# gives for every cell. All other commands pass through.
go=$GOROOT/bin/go

# A cell's build is too short to gain from collecting garbage, and needs no
# symbol table or debugging data.
build() {
	export GOPROXY=off GOGC=off GOMEMLIMIT=1GiB GOFLAGS="$GOFLAGS -vet=off '-ldflags=-s -w'"
	[ -z "$MOGICA_CELL_WRAPPER" ] && exec "$go" "$@"

	# For grading, GoNB gets a script that runs the program within limits.
	for program; do :; done
	rm -f "$program"
	"$go" "$@" && mv "$program" "$program.real" && cp "$MOGICA_CELL_WRAPPER" "$program"
}

case "$*" in
"mod init gonb_"*)
	# The notebook's module needs all that the checkout needs, and the checkout itself.
	sed "s/^module .*/module $3/" "$MOGICA_CHECKOUT/go.mod" | cat - "$(dirname "$0")/../checkout.mod" >go.mod &&
		cat "$MOGICA_CHECKOUT/go.sum" >go.sum
	;;
get | "get -t") ;; # the checkout supplies the dependencies
"build -o "*/gonb_* | "test -c -o "*/gonb_*) build "$@" ;;
*) exec "$go" "$@" ;;
esac
