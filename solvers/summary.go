package solvers

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/sums"
)

// A Summary says how a model was fitted. Fields that do not apply are zero, and all of them are for a model that was
// built from its parameters. A model's file keeps all but Train, History and DroppedNames.
type Summary struct {
	Rows      int
	Form      Form
	Intercept Intercept
	Precision string // "float64" or "double-double"
	// Rung is how ridge got its six digits: "float32, refined", "float64", "float64, refined" or "double-double".
	Rung      string
	Lambda    *float64
	Reg       *float64
	Balanced  bool     // each class had the same total weight
	Objective *float64 // what the method minimized; nil if it is lost in rounding

	// Train is the score on the training rows, if the fit had their features at
	// hand and they would be costly to form again.
	Train *metrics.Score
	// Scores has the [metrics.Score.Measures] that were recorded with [Model.WithSummary]. The command line names
	// them "train", "test" and "held_out".
	Scores map[string]map[string]float64
	Folds  string // describes those of "held_out"

	// FeatureMeans and FeatureSpreads are the mean and standard deviation, on the training rows, of each feature of
	// [Model.FeatureNames]. If the model is linear in its encoded inputs they are in those inputs' own units, as
	// [Model.Coefficients] is. Otherwise they are of the features that the weights of [Model.Parameters] apply to.
	// They are nil unless the model is from [Model.Measured], or from sums.
	FeatureMeans, FeatureSpreads []float64
	// TargetSpreads has each target's standard deviation, if there are several and FeatureSpreads is known.
	TargetSpreads []float64

	Dropped      int      // features that LDA left out, as constant or dependent
	DroppedNames []string // as [features.Map.Names] has them

	// History is the objective at the start, and after each iteration.
	History []float64
	Eta     float64 // the step, if that was by gradient descent
	Capped  bool    // the iterations stopped at their limit
	// Gap bounds how far softmax's objective is above its minimum. It is nil if the iterations
	// were capped, or if there is no penalty and the weights are too many for Newton's method.
	Gap *float64
}

// Iterations returns how many times an iterative method updated its weights.
func (s Summary) Iterations() int { return max(len(s.History)-1, 0) }

// Summary returns how the model was fitted.
func (m *Model) Summary() Summary { return m.summary.clone() }

// WithSummary returns the same model with another summary, such as its own with scores added.
func (m *Model) WithSummary(s Summary) (*Model, error) {
	if err := s.check(m); err != nil {
		return nil, err
	}
	changed := *m
	changed.summary = s.clone()
	return &changed, nil
}

// Measured returns the same model with its features' means and spreads in its summary, from a pass over its training
// rows. They let [Model.Influences] compare features in different units. A convolution's features are not measured.
func (m *Model) Measured(ctx context.Context, training datasets.Source) (_ *Model, err error) {
	if training == nil {
		return nil, datasets.ErrNoData
	}
	if err := m.core.Schema.Match(training.Schema()); err != nil {
		return nil, err
	}
	s := m.summary
	if m.core.Features.Conv == nil {
		s.FeatureMeans, s.FeatureSpreads, err = m.core.Features.Spreads(ctx, m.core.Engine, training)
	}
	if err == nil && len(m.core.Schema.Targets) > 1 {
		s.TargetSpreads, err = targetSpreads(ctx, m.core.Engine, training)
	}
	if err != nil {
		return nil, err
	}
	return m.WithSummary(s)
}

func targetSpreads(ctx context.Context, e linalg.Engine, data datasets.Source) ([]float64, error) {
	schema := datasets.Schema{Name: data.Schema().Name, Features: len(data.Schema().Targets)}
	if schema.Features == 0 {
		return nil, stream.NoLabels(schema)
	}
	asFeatures := stream.Derive(data, schema, func() stream.Step {
		return func(block datasets.Block, _ int, emit func(datasets.Block) error) error {
			return emit(datasets.Block{X: block.Targets.View(), Weights: block.Weights})
		}
	})
	_, spreads, err := features.Map{Inputs: schema.Features}.Spreads(ctx, e, asFeatures)
	return spreads, err
}

// check returns an error unless a summary could be that of a model.
func (s Summary) check(m *Model) error {
	fits := func(values []float64, count int) bool { return len(values) == 0 || len(values) == count }
	spreads := slices.Concat(s.FeatureSpreads, s.TargetSpreads)
	numbers := slices.Concat(spreads, s.FeatureMeans)
	for _, measures := range s.Scores {
		numbers = slices.AppendSeq(numbers, maps.Values(measures))
	}
	switch {
	case len(s.FeatureMeans) != len(s.FeatureSpreads), !fits(s.FeatureMeans, m.Features()),
		!fits(s.TargetSpreads, len(m.core.Schema.Targets)):
		return errors.New("the summary's means and spreads do not fit the model's features and targets")
	case slices.ContainsFunc(numbers, finite.Not):
		return errors.New("one of the summary's means, spreads and scores is not finite")
	case s.Rows < 0 || len(spreads) > 0 && slices.Min(spreads) < 0:
		return errors.New("the summary's rows, or one of its spreads, is negative")
	}
	return nil
}

func (s Summary) clone() Summary {
	s.History, s.DroppedNames = slices.Clone(s.History), slices.Clone(s.DroppedNames)
	s.FeatureMeans, s.FeatureSpreads = slices.Clone(s.FeatureMeans), slices.Clone(s.FeatureSpreads)
	s.TargetSpreads = slices.Clone(s.TargetSpreads)
	s.Lambda, s.Reg, s.Objective, s.Gap = copyOf(s.Lambda), copyOf(s.Reg), copyOf(s.Objective), copyOf(s.Gap)
	s.Scores = maps.Clone(s.Scores)
	for name, measures := range s.Scores {
		s.Scores[name] = maps.Clone(measures)
	}
	return s
}

func copyOf(x *float64) *float64 {
	if x == nil {
		return nil
	}
	return new(*x)
}

// precisionName returns what a [Summary] calls the arithmetic that was needed.
func precisionName(precise bool) string {
	if precise {
		return sums.DoubleDouble.String()
	}
	return sums.Float64.String()
}
