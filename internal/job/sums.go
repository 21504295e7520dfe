package job

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/modelfile"
	"github.com/mnistridge/mnistridge/solvers"
	"github.com/mnistridge/mnistridge/sums"
)

// summer merges the saved sums with those of any rows.
func (j *Job) summer(ctx context.Context, data *loaded, m features.Map) solvers.Summer {
	var total *sums.Sums
	return func(precision sums.Precision) (*sums.Sums, error) {
		if total != nil && total.Precision >= precision {
			return total, nil
		}
		parts := slices.Clone(data.sums)
		for _, part := range parts {
			if part.Precision < precision {
				return nil, solvers.TooCoarse(part)
			}
		}
		if data.train != nil {
			fresh, err := sums.Of(ctx, data.train, sums.Options{Engine: j.Engine, Features: &m, Precision: precision})
			if err != nil {
				return nil, err
			}
			parts = append(parts, fresh)
		}
		var err error
		if total = parts[0]; len(parts) > 1 {
			total, err = sums.Merge(j.Engine, parts...)
		}
		return total, err
	}
}

// Summed is the report of sums.
type Summed struct {
	Rows      int                `json:"rows"`
	Features  int                `json:"features"`
	Classes   []string           `json:"classes,omitempty"`
	Targets   []string           `json:"targets,omitempty"`
	Precision string             `json:"precision"`
	Seconds   map[string]float64 `json:"seconds"`
}

// Sums saves the sums of all DATA, to at least the given precision.
func (j *Job) Sums(ctx context.Context, s Settings, precision sums.Precision, path string) (*Summed, error) {
	// Adding to a sums file in place is the point of it.
	if err := checkOutput(path, slices.DeleteFunc(j.Input.files(), isSums)...); err != nil {
		return nil, err
	}
	data, setup, err := j.begin(ctx, s, Outputs{}, true)
	if err = cmp.Or(err, j.checkFlags()); err != nil {
		return nil, err
	}
	if setup.Features.Standardize && setup.Features.Order == 0 {
		return nil, errors.New("--scale standard is applied when solving; leave it out here, and give it to train")
	} else if setup.LearnsFromRows() {
		return nil, errors.New("sums that merge cannot use what must first be learned from all the rows: --scale standard with --order, --conv or --class-weight")
	}
	m, err := setup.Features.Fixed(data.schema())
	if err != nil {
		return nil, err
	}
	if data.sums != nil {
		if saved := data.sums[0].Features; setup.Features == (features.Spec{}) {
			m = saved
		} else if !m.Equal(saved) {
			return nil, sums.OtherFeatures(data.sums[0], "these flags ask for")
		}
	}
	if size := float64(m.Size()); data.train != nil {
		if err := setup.CheckMemory(24*size*size*float64(1+precision-sums.Float64), "the sums"); err != nil {
			return nil, err
		}
	}

	var total *sums.Sums
	err = j.phase(ctx, "sums", func(ctx context.Context) (err error) {
		total, err = j.summer(ctx, data, m)(precision)
		return err
	})
	if err == nil {
		err = writeFile(ctx, path, func(w io.Writer) error { return modelfile.WriteSums(w, total) })
	}
	if err != nil {
		return nil, err
	}
	return &Summed{total.Schema.Rows, m.Size(), total.Classes, total.Schema.Targets, total.Precision.String(), j.seconds}, nil
}
