package files_test

import (
	"strings"
	"testing"

	"github.com/specfirst/specfirst/probe/files"
)

func TestEndlessFileIsRefused(t *testing.T) {
	if _, err := files.Read("/dev/zero", 1<<20); err == nil || !strings.Contains(err.Error(), "/dev/zero is larger than the limit of 1 MiB") {
		t.Errorf("got %v", err)
	}
}
