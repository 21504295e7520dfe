package solvers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/folding"
	"github.com/mnistridge/mnistridge/metrics"
)

// Folds say which rows are held out together.
type Folds struct {
	// Of has each row's fold, from 0. If it is nil, each row is its own.
	Of []int32
	// Ordered fits each fold's model to the earlier folds, in place of all the others. Fold 0 is then not scored.
	Ordered bool
	// Classes has all the rows' classes, sorted. It is not needed if Of is nil.
	Classes []string
	// Keep is the details that the scores have.
	Keep metrics.Keep
}

// A HeldOut is the score of one setting on rows that it was not fitted to.
type HeldOut struct {
	Score metrics.Score // pooled over the folds
	// Folds has each fold's own score, with no confusion matrix. It is nil for leave-one-out, and for over 100 folds.
	Folds []metrics.Score
	Err   error // why there is no score: an [*UnresolvedError] or a [*SingularError]
}

// LeaveOut returns, for each λ, what refitting without each fold in turn would score on that fold.
//
// It refits nothing: it merges each fold's sums, or uses a closed form. If neither applies, the error
// is [errors.ErrUnsupported]. Package selection draws the folds, and then refits.
func (r Ridge) LeaveOut(ctx context.Context, data datasets.Source, folds Folds, lambdas []float64) ([]HeldOut, error) {
	if data == nil {
		return nil, datasets.ErrNoData
	}
	if len(lambdas) == 0 {
		return nil, errors.New("there is no λ to compare")
	}
	if err := folds.check(data.Schema()); err != nil {
		return nil, err
	}
	found, err := r.settings().CrossValidate(ctx, data, folding.Plan(folds), lambdas)
	if err != nil {
		return nil, publicError(err)
	}
	results := make([]HeldOut, len(found))
	for i, result := range found {
		results[i].Score, results[i].Folds = result.Finish()
		results[i].Err = publicError(result.Err)
	}
	return results, folds.checkScored(results)
}

// check makes the checks of [Ridge.LeaveOut] that need no rows.
func (f Folds) check(schema datasets.Schema) error {
	switch rows := len(f.Of); {
	case f.Of == nil && !f.Ordered:
		return nil
	case rows == 0 || slices.Min(f.Of) < 0 || int(slices.Max(f.Of)) >= rows:
		return errors.New("each row needs a fold, from 0 to less than the number of rows")
	case slices.Min(f.Of) == slices.Max(f.Of):
		return errors.New("there must be two or more folds")
	case schema.Rows > 0 && schema.Rows != rows:
		return fmt.Errorf("there are %d rows, but folds for %d", schema.Rows, rows)
	case (schema.Targets == nil) != (len(f.Classes) > 0):
		return errors.New("folds need the rows' classes, and for a regression none")
	}
	return nil
}

// checkScored makes the checks that had to wait for the rows.
func (f Folds) checkScored(results []HeldOut) error {
	first := slices.IndexFunc(results, func(result HeldOut) bool { return result.Err == nil })
	if f.Of == nil || first < 0 {
		return nil
	}
	score := results[first].Score
	if _, scored := folding.Plan(f).Sizes(); score.Total != scored {
		return fmt.Errorf("there are %d rows, but folds for %d", score.Total+len(f.Of)-scored, len(f.Of))
	}
	if score.Counts != nil && score.Unknown > 0 {
		return fmt.Errorf("%d rows are in none of the given classes", score.Unknown)
	}
	return nil
}
