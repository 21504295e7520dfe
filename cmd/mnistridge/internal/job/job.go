// Package job does the work of the command line: it opens DATA, runs a command,
// verifies it, writes its files and returns its report.
package job

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/mnistridge/mnistridge/internal/atomicfile"
	"github.com/mnistridge/mnistridge/linalg"
)

// A Job is one run of one command.
type Job struct {
	Engine    linalg.Engine
	MaxMemory int64
	Input     Input
	Stdin     io.Reader
	// Note is told what the user should know, but is no result.
	Note func(message string)
	// Progress, if set, is told of the work at hand. Total is zero if it is unknown.
	Progress func(task string, done, total int64)
	// Given is the flags that the user set, of those that only some DATA has a use for.
	Given []string

	held    int64 // bytes of MaxMemory that its data takes
	used    []string
	seconds map[string]float64
	task    string
	closers []io.Closer
}

// Close releases the job's files.
func (j *Job) Close() (err error) {
	for _, c := range j.closers {
		err = errors.Join(err, c.Close())
	}
	return err
}

// phase runs work under a pprof label, and adds its time to the report's.
func (j *Job) phase(ctx context.Context, name string, work func(context.Context) error) (err error) {
	if j.seconds == nil {
		j.seconds = map[string]float64{}
	}
	j.task = name
	j.advance(0, 0)
	start := time.Now()
	pprof.Do(ctx, pprof.Labels("phase", name), func(ctx context.Context) { err = work(ctx) })
	j.seconds[name] += time.Since(start).Seconds()
	return err
}

func (j *Job) advance(done, total int64) {
	if j.Progress != nil {
		j.Progress(j.task, done, total)
	}
}

func (j *Job) notef(format string, args ...any) {
	if j.Note != nil {
		j.Note(fmt.Sprintf(format, args...))
	}
}

// uses records that flags had an effect.
func (j *Job) uses(flags ...string) { j.used = append(j.used, flags...) }

// checkFlags refuses a flag that nothing had a use for.
func (j *Job) checkFlags() error {
	for _, flag := range j.Given {
		if slices.Contains(j.used, flag) {
			continue
		}
		if flag == "seed" {
			return errors.New("--seed does not apply, since nothing here is random; " +
				"it drives splits, folds, generators, --conv and gradient descent")
		}
		return fmt.Errorf("--%s does not apply to %s", flag, j.Input.Data[0])
	}
	return nil
}

// writeFile writes a file atomically, and gives up once ctx is cancelled.
func writeFile(ctx context.Context, path string, write func(io.Writer) error) error {
	return atomicfile.WriteContext(ctx, path, func(w io.Writer) error { return writeBuffered(ctx, w, write) })
}

func writeBuffered(ctx context.Context, w io.Writer, write func(io.Writer) error) error {
	out := bufio.NewWriterSize(cancellable{ctx, w}, 1<<16)
	if err := write(out); err != nil {
		return err
	}
	return out.Flush()
}

type cancellable struct {
	ctx context.Context
	w   io.Writer
}

func (c cancellable) Write(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.w.Write(p)
}
