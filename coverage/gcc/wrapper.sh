#!/bin/sh
# Stands in for a compiler on PATH. Its flags come last, so they win over a
# Makefile's own. LINKING is for the calls that make a program or a library.
for word; do
  case $word in -c | -E | -S | -M | -MM | -r | --version | -v | -dump* | -print-*) exec COMPILER "$@" FLAGS ;; esac
done
exec COMPILER "$@" FLAGS LINKING
