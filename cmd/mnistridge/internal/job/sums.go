package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/mnistridge/mnistridge/cmd/mnistridge/internal/remedy"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/sumsfile"
	"github.com/mnistridge/mnistridge/modelfile"
	"github.com/mnistridge/mnistridge/sums"
)

// summer merges the saved sums with those of any rows, for a solver.
func (j *Job) summer(ctx context.Context, data *loaded, m features.Map) func(sums.Precision) (*sums.Sums, error) {
	var total *sums.Sums
	return func(precision sums.Precision) (_ *sums.Sums, err error) {
		if total != nil && total.Precision >= precision {
			return total, nil
		}
		total, err = j.sumAll(ctx, data, m, precision)
		if err != nil {
			return nil, err
		}
		if total, err = total.Settle(j.Engine); err != nil {
			return nil, err
		}
		data.solved = &total.Schema
		if err := checkClasses(total); err != nil {
			return nil, fmt.Errorf("the rows in %s may have to be summed again: %w", total.Schema.Name, err)
		}
		return total, nil
	}
}

// sumAll returns the sums of all DATA, to at least the given precision.
func (j *Job) sumAll(ctx context.Context, data *loaded, m features.Map, precision sums.Precision) (*sums.Sums, error) {
	for _, part := range data.sums {
		if err := part.CheckPrecision(precision); err != nil {
			return nil, err
		}
	}
	var fresh *sums.Sums
	if data.train != nil {
		// The rows get an encoding of their own, which is merged with the others'.
		schema := data.train.Schema()
		m = m.WithEncoding(features.EncodingOf(schema.Kinds))
		if !m.IsLinear() && !m.Encoding.IsPlain() {
			return nil, fmt.Errorf("%s has text or missing cells, and with --order those must first be learned "+
				"from all the rows, so its sums could not merge", schema.Name)
		}
		fresh = &sums.Sums{Schema: schema, Features: m, Precision: precision}
	}
	if err := j.checkSumsSize(data.sums, fresh); err != nil {
		return nil, err
	}
	e := j.Engine
	e.Cancel = ctx.Done()
	if data.train != nil {
		var err error
		fresh, err = sums.Of(ctx, data.train, sums.Options{Engine: e, Features: &m, Precision: precision})
		addsNothing := errors.Is(err, sums.ErrNoRows) && data.sums != nil
		if err != nil && !addsNothing {
			return nil, err
		}
	}
	total, err := sumsfile.Merge(e, data.sums, fresh)
	if err != nil {
		return nil, err
	}
	total.AsTyped = total.AsTyped || fresh != nil
	j.keepChoices(total)
	return total, nil
}

// checkSumsSize holds a merge to the limit on memory. Its arguments are those of [sumsfile.MergeBytes].
func (j *Job) checkSumsSize(stored []sumsfile.Stored, fresh *sums.Sums) error {
	return budget.Limit(j.MaxMemory).Check(sumsfile.MergeBytes(stored, fresh), "holding the sums")
}

// Summed is the report of sums.
type Summed struct {
	Rows      int      `json:"rows"`
	Features  int      `json:"features"`
	Classes   []string `json:"classes,omitempty"`
	Targets   []string `json:"targets,omitempty"`
	Precision string   `json:"precision"`
	Reading
	Seconds map[string]float64 `json:"seconds"`
}

// Sums saves the sums of all DATA, to at least the given precision. Nil means
// double-double, unless some DATA are float64 sums already.
//
// Runs that write one file take turns. The file is replaced if and only if there is no error.
func (j *Job) Sums(ctx context.Context, s Settings, precision *sums.Precision, path string) (*Summed, error) {
	unlock, err := j.lockOutput(ctx, path)
	if err == nil {
		defer unlock()
	} else if j.reads(path) || ctx.Err() != nil {
		// Any other write is safe on a file system that has no locks.
		return nil, fmt.Errorf("cannot lock %s, to add to it: %w", path, err)
	}

	j.Input.forSums = true
	total, err := j.sum(ctx, s, precision)
	// Windows cannot replace a file that is open.
	err = cmp.Or(err, j.Close())
	j.closers = nil
	if err == nil {
		err = writeFile(ctx, path, func(w io.Writer) error { return modelfile.WriteSums(w, total) })
	}
	if err != nil {
		return nil, err
	}
	j.noteUnsolvable(total)
	return &Summed{
		Rows: total.Schema.Rows, Features: total.Features.Size(), Classes: total.Classes, Targets: total.Schema.Targets,
		Precision: total.Precision.String(), Reading: readingOf(total.Schema), Seconds: j.seconds,
	}, nil
}

// noteUnsolvable says what would keep sums from being solved, unless more rows join them.
func (j *Job) noteUnsolvable(s *sums.Sums) {
	rows, size := s.Schema.Rows, s.Features.Size()
	if err := checkClasses(s); err != nil {
		j.notef("%d rows have %d classes, and cannot be solved as they are: %s",
			rows, len(s.Classes), remedy.Explain(err))
	}
	if rows <= size {
		j.notef("%d rows have %d features; keep the rows, "+
			"which train can solve where their sums are too ill-conditioned", rows, size)
	}
}

// reads reports whether a file is one of the DATA.
func (j *Job) reads(path string) bool {
	file := claimFile("-o", path)
	return slices.ContainsFunc(j.Input.Data, func(name string) bool {
		_, shared := file.shares(claimFile(name, name))
		return shared
	})
}

func (j *Job) sum(ctx context.Context, s Settings, precision *sums.Precision) (*sums.Sums, error) {
	data, setup, err := j.begin(ctx, s, Outputs{}, true)
	if err := cmp.Or(err, j.checkFlags()); err != nil {
		return nil, err
	}
	if setup.Features.Standardize && setup.Features.Order == 0 {
		return nil, errors.New("--scale standard is applied when solving; leave it out here, and give it to train")
	}
	if setup.BalanceClasses || setup.Features.Learned() {
		return nil, errors.New("sums that merge cannot use what must first be learned from all the rows: " +
			"--scale standard with --order, --conv or --class-weight")
	}
	m, err := setup.Features.Fixed(data.schema())
	if err != nil {
		return nil, err
	}
	if data.sums != nil {
		saved := data.sums[0]
		if setup.Features == (features.Spec{}) {
			m = saved.Features
		} else if !m.WithEncoding(saved.Features.Encoding).Equal(saved.Features) {
			return nil, fmt.Errorf("%s was summed with %w than these flags ask for",
				saved.Schema.Name, sums.ErrOtherFeatures)
		}
	}
	if precision == nil {
		precision = new(defaultPrecision(data))
	}

	var total *sums.Sums
	err = j.phase(ctx, "sums", func(ctx context.Context) (err error) {
		total, err = j.sumAll(ctx, data, m, *precision)
		return err
	})
	return total, err
}

// defaultPrecision returns the best that the total can have.
func defaultPrecision(data *loaded) sums.Precision {
	for _, part := range data.sums {
		if part.Precision == sums.Float64 {
			return sums.Float64
		}
	}
	return sums.DoubleDouble
}
