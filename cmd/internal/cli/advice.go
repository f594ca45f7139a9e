package cli

import (
	"errors"
	"fmt"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/golang"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// advice says which command or flag mends an error. The libraries name neither, as they
// have other callers too.
var advice = []struct {
	err  error
	next string
}{
	{suite.ErrEmpty, `; make some with "specfirst probe TARGET" or "specfirst record", or name another folder with --dir`},
	{suite.ErrNoTarget, `; run "specfirst build TARGET" first`},
	{suite.ErrNotBuilt, `; run "specfirst build PATH" with its source or executable`},
	{suite.ErrInSource, "; choose another with --dir"},
	{suite.ErrEdited, `; write a new one with "specfirst spec --out FILE"`},
	{suite.ErrNoneHeldOut, ", so --final needs --holdout"},
	{suite.ErrFrozenChanged, ` with "specfirst freeze"`},
	{suite.ErrNoCandidate, "; name it with --candidate"},
	{suite.ErrElsewhere, "; name it with --candidate"},
	{oracle.ErrAllQuarantined, `; see why with "specfirst list --quarantined"`},
	{coverage.ErrSeveral, "\nchoose one of these with --exe"},
	{coverage.ErrNeedCommand, "; give one with --build"},
	{coverage.ErrWhichFile, `; "cover --files" lists them`},
	{golang.ErrNoProfile, "; use --lcov"},
	{sandbox.ErrNoIsolation, "\nPass --no-sandbox (or set SPECFIRST_SANDBOX=none) to run them with your own rights"},
}

// Explain returns an error's text, with the next step if one is known.
func Explain(err error) string {
	if conflict, ok := errors.AsType[*suite.ConflictError](err); ok {
		next := "choose another folder with --dir, or run"
		if conflict.Failed > 0 {
			next = "review them with"
		}
		return fmt.Sprintf("%v; %s \"specfirst update %s\"", err, next, conflict.New.Name)
	}
	for _, a := range advice {
		if errors.Is(err, a.err) {
			return err.Error() + a.next
		}
	}
	return err.Error()
}
