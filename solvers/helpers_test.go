package solvers_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers"
)

var (
	intercepts = []solvers.Intercept{solvers.FreeIntercept, solvers.NoIntercept, solvers.PenalizedIntercept}
	forms      = []solvers.Form{solvers.Primal, solvers.Dual}
	byPixel    = solvers.Setup{Features: features.Spec{Divisor: 255}}
	standard   = solvers.Setup{Features: features.Spec{Standardize: true}}
)

func fit(t *testing.T, method solvers.Method, data datasets.Source) *solvers.Model {
	t.Helper()
	model, err := method.Fit(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func evaluate(t *testing.T, model *solvers.Model, data datasets.Source) metrics.Score {
	t.Helper()
	score, err := model.Evaluate(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	return score
}

func scoresOf(t *testing.T, model *solvers.Model, x linalg.View) linalg.Dense {
	t.Helper()
	rows, _ := x.Dims()
	scores := linalg.NewDense(rows, model.Outputs())
	if err := model.Scores(scores, x); err != nil {
		t.Fatal(err)
	}
	return scores
}

func probabilitiesOf(t *testing.T, model *solvers.Model, x linalg.View) linalg.Dense {
	t.Helper()
	scores := scoresOf(t, model, x)
	if err := model.Probabilities(scores); err != nil {
		t.Fatal(err)
	}
	return scores
}

// near checks the largest difference, relative to the largest of want.
func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	difference := floats.Distance(got, want, math.Inf(1)) / max(floats.Norm(want, math.Inf(1)), 1e-3)
	if !(difference <= tolerance) {
		t.Errorf("%s differ by %.1e: got %.10g, want %.10g",
			what, difference, got[:min(len(got), 6)], want[:min(len(want), 6)])
	}
}

func wantCorrect(t *testing.T, model *solvers.Model, data datasets.Source, want int) metrics.Score {
	t.Helper()
	score := evaluate(t, model, data)
	if score.Correct != want {
		t.Errorf("%d of %d are right, want %d", score.Correct, score.Total, want)
	}
	return score
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the error %q lacks %q", err, part)
		}
	}
}

func rowsOf(cols int, cells ...float64) linalg.View {
	return linalg.NewView(cells, len(cells)/cols, cols)
}
