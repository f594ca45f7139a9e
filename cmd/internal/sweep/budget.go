package sweep

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"github.com/specfirst/specfirst/cmd/internal/llm"
	"github.com/specfirst/specfirst/probe/files"
)

// ErrSpent means that the sweep's cost cap is reached. It leaves a cell unfinished,
// to go on under a higher cap, as a cell cut short would bias the results.
var ErrSpent = errors.New("the sweep's cost cap is reached")

func readDollars(file string) float64 {
	data, _ := os.ReadFile(file)
	dollars, _ := strconv.ParseFloat(string(data), 64)
	return dollars
}

// Spent returns the known cost of all cells so far, those that are running too.
func (p *Plan) Spent() (dollars float64) {
	entries, _ := os.ReadDir(filepath.Join(p.Out, "spent"))
	for _, entry := range entries {
		if entry.Name()[0] != '.' { // skips what is not counted, or is half written
			dollars += readDollars(filepath.Join(p.Out, "spent", entry.Name()))
		}
	}
	return dollars
}

// uncounted is a file that says that some reply came without its cost.
func (p *Plan) uncounted() string { return filepath.Join(p.Out, "spent", ".uncounted") }

func (p *Plan) checkBudget() error {
	if model, none := os.ReadFile(p.uncounted()); none == nil && p.MaxCost > 0 {
		return fmt.Errorf("the cost cap cannot be enforced, as %s did not count a reply's tokens; remove max-cost, or else %s", model, p.uncounted())
	}
	if p.MaxCost > 0 && p.Spent() >= p.MaxCost {
		return ErrSpent
	}
	return nil
}

// A metered model checks the sweep's cap before each request, and books each reply.
type metered struct {
	llm.Model
	plan *Plan
	cell Cell
}

func (m metered) Reply(ctx context.Context, system string, messages []llm.Message) (llm.Message, error) {
	if err := m.plan.checkBudget(); err != nil {
		return llm.Message{}, err
	}
	reply, err := m.Model.Reply(ctx, system, messages)
	if cost := reply.Usage.Cost; err == nil && cost != nil {
		file := filepath.Join(m.plan.Out, "spent", url.PathEscape(m.cell.ID()))
		err = files.Write(file, strconv.AppendFloat(nil, readDollars(file)+*cost, 'g', -1, 64))
	} else if err == nil && m.plan.MaxCost > 0 {
		err = files.Write(m.plan.uncounted(), []byte(m.cell.Model.Name))
	}
	return reply, err
}
