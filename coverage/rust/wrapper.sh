#!/bin/sh
# Runs rustc with coverage. The relocation lets counters live in a mapped file.
exec "$@" -C instrument-coverage -C llvm-args=-runtime-counter-relocation
