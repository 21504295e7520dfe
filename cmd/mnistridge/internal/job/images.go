package job

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/plots"
	"github.com/mnistridge/mnistridge/solvers"
)

// findImages gives the schema an image's size if it has none, but its rows are
// images all the same: a table of bytes, in a square of 8 × 8 or more.
func findImages(ctx context.Context, p *solvers.Parameters, data *loaded) error {
	const leastSide = 8
	side := int(math.Sqrt(float64(p.Schema.Features)))
	isSquare := side >= leastSide && side*side == p.Schema.Features
	if p.Schema.Height > 0 || !isSquare || data.train == nil {
		return nil
	}
	first, err := datasets.Head(ctx, data.train, 1)
	if err == nil && (first.All().X.IsUnsignedBytes() || p.Features.Conv != nil) {
		p.Schema.Height, p.Schema.Width = side, side
	}
	return err
}

// filterImages shows a convolution's square filters, given all their taps.
func filterImages(taps []int8, side int) plots.Images {
	pixels := linalg.NewDense(len(taps)/(side*side), side*side)
	for i, tap := range taps {
		pixels.Data[i] = float64(tap)
	}
	return plots.Images{Title: "The convolution's filters", Height: side, Width: side, Pixels: pixels, Signed: true}
}

// addClassImages shows each class's mean and weights as images.
func (f figures) addClassImages(ctx context.Context, p solvers.Parameters, data *loaded) error {
	const mostShown = 100
	shown := min(len(p.Classes), mostShown)
	images := plots.Images{Height: p.Schema.Height, Width: p.Schema.Width, Captions: p.Classes[:shown]}
	if p.Means.Rows > 0 {
		images.Title = "The mean of each class"
		images.Pixels = p.Means.Slice(0, shown, 0, p.Means.Cols)
		f["means"] = images
	}
	if p.Weights.Rows == 0 {
		return nil
	}
	images.Title = "The weights of " + p.Method + " for each class"
	images.Pixels = p.Weights.Slice(0, shown, 0, p.Weights.Cols)
	images.Signed = true
	if data.sums == nil {
		// Rarely lit pixels have huge weights that matter little, and would hide the rest.
		spread, err := features.Spec{Standardize: true}.Learn(ctx, linalg.Engine{}, data.train)
		if err != nil {
			return err
		}
		for j, deviation := range spread.Scaling.Divisor {
			_, divisor := p.Features.Scaling.At(j)
			for k := range shown {
				images.Pixels.Row(k)[j] *= deviation / divisor
			}
		}
		images.Quantity = "Weight × the pixel's standard deviation"
	}
	f["weights"] = images
	return nil
}

// addMistakes shows the images whose wrong class beat the right one by the most.
func (f figures) addMistakes(
	ctx context.Context, model *solvers.Model, schema datasets.Schema, rows datasets.Source, part string,
) error {
	type mistake struct {
		margin  float64
		caption string
		pixels  []float64
	}
	const shown = 30
	var worst []mistake
	classes := model.Classes()
	err := eachScored(ctx, model, rows, func(block datasets.Block, scores linalg.Dense) error {
		numbers := classname.Match(block.Classes, classes, rows.Schema().ExactText())
		for i, label := range block.Labels {
			truth, predicted := numbers[label], floats.MaxIdx(scores.Row(i))
			if truth == metrics.Unknown || truth == predicted {
				continue
			}
			margin := scores.At(i, predicted) - scores.At(i, truth)
			place, _ := slices.BinarySearchFunc(worst, margin, func(m mistake, margin float64) int {
				return cmp.Compare(margin, m.margin)
			})
			if place < shown {
				caption := classes[truth] + " taken for " + classes[predicted]
				worst = slices.Insert(worst, place, mistake{margin, caption, block.Slice(i, i+1).X.Clone().Data})
				worst = worst[:min(len(worst), shown)]
			}
		}
		return nil
	})
	if len(worst) > 0 {
		images := plots.Images{
			Title:  "The worst mistakes on the " + part + " rows",
			Height: schema.Height, Width: schema.Width, Pixels: linalg.NewDense(len(worst), schema.Features),
		}
		for i, m := range worst {
			copy(images.Pixels.Row(i), m.pixels)
			images.Captions = append(images.Captions, m.caption)
		}
		f["mistakes"] = images
	}
	return err
}
