package classic

import (
	"math"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/legacyrand"
	"github.com/mnistridge/mnistridge/linalg"
)

// A cloud is points x = mean + z·factor, for rows z of two standard normals.
type cloud struct {
	class, points int
	mean          [2]float64
	factor        [2][2]float64
	hole          float64 // points closer to the mean are dropped
}

func draw(name string, seed uint32, clouds []cloud, round func(float64) float64) *datasets.Memory {
	random := legacyrand.New(seed)
	var cells []float64
	var labels []int
	for _, c := range clouds {
		for range c.points {
			z0, z1 := random.Normal(), random.Normal()
			var x [2]float64
			for j := range x {
				x[j] = c.mean[j] + float64(float64(z0*c.factor[0][j])+float64(z1*c.factor[1][j]))
			}
			if math.Hypot(x[0]-c.mean[0], x[1]-c.mean[1]) >= c.hole {
				cells = append(cells, round(x[0]), round(x[1]))
				labels = append(labels, c.class)
			}
		}
	}
	rows := datasets.Labelled(linalg.NewView(cells, len(labels), 2), labels).All()
	return datasets.InMemory(datasets.Schema{Name: name, Columns: []string{"x1", "x2"}, Label: "y"}, rows)
}

// Blobs returns about 5,400 points of the plane in three classes, which no line
// separates: classes 1 and 2 each have a small cloud in a hole of class 0.
// It is split 70/30, as [datasets.Split] does with the same seed.
func Blobs(seed uint32) (train, test *datasets.Memory) {
	spread := func(x, y float64) [2][2]float64 { return [2][2]float64{{x, 0}, {0, y}} }
	all := draw("blobs", seed, []cloud{
		{0, 1000, [2]float64{0, 1}, spread(0.3, 0.4), 0.3},
		{0, 1000, [2]float64{0, -1}, spread(0.3, 0.4), 0.3},
		{1, 1000, [2]float64{-1, 0}, spread(0.4, 0.3), 0},
		{1, 1000, [2]float64{0, 1}, spread(0.06, 0.06), 0},
		{2, 1000, [2]float64{1, 0}, spread(0.4, 0.3), 0},
		{2, 1000, [2]float64{0, -1}, spread(0.06, 0.06), 0},
	}, func(x float64) float64 { return x })
	trainRows, testRows, _ := datasets.Split(all.Schema().Rows, 0.3, seed) // there are always enough rows
	return all.Pick(trainRows), all.Pick(testRows)
}

// Gaussians returns 300 points of the plane from three normal distributions with
// different covariances, rounded to six decimals.
func Gaussians(seed uint32) *datasets.Memory {
	r := math.Sqrt(0.2)
	return draw("gaussians", seed, []cloud{
		{1, 120, [2]float64{0, 2.5}, [2][2]float64{{math.Sqrt(3.2), 0}, {0, math.Sqrt(1.2)}}, 0},
		{2, 80, [2]float64{-2.5, -2}, [2][2]float64{{-1, -1}, {-r, r}}, 0},
		{3, 100, [2]float64{2.5, -2}, [2][2]float64{{-1, 1}, {r, r}}, 0},
	}, func(x float64) float64 { return math.RoundToEven(x*1e6) / 1e6 })
}
