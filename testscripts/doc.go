// Package testscripts tests the commands from end to end, as built binaries.
package testscripts
