package classic

import (
	"maps"
	"math"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
)

func TestEmbedded(t *testing.T) {
	for _, c := range []struct {
		set      *datasets.Memory
		features int
		counts   map[string]int
		sum      float64 // of every feature, from scikit-learn's loader
	}{
		{Iris(), 4, map[string]int{"setosa": 50, "versicolor": 50, "virginica": 50}, 2078.7},
		{Wine(), 13, map[string]int{"class_0": 59, "class_1": 71, "class_2": 48}, 159975.295999},
	} {
		schema, rows := c.set.Schema(), c.set.All()
		counts, sum := map[string]int{}, 0.0
		for i, label := range rows.Labels {
			counts[rows.Classes[label]]++
			for j := range schema.Features {
				sum += rows.X.At(i, j)
			}
		}
		if len(schema.Columns) != c.features || !maps.Equal(counts, c.counts) || math.Abs(sum-c.sum) > 1e-7 {
			t.Errorf("%s has columns %v, classes %v and sum %v", schema.Name, schema.Columns, counts, sum)
		}
	}
}
