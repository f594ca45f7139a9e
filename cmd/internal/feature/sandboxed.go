package feature

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/oracle/chain"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/show"
)

// Analysis and tests run a model's code, so this executable does them inside a
// room, as its hidden command "sandboxed".

const checkTimeout = 30 * time.Minute

// undecided means that a check gave no answer, through some fault of the code.
type undecided struct{ output string }

func (u undecided) Error() string { return "The checks could not be run:\n" + u.output }

// room returns a room in which "$CODESPEC" checks chains, and the copy in dir
// comes before any installed version of the same Python package.
func (r *run) room(dir string) *agent.Room {
	self, _ := os.Executable()
	return &agent.Room{
		Machine: r.machine, Dir: dir, Env: []string{"PYTHONPATH=" + filepath.Join(dir, "src") + ":" + dir},
		Scripts: map[string]string{"CODESPEC": "exec " + show.ShellWord(self) + ` sandboxed "$@"`},
	}
}

// ask runs a sandboxed command on a copy of dir, and decodes its answer into v.
func (r *run) ask(ctx context.Context, dir, command string, v any) error {
	scratch := r.work("checked")
	if _, err := agent.CopyTree(dir, scratch, nil); err != nil {
		return err
	}
	defer files.RemoveAll(scratch) //nolint:errcheck // the next copy begins by removing it
	out, err := r.room(scratch).Once(ctx, `"$CODESPEC" --json `+command, checkTimeout, 256<<20)
	if err != nil {
		return err
	}
	if json.Unmarshal([]byte(out.Text()), v) != nil {
		return undecided{fmt.Sprintf("%.4000s", out)}
	}
	return nil
}

func (r *run) check(ctx context.Context, dir string) ([]chain.Check, error) {
	var report struct{ Checks []chain.Check }
	err := r.ask(ctx, dir, "check "+r.Variant.checkFlags()+chainDir+"/*.yaml", &report)
	return report.Checks, err
}

func (r *run) suite(ctx context.Context, dir string) (suite chain.Suite, err error) {
	err = r.ask(ctx, dir, "suite", &suite)
	return suite, err
}

func quoted(words []string) (text string) {
	for _, word := range words {
		text += " " + show.ShellWord(word)
	}
	return text
}

// evidence reviews the chains of the folder dir against the repository as it was.
func (r *run) evidence(ctx context.Context, dir string) (review chain.Review, err error) {
	cited := r.work("cited")
	_, list, _ := readChains(dir)
	if _, err := agent.CopyTree(r.work(baseDir), cited, nil); err != nil {
		return review, err
	}
	_, err = overlay(dir, cited, list)
	const instruction = chainDir + "/.instruction"
	if err := errors.Join(err, agent.WriteFile(cited, instruction, []byte(r.Instruction))); err != nil {
		return review, err
	}
	err = r.ask(ctx, cited, "evidence "+instruction+quoted(list), &review)
	return review, err
}
