package gpucheck

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// runJobs shares jobs among some workers, until a part of the limit has passed. It returns their results in order.
func (c *Check) runJobs(ctx context.Context, end float64, workers int, jobs []job) []*result {
	ctx, cancel := context.WithDeadlineCause(ctx, c.started.Add(time.Duration(end*float64(c.Limit))), errors.New("there was no time left"))
	defer cancel()
	results, queue := make([]*result, len(jobs)), make(chan *result, len(jobs))
	for i, j := range jobs {
		j.Folder = c.folder
		results[i] = &result{job: j}
		queue <- results[i]
	}
	close(queue)
	var group sync.WaitGroup
	for range min(workers, len(jobs)) {
		group.Go(func() { c.drain(ctx, queue) })
	}
	group.Wait()
	c.results = append(c.results, results...)
	return results
}

// drain does jobs in one process, until one does not pass, and then in another.
func (c *Check) drain(ctx context.Context, queue <-chan *result) {
	var p *process
	for r := range queue {
		var err error
		if p == nil && ctx.Err() == nil {
			p, err = start(c.Worker, c.folder)
		}
		switch {
		case ctx.Err() != nil:
			r.outcome = outcome{Status: skipped, Detail: context.Cause(ctx).Error()}
		case err != nil:
			r.outcome = outcome{Status: failed, Detail: "cannot start a worker: " + err.Error()}
		default:
			c.follow(ctx, p, r)
		}
		if r.Status != passed {
			p.stop()
			p = nil
		}
		c.mu.Lock()
		c.say("%v", r)
		c.mu.Unlock()
	}
	p.stop()
}

// follow gives a job to a worker, and listens until it has an outcome.
func (c *Check) follow(ctx context.Context, p *process, r *result) {
	_ = json.NewEncoder(p.jobs).Encode(r.job) // if the worker has gone, its notes end
	for patience := c.Patience.Other; r.Status == ""; {
		var silence <-chan time.Time
		if patience > 0 {
			silence = time.After(patience)
		}
		select {
		case n, alive := <-p.notes:
			if r.hear(n); !alive {
				r.outcome = outcome{Status: failed, Detail: fmt.Sprintf("the worker crashed: %v\n%s", p.ending, p.lastWords())}
			}
			if patience = c.Patience.Other; n.Launch != nil {
				patience = c.Patience.Launch
			}
		case <-silence:
			r.outcome = outcome{Status: failed, Detail: fmt.Sprintf("it hung for %v", patience)}
		case <-ctx.Done():
			r.outcome = outcome{Status: skipped, Detail: context.Cause(ctx).Error()}
		}
	}
}

// A process is a running worker.
type process struct {
	command *exec.Cmd
	jobs    io.WriteCloser
	notes   chan note // is closed when it has ended
	ending  error     // how it did
	log     string    // the file that has its standard error
}

func start(command []string, folder string) (_ *process, err error) {
	log, err := os.CreateTemp(folder, "log-")
	if err != nil {
		return nil, err
	}
	defer closing(log, &err)
	p := &process{command: exec.Command(command[0], command[1:]...), notes: make(chan note), log: log.Name()}
	p.command.Stderr = log
	leadGroup(p.command)
	if p.jobs, err = p.command.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := p.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	go p.listen(out)
	return p, nil
}

// listen passes over any line that is not a note, since a driver may print too.
func (p *process) listen(out io.Reader) {
	for lines := bufio.NewReader(out); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			break
		}
		if n := (note{}); json.Unmarshal(line, &n) == nil {
			p.notes <- n
		}
	}
	p.ending = p.command.Wait()
	close(p.notes)
}

// lastWords returns the start of what it printed, which is where Go says why it crashed.
func (p *process) lastWords() []byte {
	const most = 8 << 10
	text, _ := os.ReadFile(p.log) // there may be nothing to add
	return text[:min(len(text), most)]
}

// stop kills the worker and its children. It waits only briefly, since a process that is stuck in a driver may never end.
func (p *process) stop() {
	if p == nil {
		return
	}
	killGroup(p.command.Process)
	ended := make(chan struct{})
	go func() {
		for range p.notes { //nolint:revive // they are of no more use
		}
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(2 * time.Second):
	}
}
