package training

import (
	"context"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/sums"
)

// Rows is training rows in memory: all finite, and all with some weight.
type Rows struct {
	datasets.Block
	Schema     datasets.Schema
	Sums       *sums.Sums // with no Gram matrix
	ClassNames []string   // sorted
	ClassOf    []int      // of each row
}

// Hold checks rows, and drops those of weight zero.
func Hold(ctx context.Context, e linalg.Engine, rows *datasets.Memory) (*Rows, error) {
	// Summing checks them as it would for the primal form.
	s, err := sums.Of(ctx, rows, sums.Options{Engine: e, Precision: sums.Float64, NoGram: true})
	if err != nil {
		return nil, err
	}
	if all := rows.All(); slices.Contains(all.Weights, 0) {
		weightless := func(i int) bool { return all.Weights[i] == 0 }
		rows = rows.Pick(slices.DeleteFunc(indices.Sequence(all.Len()), weightless))
	}
	h := &Rows{Block: rows.All(), Schema: rows.Schema(), Sums: s, ClassNames: s.Classes}
	numbers := indices.Of(h.Classes, h.ClassNames)
	for _, label := range h.Labels {
		h.ClassOf = append(h.ClassOf, numbers[label])
	}
	return h, NeedClasses(h.Schema, h.ClassNames)
}

// Outputs returns the number of classes or of targets.
func (h *Rows) Outputs() int { return len(h.ClassNames) + h.Targets.Cols }
