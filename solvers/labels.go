package solvers

import (
	"context"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/sums"
)

// heldRows is training rows in memory: all finite, and all with some weight.
type heldRows struct {
	datasets.Block
	schema  datasets.Schema
	sums    *sums.Sums // with no Gram matrix
	classes []string   // sorted
	class   []int      // of each row
}

// hold checks rows, and drops those of weight zero.
func hold(ctx context.Context, e linalg.Engine, rows *datasets.Memory) (*heldRows, error) {
	// Summing checks them as it would for the primal form.
	s, err := sums.Of(ctx, rows, sums.Options{Engine: e, Precision: sums.Float64, NoGram: true})
	if err != nil {
		return nil, err
	}
	if all := rows.All(); slices.Contains(all.Weights, 0) {
		rows = rows.Pick(slices.DeleteFunc(indices.Sequence(all.Len()), func(i int) bool { return all.Weights[i] == 0 }))
	}
	h := &heldRows{Block: rows.All(), schema: rows.Schema(), sums: s, classes: s.Classes}
	numbers := indices.Of(h.Classes, h.classes)
	for _, label := range h.Labels {
		h.class = append(h.class, numbers[label])
	}
	return h, needClasses(h.schema, h.classes)
}

func (h *heldRows) outputs() int { return len(h.classes) + h.Targets.Cols }

// row returns the labels of row i.
func (h *heldRows) row(i int) heldRow {
	if h.class == nil {
		return heldRow{targets: h.Targets.Row(i), weight: h.Weight(i)}
	}
	return heldRow{class: h.class[i], weight: h.Weight(i)}
}
