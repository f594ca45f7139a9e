package temporal

import (
	"context"
	"errors"
	"testing"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
)

type lostRun struct{ client.WorkflowRun }

func (lostRun) GetID() string                  { return "cell" }
func (lostRun) Get(context.Context, any) error { return serviceerror.NewNotFound("no such workflow") }

func TestTheWaitEndsIfTheWorkflowIsGone(t *testing.T) {
	if err := await(t.Context(), lostRun{}); !errors.As(err, new(*serviceerror.NotFound)) {
		t.Errorf("got %v", err)
	}
}
