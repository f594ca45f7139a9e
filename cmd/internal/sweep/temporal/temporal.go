// Package temporal runs a sweep's cells on many machines, through a Temporal
// server. Each cell is a workflow of one activity, so no history grows with the
// sweep. A history holds only the sweep's folder and the cell's ID.
package temporal

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/sweep"
	"github.com/specfirst/specfirst/probe/secret"
	"github.com/specfirst/specfirst/probe/show"
)

const (
	workflowName = "specfirst-cell"
	activityName = "specfirst-run-cell"
	attempts     = 5
)

// A Server says where the cells are queued.
type Server struct{ Address, Namespace, Queue string }

type request struct {
	Out, Cell string
	Heartbeat time.Duration // after this much silence, a worker counts as dead
	Timeout   time.Duration // of one attempt
}

func (s Server) dial(ctx context.Context) (client.Client, error) {
	options := client.Options{
		HostPort: s.Address, Namespace: s.Namespace,
		Logger: log.NewStructuredLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))),
	}
	if key := os.Getenv("TEMPORAL_API_KEY"); key != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(key) // which turns TLS on
	}
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s: %w", s.Address, err)
	}
	return c, nil
}

// Run queues the unfinished cells and waits for them. If it is interrupted they go
// on, and running it again waits for the same ones.
func (s Server) Run(ctx context.Context, p *sweep.Plan, heartbeat time.Duration) error {
	c, err := s.dial(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	var runs []client.WorkflowRun
	var queued []sweep.Cell
	for _, cell := range p.Cells() {
		if p.Finished(cell) {
			continue
		}
		const mostPhases = 6
		run, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
			ID: fmt.Sprintf("%.6x/%s", sha256.Sum256([]byte(p.Out)), cell.ID()), TaskQueue: s.Queue,
			WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
		}, workflowName, request{p.Out, cell.ID(), heartbeat, mostPhases*p.Limits.Time + p.Suite + 2*time.Hour})
		if err != nil {
			return err
		}
		runs, queued = append(runs, run), append(queued, cell)
	}
	cli.Notef("%s queued on %q; they need \"specfirst-agent worker\"", show.Plural(len(runs), "cell"), s.Queue)
	var failures error // to note one
	for i, run := range runs {
		cli.Progressf("waiting for cell %d of %d", i+1, len(runs))
		if err := await(ctx, run); errors.As(err, new(*temporal.WorkflowExecutionError)) {
			if cli.Notef("%s: %v", queued[i].ID(), err); !strings.Contains(err.Error(), sweep.ErrSpent.Error()) {
				failures = errors.Join(failures, p.NoteFailure(queued[i], err))
			}
		} else if err != nil {
			return err
		}
	}
	return failures
}

// await waits for a workflow's end, through any time for which the server is away.
func await(ctx context.Context, run client.WorkflowRun) error {
	for {
		err := run.Get(ctx, nil)
		switch code := serviceerror.ToStatus(err).Code().String(); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil || errors.As(err, new(*temporal.WorkflowExecutionError)):
			return err
		case !slices.Contains([]string{"Unavailable", "DeadlineExceeded", "ResourceExhausted", "Internal", "Canceled"}, code):
			return fmt.Errorf("waiting for the workflow %s: %w; run the sweep again to queue it anew", run.GetID(), err)
		}
		cli.Notef("waiting for the server: %v", err)
		time.Sleep(2 * time.Second)
	}
}

func runWorkflow(ctx workflow.Context, r request) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: r.Timeout, HeartbeatTimeout: r.Heartbeat, DisableEagerExecution: true,
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: attempts, InitialInterval: r.Heartbeat / 4},
	})
	return workflow.ExecuteActivity(ctx, activityName, r).Get(ctx, nil)
}

// Work runs at most the given number of cells at once, until ctx is cancelled.
func (s Server) Work(ctx context.Context, runner sweep.Runner, cells int) error {
	c, err := s.dial(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	// Cells stop at once, and get a moment to end their sandboxes.
	w := worker.New(c, s.Queue, worker.Options{MaxConcurrentActivityExecutionSize: cells, BackgroundActivityContext: ctx, WorkerStopTimeout: 30 * time.Second})
	w.RegisterWorkflowWithOptions(runWorkflow, workflow.RegisterOptions{Name: workflowName})
	w.RegisterActivityWithOptions(func(ctx context.Context, r request) error { return runCell(ctx, runner, r) }, activity.RegisterOptions{Name: activityName})
	stop := make(chan any)
	defer context.AfterFunc(ctx, func() { close(stop) })()
	cli.Notef("taking %s at a time from %q", show.Plural(cells, "cell"), s.Queue)
	return w.Run(stop)
}

func runCell(ctx context.Context, runner sweep.Runner, r request) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		for tick := time.Tick(r.Heartbeat / 8); ctx.Err() == nil; <-tick {
			activity.RecordHeartbeat(ctx)
		}
	}()
	p, err := sweep.Load(r.Out)
	if err != nil {
		return fmt.Errorf("this worker does not see the sweep's folder: %w", err)
	}
	cell, err := p.Cell(r.Cell)
	if err == nil {
		err = runner.Run(ctx, p, cell)
	}
	switch {
	case errors.Is(err, sweep.ErrSpent):
		return temporal.NewNonRetryableApplicationError(err.Error(), "cost-cap", nil)
	case err != nil:
		return errors.New(secret.Redact(fmt.Sprintf("%.1000s", err)))
	}
	return nil
}
