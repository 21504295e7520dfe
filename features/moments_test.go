package features_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// Enough rows for several runs of batches, with a ragged end.
const momentRows, momentCols = 40_003, 21

// twoPassMoments returns a column's mean and standard deviation, from scalar double-double.
func twoPassMoments(block datasets.Block, j int) (mean dd.Float, deviation float64) {
	var weight, total, scatter dd.Float
	for i := range block.Len() {
		weight = weight.Add(dd.Of(block.Weight(i)))
		total = total.Add(dd.Product(block.Weight(i), block.X.At(i, j)))
	}
	mean = total.Div(weight)
	for i := range block.Len() {
		difference := dd.Of(block.X.At(i, j)).Sub(mean)
		scatter = scatter.Add(difference.Mul(difference).Mul(dd.Of(block.Weight(i))))
	}
	return mean, math.Sqrt(scatter.Div(weight).Hi)
}

func standardize(t *testing.T, threads int, data datasets.Source) (features.Scaling, error) {
	m, err := features.Spec{Standardize: true}.Learn(t.Context(), linalg.Engine{Threads: threads}, data)
	return m.Scaling, err
}

// withConstant returns a view of data, after making its first column constant.
func withConstant[T linalg.Element](data []T, constant T) linalg.View {
	for i := 0; i < len(data); i += momentCols {
		data[i] = constant
	}
	return linalg.NewView(data, momentRows, momentCols)
}

func TestStandardizingEqualsTwoPasses(t *testing.T) {
	const cells = momentRows * momentCols
	random := rand.New(rand.NewPCG(1, 0))
	far, drifting, weights := make([]float64, cells), make([]float32, cells), make([]float64, momentRows)
	for i := range far {
		far[i] = math.Pow(10, float64(i%momentCols-7)) + random.NormFloat64()
		drifting[i] = float32(i)/1000 + float32(random.NormFloat64())
	}
	for i := 20_000; i < momentRows; i++ { // a whole run has no weight
		weights[i] = math.Exp(5 * random.NormFloat64())
	}
	for name, x := range map[string]linalg.View{
		"far from zero": withConstant(far, 1e9/3),
		"float32":       withConstant(drifting, 0.1),
		"uint8":         withConstant(kerneltest.Fill(random, make([]uint8, cells)), 255),
		"int8":          withConstant(kerneltest.Fill(random, make([]int8, cells)), -7),
	} {
		plain := datasets.Labelled(x, slices.Repeat([]string{"a"}, momentRows))
		for _, data := range []*datasets.Memory{plain, plain.Weighted(weights)} {
			got := fixture.Must(standardize(t, 1, data))
			if !reflect.DeepEqual(got, fixture.Must(standardize(t, 3, data))) {
				t.Errorf("%s: the scaling depends on the number of threads", name)
			}
			if mean, divisor := got.At(0); mean != x.At(0, 0) || divisor != 1 {
				t.Errorf("%s: a constant column has the mean %v and the divisor %v", name, mean, divisor)
			}
			for j := 1; j < momentCols; j++ {
				mean, deviation := twoPassMoments(data.All(), j)
				meanError := math.Abs(got.Centre(j).Sub(mean).Hi) / math.Hypot(mean.Hi, deviation)
				if !(meanError < 1e-27 && math.Abs(got.Divisor[j]/deviation-1) < 1e-14) {
					t.Errorf("%s, column %d: got %v ± %v, want %v ± %v",
						name, j, got.Centre(j), got.Divisor[j], mean, deviation)
				}
			}
		}
	}
}

func TestStandardizingNamesACellThatIsNotFinite(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1)} {
		x := linalg.NewDense(momentRows, momentCols)
		x.Row(30_000)[4] = bad
		weights := make([]float64, momentRows)
		weights[0] = 1
		plain := datasets.Labelled(x.View(), slices.Repeat([]string{"a"}, momentRows))
		for _, data := range []*datasets.Memory{plain, plain.Weighted(weights)} {
			if _, err := standardize(t, 2, data); err == nil || !strings.Contains(err.Error(), "row 30001") {
				t.Errorf("%v gave the error %v", bad, err)
			}
		}
	}
}
