//go:build unix

package tracer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/aotc/aotc/internal/build/source"
)

// announce is what go run starts the tracer with. It tells aotc that compiling is over, and whom to signal.
const announce = `/bin/sh -c 'echo $$ >"$TMPDIR/pid"; exec "$@"' sh`

// run builds and runs the tracer in a process group, of which nothing outlives it or aotc.
func (p process) run(ctx context.Context) error {
	// The group's leader waits for the end of its input, which comes however aotc ends.
	leader := exec.CommandContext(context.WithoutCancel(ctx), "/bin/sh", "-c", "read _; kill -s KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := leader.StdinPipe()
	if err == nil {
		err = leader.Start()
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errNotStarted, err)
	}
	defer func() {
		_ = lifeline.Close()
		_ = leader.Wait() // it always dies by its own signal
	}()

	// go run keeps the linked program in Go's cache.
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	cmd := source.Go(ctx, p.dir, slices.Concat([]string{"run", "-exec", announce}, p.build, p.args)...)
	cmd.Env = append(cmd.Env, "TMPDIR="+p.work) // a go command that is killed leaves its files behind
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Process.Pid}
	cmd.Stdout, cmd.Stderr, cmd.Cancel, cmd.WaitDelay = p.stdout, p.stderr, lifeline.Close, grace

	var late atomic.Bool
	go func() {
		if pid := p.awaitStart(ctx); pid > 0 && sleep(ctx, p.limit) {
			late.Store(true)
			_ = syscall.Kill(pid, syscall.SIGQUIT) // Go prints its stacks and exits, unless it has just ended
			sleep(ctx, grace)
			kill()
		}
	}()
	switch err := cmd.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case late.Load():
		return errLate
	default:
		return err
	}
}

// awaitStart returns the tracer's process ID, or 0 if ctx ends first.
func (p process) awaitStart(ctx context.Context) int {
	for sleep(ctx, 50*time.Millisecond) {
		text, _ := os.ReadFile(filepath.Join(p.work, "pid")) // not there yet
		if line, whole := strings.CutSuffix(string(text), "\n"); whole {
			pid, _ := strconv.Atoi(line)
			return pid
		}
	}
	return 0
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
