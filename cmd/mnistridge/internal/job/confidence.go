package job

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/plots"
)

// addRanking shows how well the scores put the rows of the second of two classes ahead of those of the first.
func (f figures) addRanking(r results) {
	counts := r.score.Counts
	hasTwoClasses := r.model.Outputs() == 2
	if !hasTwoClasses || !counts.WantsScores() || counts.PerClass[0].Support == 0 || counts.PerClass[1].Support == 0 {
		return
	}
	f["roc"] = plots.ROC{Title: r.title("the ROC curve"), Counts: counts}
	f["precision_recall"] = plots.PrecisionRecall{Title: r.title("precision and recall"), Counts: counts}
}

// addReliability shows how far to believe the probability of the second of two classes, or of the likeliest of more.
func (f figures) addReliability(ctx context.Context, r results) error {
	if !r.model.HasProbabilities() {
		return nil
	}
	classes, exact := r.model.Classes(), r.model.Schema().ExactText()
	figure := newReliability(r)
	err := eachScored(ctx, r.model, r.rows, func(block datasets.Block, scores linalg.Dense) error {
		if err := r.model.Probabilities(scores); err != nil {
			return err
		}
		truths := classname.Match(block.Classes, classes, exact)
		for i, label := range block.Labels {
			addProbabilities(&figure, scores.Row(i), truths[label])
		}
		return nil
	})
	f["reliability"] = figure
	return err
}

func newReliability(r results) plots.Reliability {
	figure := plots.Reliability{
		Title:  r.title("the reliability of its probabilities"),
		XLabel: "Probability of the predicted class", YLabel: "Share of the rows that are in that class",
	}
	if classes := r.model.Classes(); len(classes) == 2 {
		figure.XLabel = "Predicted probability of class " + classes[1]
	}
	return figure
}

func addProbabilities(figure *plots.Reliability, probabilities []float64, truth int) {
	class := 1
	if len(probabilities) > 2 {
		class = floats.MaxIdx(probabilities)
	}
	figure.Add(probabilities[class], truth == class)
}

// redrawHeldOut replaces the training rows, which flatter these figures, with each fold's held-out rows.
func (j *Job) redrawHeldOut(ctx context.Context, f figures, report *Training, p fitting, data datasets.Source) error {
	r := results{model: report.Fitted, method: report.methodName(), part: "held-out", score: p.heldOut}
	if classes := r.model.Classes(); classes == nil || !slices.Equal(classes, r.score.Names()) {
		return nil
	}
	f.addRanking(r)
	if !r.model.HasProbabilities() {
		return nil
	}
	held, err := p.folds.HeldOutScores(ctx, p.setup, data, j.method(p.Settings, p.setup, p.choice))
	if errors.As(err, new(*budget.ExceededError)) {
		return nil // the figure of the training rows stays, and its title says so
	} else if err != nil {
		return err
	}
	figure, probabilities := newReliability(r), linalg.NewDense(1, r.model.Outputs())
	for row := range held.Rows() {
		copy(probabilities.Data, row.Scores)
		if err := r.model.Probabilities(probabilities); err != nil {
			return err
		}
		addProbabilities(&figure, probabilities.Data, row.Truth)
	}
	f["reliability"] = figure
	return nil
}
