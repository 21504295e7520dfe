package selection_test

import (
	"math"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/selection"
	"github.com/mnistridge/mnistridge/solvers"
)

// twoPoints returns rows at ±unit, of which so many at each point have the other's class.
func twoPoints(rows, wrong int, unit float64) *datasets.Memory {
	x, labels := linalg.NewDense(rows, 1), make([]int, rows)
	for i := range rows {
		labels[i] = i % 2
		x.Data[i] = float64(2*labels[i]-1) * unit
		if i < 2*wrong {
			labels[i] = 1 - labels[i]
		}
	}
	return datasets.Labelled(x.View(), labels)
}

func TestCalibratedProbabilitiesAreFrequencies(t *testing.T) {
	for _, method := range []solvers.Method{solvers.Ridge{Lambda: new(0.0)}, solvers.NearestMeans{}} {
		for _, unit := range []float64{1e-30, 1, 1e30} {
			// With no mistake, the closest call counts as one.
			for wrong, want := range map[int]float64{200: 0.2, 0: 1.0 / 2001} {
				data := twoPoints(2000, wrong, unit)
				temperature, err := selection.CrossValidation{}.Temperature(t.Context(), solvers.Setup{}, data, method)
				model := fixture.Must(method.Fit(t.Context(), data))
				model = fixture.Must(model.Calibrated(fixture.Must(temperature, err)))
				if got := fixture.Must(model.PredictProbabilities([]float64{unit}))[0]; math.Abs(got/want-1) > 0.02 {
					t.Errorf("%T at %g gives %g, want %g", method, unit, got, want)
				}
			}
		}
	}
}

func TestScoresThatKnowNothingGetEvenOdds(t *testing.T) {
	for _, data := range []*datasets.Memory{twoPoints(40, 10, 1), twoPoints(40, 0, 0)} {
		temperature, err := selection.CrossValidation{}.Temperature(t.Context(), solvers.Setup{}, data, solvers.Ridge{})
		if want := 1.0; err != nil || !(temperature >= want) || math.IsInf(temperature, 0) {
			t.Errorf("the temperature is %g (%v)", temperature, err)
		}
	}
}
