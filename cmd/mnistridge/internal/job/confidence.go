package job

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/plots"
)

// addRanking shows how well the scores put the rows of the second of two classes ahead of those of the first.
func (f figures) addRanking(r results) {
	counts := r.score.Counts
	hasTwoClasses := r.model.Outputs() == 2
	if !hasTwoClasses || counts.PerClass[0].Support == 0 || counts.PerClass[1].Support == 0 {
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
	figure := plots.Reliability{
		Title:  r.title("the reliability of its probabilities"),
		XLabel: "Probability of the predicted class", YLabel: "Share of the rows that are in that class",
	}
	shownClass := floats.MaxIdx
	if len(classes) == 2 {
		figure.XLabel = "Predicted probability of class " + classes[1]
		shownClass = func([]float64) int { return 1 }
	}
	err := eachScored(ctx, r.model, r.rows, func(block datasets.Block, scores linalg.Dense) error {
		if err := r.model.Probabilities(scores); err != nil {
			return err
		}
		truths := classname.Match(block.Classes, classes, exact)
		for i, label := range block.Labels {
			class := shownClass(scores.Row(i))
			figure.Add(scores.At(i, class), truths[label] == class)
		}
		return nil
	})
	f["reliability"] = figure
	return err
}
