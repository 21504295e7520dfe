package scoring

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/renumber"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
)

const (
	// An evaluator takes a block in parts of about partScores scores, but of enough rows to share among threads.
	partScores  = 1 << 21
	minPartRows = 1 << 12

	// tallyWork estimates the operations in adding one prediction to a score.
	tallyWork = 200
)

// Evaluate returns each model's score on labelled rows, from one pass.
func Evaluate(ctx context.Context, models []*Model, data datasets.Source, keep metrics.Keep) ([]metrics.Score, error) {
	classes := models[0].Classes
	scores := make([]metrics.Score, len(models))
	pointers := make([]*metrics.Score, len(models))
	for i := range scores {
		scores[i] = metrics.New(classes, len(models[0].Schema.Targets), keep)
		pointers[i] = &scores[i]
	}
	if err := AddScores(ctx, pointers, classes, models, data); err != nil {
		return nil, err
	}
	first := scores[0]
	if first.Total == 0 {
		return nil, fmt.Errorf("%s has no rows", data.Schema().Name)
	}
	if first.Counts != nil && first.Unknown == first.Total {
		err := fmt.Errorf("no label in %s is one of the model's classes, such as %q", data.Schema().Name, classes[0])
		return nil, option.Mends(err, option.Label)
	}
	return scores, nil
}

// AddScores adds each model's results on labelled rows to its score. Those number the classes by their
// place in classes, which must hold all of the models'.
func AddScores(
	ctx context.Context, scores []*metrics.Score, classes []string, models []*Model, data datasets.Source,
) error {
	if data == nil {
		return datasets.ErrNoData
	}
	v, err := NewEvaluator(models, data.Schema())
	if err != nil {
		return err
	}
	return datasets.Each(ctx, data, func(block datasets.Block, firstRow int) error {
		return v.Add(ctx, scores, classes, block, firstRow)
	})
}

// An Evaluator is [AddScores] for a caller that has the blocks.
type Evaluator struct {
	batch  *Batch
	schema datasets.Schema
	levels renumber.Plan // from the schema's numbers to the models'
	buffer renumber.Buffer

	// These are the predictions for the current rows. A classifier has scores only if they are wanted.
	classes []int
	scores  linalg.Dense
}

// NewEvaluator returns an evaluator for rows with the given schema.
func NewEvaluator(models []*Model, schema datasets.Schema) (*Evaluator, error) {
	first := models[0]
	for _, m := range models {
		if err := m.Schema.Match(schema); err != nil {
			return nil, err
		}
		if !m.Features.Nests(first.Features) || !slices.Equal(m.Classes, first.Classes) {
			return nil, errors.New("the models differ in their features or their classes")
		}
	}
	levels := renumber.New(schema.Kinds, first.Schema.Kinds, first.Schema.ExactText())
	return &Evaluator{batch: NewBatch(models), schema: schema, levels: levels}, nil
}

// Add adds the results of a block, which starts at the given row, to each score.
func (v *Evaluator) Add(
	ctx context.Context, scores []*metrics.Score, classes []string, block datasets.Block, firstRow int,
) error {
	if block.Labels == nil && block.Targets.Cols == 0 {
		return stream.NoLabels(v.schema)
	}
	first := v.batch.Models[0]
	e := first.Engine
	e.Cancel = ctx.Done()
	tally := v.tallier(scores, classes, block)
	rows := max(partScores/v.batch.Width(), minPartRows)
	if v.levels != nil { // they are copied
		rows = min(rows, limits.BatchRows(8*v.schema.Features))
	}
	for part := range block.Parts(rows) {
		finite := v.predict(e, part, scores[0].WantsScores())
		if err := ctx.Err(); err != nil {
			return err
		}
		if !finite {
			return first.ExplainNonFinite(block.X, v.schema, firstRow)
		}
		team := workers.Of(e).Worth(tallyWork * float64(part.Len()*len(scores)))
		team.For(len(scores), func(n int) { tally(part, n) })
	}
	return nil
}

// tallier returns a function that adds model n's latest predictions, for a part of the block, to scores[n].
func (v *Evaluator) tallier(
	scores []*metrics.Score, classes []string, block datasets.Block,
) func(part datasets.Block, n int) {
	if block.Labels == nil {
		return func(part datasets.Block, n int) {
			for i := range part.Len() {
				scores[n].AddTargets(part.Targets.Row(i), v.scoresOf(i, n))
			}
		}
	}
	known := classname.Match(block.Classes, classes, v.batch.Models[0].Schema.ExactText())
	predictions := indices.Of(v.batch.Models[0].Classes, classes)
	return func(part datasets.Block, n int) {
		truths := withUnseen(known, part, scores[n])
		scores[n].AddClasses(part.Labels, truths, v.classes[n*part.Len():], predictions)
		if scores[n].WantsScores() {
			own := v.scores.Slice(0, part.Len(), v.batch.Starts[n], v.batch.Starts[n+1])
			addScores(scores[n].Counts, part, truths, OfAllClasses(own, predictions, len(classes)))
		}
	}
}

func addScores(counts *metrics.Counts, rows datasets.Block, truths []int, scores linalg.Dense) {
	for i, label := range rows.Labels {
		weight := 1.0
		if rows.Weights != nil {
			weight = rows.Weights[i]
		}
		counts.AddScores(truths[label], scores.Data[i*scores.Stride:][:scores.Cols], weight)
	}
}

// OfAllClasses moves each column of scores to its place among so many classes, if it has one.
// The others score −Inf.
func OfAllClasses(scores linalg.Dense, places []int, classes int) linalg.Dense {
	if len(places) == classes && slices.IsSorted(places) && places[0] == 0 {
		return scores
	}
	all := linalg.NewDense(scores.Rows, classes)
	floats.AddConst(math.Inf(-1), all.Data)
	for i := range scores.Rows {
		for k, score := range scores.Row(i) {
			if places[k] >= 0 {
				all.Row(i)[places[k]] = score
			}
		}
	}
	return all
}

// withUnseen returns the numbers of a block's classes, with the score's own for any that its rows have and
// the model lacks.
func withUnseen(known []int, block datasets.Block, score *metrics.Score) []int {
	if !slices.Contains(known, metrics.Unknown) {
		return known
	}
	numbers := slices.Clone(known)
	for _, label := range block.Labels {
		if numbers[label] == metrics.Unknown {
			numbers[label] = score.Unseen(block.Classes[label])
		}
	}
	return numbers
}

// scoresOf returns model n's scores for one of the current rows.
func (v *Evaluator) scoresOf(row, n int) []float64 {
	return v.scores.Row(row)[v.batch.Starts[n]:v.batch.Starts[n+1]]
}

// predict sets the predictions for some rows, and reports whether all their scores were finite.
func (v *Evaluator) predict(e linalg.Engine, part datasets.Block, withScores bool) bool {
	rows, width := part.Len(), v.batch.Width()
	x := v.levels.Apply(part.X, &v.buffer)
	if part.Labels != nil {
		v.classes = resized(v.classes, rows*len(v.batch.Models))
		if !withScores {
			return v.batch.Score(e, x, linalg.Dense{}, v.classes)
		}
	}
	v.scores = linalg.Dense{Rows: rows, Cols: width, Stride: width, Data: resized(v.scores.Data, rows*width)}
	if !v.batch.Score(e, x, v.scores, nil) {
		return false
	}
	if part.Labels != nil {
		v.decide(e)
	}
	return true
}

// decide sets the classes from the scores.
func (v *Evaluator) decide(e linalg.Engine) {
	rows := v.scores.Rows
	for n, m := range v.batch.Models {
		own := v.scores.Slice(0, rows, v.batch.Starts[n], v.batch.Starts[n+1])
		m.decideAtOnce(e, nil, v.classes[n*rows:][:rows], own, radii{})
	}
}

func resized[T int | float64](s []T, size int) []T {
	if cap(s) < size {
		return memory.Aligned[T](size)
	}
	return s[:size]
}
