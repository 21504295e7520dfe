package solvers

import (
	"errors"
	"fmt"

	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
)

// IndeterminateName is what [Model.Predict] returns for a row that no class wins.
const IndeterminateName = "indeterminate"

// A Rule turns the classes' scores into a decision.
type Rule string

// The rules. Under the last two, a row that no class wins is [metrics.Indeterminate].
const (
	Max       Rule = scoring.Max       // "max": the first class with the best score; the default
	OneVsOne  Rule = scoring.OneVsOne  // "ovo": the class that beats every other strictly
	OneVsRest Rule = scoring.OneVsRest // "ovr": the only class with a positive score
)

// ClassName returns the name for a result of [Model.Classify].
func (m *Model) ClassName(class int) string {
	if class == metrics.Indeterminate {
		return IndeterminateName
	}
	return m.core.Classes[class]
}

// Predict returns the class of one row. For a linear model it allocates nothing.
func (m *Model) Predict(row []float64) (string, error) {
	return m.PredictView(linalg.NewView(row, 1, len(row)))
}

// PredictView is [Model.Predict] for one row of any element type.
func (m *Model) PredictView(row linalg.View) (string, error) {
	if err := m.checkClassify(1, row); err != nil {
		return "", err
	}
	class, err := m.core.ClassifyRow(row)
	if err != nil {
		return "", err
	}
	return m.ClassName(class), nil
}

// PredictValue returns one row's prediction from a regression with one target.
// For several targets, see [Model.Scores].
func (m *Model) PredictValue(row []float64) (float64, error) {
	if m.core.Classes != nil {
		return 0, errors.New("a classifier predicts classes, not values")
	}
	if m.Outputs() != 1 {
		return 0, fmt.Errorf("the model has %d targets, and only Scores gives more than one", m.Outputs())
	}
	value := linalg.NewDense(1, 1)
	if err := m.Scores(value, linalg.NewView(row, 1, len(row))); err != nil {
		return 0, err
	}
	return value.Data[0], nil
}

// Classify sets classes[i] to the number of row i's class, or to [metrics.Indeterminate].
func (m *Model) Classify(classes []int, x linalg.View) error {
	if err := m.checkClassify(len(classes), x); err != nil {
		return err
	}
	return m.core.Score(x, linalg.Dense{}, classes)
}

// Scores sets row i of dst to row i's score for each class, or to its predicted targets.
// Where a row's scores are too large for float64 to hold the differences between them,
// nearest means, LDA, QDA and softmax take the best score from them all.
func (m *Model) Scores(dst linalg.Dense, x linalg.View) error {
	if err := m.checkShape(dst.Rows, x); err != nil {
		return err
	}
	if err := m.checkScores(dst); err != nil {
		return err
	}
	return m.core.Score(x, dst, nil)
}

// Decide returns the number of the class that a row's scores pick.
func (m *Model) Decide(scores []float64) int { return m.core.Rule.Decide(scores) }

func (m *Model) checkScores(scores linalg.Dense) error {
	if err := scores.Check(); err != nil {
		return fmt.Errorf("the scores are not a matrix: %w", err)
	}
	if scores.Cols != m.Outputs() {
		return fmt.Errorf("there is room for %d scores a row, but the model gives %d", scores.Cols, m.Outputs())
	}
	return nil
}

func (m *Model) checkClassify(room int, x linalg.View) error {
	if m.core.Classes == nil {
		return errors.New("a regression has no classes; use PredictValue, or Scores")
	}
	return m.checkShape(room, x)
}

func (m *Model) checkShape(room int, x linalg.View) error {
	switch rows, cols := x.Dims(); {
	case cols != m.core.Features.Inputs:
		return fmt.Errorf("the rows have %d columns, but the model takes %d", cols, m.core.Features.Inputs)
	case rows == 0:
		return errors.New("there are no rows to predict")
	case rows != room:
		return fmt.Errorf("there are %d rows, but room for the results of %d", rows, room)
	}
	return nil
}
