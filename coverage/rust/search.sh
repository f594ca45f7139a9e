#!/bin/sh
# Cargo runs this in place of rustc, for the workspace's own crates. Build scripts and macros
# run during the build, so they stay as they are.
case " $* " in
*" build_script_"* | *" proc-macro "* | *" -vV "* | *" --print"*) exec "$@" ;;
esac
exec "$@" -C passes=sancov-module -C llvm-args=-sanitizer-coverage-level=3 -C llvm-args=-sanitizer-coverage-trace-pc \
  -C llvm-args=-sanitizer-coverage-trace-compares -C "link-arg=$SPECFIRST_RUNTIME" -C "link-arg=$SPECFIRST_LINK" -C link-arg=-lc
