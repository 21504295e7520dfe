package job

import (
	"context"
	"fmt"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/plots"
	"github.com/mnistridge/mnistridge/solvers"
)

// isPlane reports whether rows are points: two numbers, of which none is missing.
func isPlane(schema datasets.Schema) bool {
	return schema.Features == 2 && !schema.HasCategories() && !schema.HasGaps()
}

// newPlane returns the points of rows with two inputs, or the first million.
func newPlane(ctx context.Context, source datasets.Source, classes []string, title string) (plots.Plane, error) {
	const mostPoints = 1e6
	held, err := datasets.Head(ctx, source, mostPoints)
	if err != nil {
		return plots.Plane{}, err
	}
	rows := held.All()
	plane := plots.Plane{Title: title, Axes: [2]string{"x1", "x2"}, Classes: classes, Points: rows.X.Clone()}
	copy(plane.Axes[:], source.Schema().Columns)
	numbers := classname.Match(rows.Classes, classes, source.Schema().ExactText())
	for _, label := range rows.Labels {
		plane.Labels = append(plane.Labels, numbers[label])
	}
	return plane, nil
}

// addBoundaries adds the means and, if they are few, the two-class boundaries: to
// the plane, and each in a figure of its own.
func (f figures) addBoundaries(plane *plots.Plane, model *solvers.Model, p solvers.Parameters) {
	plane.Means = p.Means
	for k := range p.Means.Rows {
		for j, scaled := range p.Means.Row(k) {
			mean, divisor := p.Features.Scaling.At(j)
			plane.Means.Row(k)[j] = mean + scaled*divisor
		}
	}
	const mostClasses = 5 // more would hide the plane under their lines
	if len(p.Classes) > mostClasses {
		return
	}
	for _, g := range model.Boundaries() {
		file, against := fmt.Sprintf("boundary_%d_rest", g.For+1), "the rest"
		if g.Against >= 0 {
			file, against = fmt.Sprintf("boundary_%d_%d", g.For+1, g.Against+1), p.Classes[g.Against]
		}
		line := plots.Line{
			Name: p.Classes[g.For] + " against " + against, Normal: [2]float64(g.Weights), Offset: g.Intercept,
		}
		if line.Normal == [2]float64{} {
			continue // equal means have no boundary
		}
		single := *plane
		single.Title = "The boundary of " + line.Name
		single.Classify = nil
		single.Lines = []plots.Line{line}
		f[file] = single
		plane.Lines = append(plane.Lines, line)
	}
}
