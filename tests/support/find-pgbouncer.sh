#!/bin/sh
# Prints the path of PgBouncer: the machine's, or else Debian's or Homebrew's, which it installs.
set -eu
PATH="$PATH:/usr/sbin"
command -v pgbouncer && exit 0
echo "PgBouncer was not found. Installing it for the tests." >&2
if command -v apt-get >/dev/null; then
    [ "$(id -u)" = 0 ] && sudo="" || sudo=sudo
    $sudo apt-get update -qq >&2
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq pgbouncer >/dev/null
elif command -v brew >/dev/null; then
    brew install pgbouncer >&2
fi
command -v pgbouncer || { echo "Install PgBouncer, and put it on the PATH." >&2; exit 1; }
