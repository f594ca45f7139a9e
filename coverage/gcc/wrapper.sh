#!/bin/sh
# Stands in for a compiler on PATH. Its flags come last, so they win over a
# Makefile's own. Optimising would merge and move lines.
exec COMPILER "$@" --coverage -O0 -fno-lto -U_FORTIFY_SOURCE -Wno-error
