#!/bin/sh
# The page tests drive a real browser: use the machine's, or install Debian's.
set -eu
for browser in "${CHROMIUM:-chromium}" chromium-browser google-chrome \
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
    command -v "$browser" >/dev/null && exit 0
done
if ! command -v apt-get >/dev/null; then
    echo "The page tests need Chromium or Chrome. Install one, or set CHROMIUM to its path." >&2
    exit 1
fi
echo "Chromium was not found. Installing Debian's package for the page tests."
[ "$(id -u)" = 0 ] && sudo="" || sudo=sudo
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium >/dev/null
